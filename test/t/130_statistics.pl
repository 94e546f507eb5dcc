# Each column of tenure.stats moves with what it counts, and not with anything else.
use v5.36;

use Tenure::Leases qw(statistic configure stall_journal start_waiting);
use Tenure::Test;
use Test::More;

my $node = new_node('main', conf => "tenure.cleanup_interval = '1h'");
my $session = $node->session;
my @exact = qw(entries leases keys accept_caches waiters grants renewals transfers releases
  expirations conflicts waits lost_fences refusals reclaimed);

sub statistics ()
{
	return $session->row('TABLE tenure.stats');
}

# Tests by how much a call, or some code, changes the exact columns.
sub moves ($action, $expected, $name = $action)
{
	my $before = statistics();
	ref $action ? $action->() : $session->sqlstate("SELECT tenure.$action");
	my $after = statistics();
	my %change =
	  map { $_ => $after->{$_} - $before->{$_} } grep { $after->{$_} != $before->{$_} } @exact;
	return is_deeply(\%change, $expected, $name);
}

sub reaches ($condition)
{
	return ok($session->poll("SELECT $condition FROM tenure.stats"), $condition);
}

moves(q{acquire('k', 'a', '1h')}, { grants => 1, entries => 1, leases => 1 });
moves(q{acquire('k', 'b', '1h')}, { conflicts => 1 });
moves(q{renew('k', 'a', '1h')}, { renewals => 1 });
moves(q{renew('k', 'b', '1h')}, {});
moves(q{transfer('k', 'a', 'b', '1h')}, { transfers => 1 });
moves(q{fence('k', 1)}, { lost_fences => 1 });
moves(q{key_set('k', 'v', '1h')}, { entries => 1, keys => 1 });
moves(q{accept_add('k', '{1,2}', '1h')}, { entries => 1, accept_caches => 1 });

my $waiter;
moves(
	sub { $waiter = start_waiting($node, q{SELECT tenure.acquire('k', 'c', '1h', '1h')}) },
	{ waits => 1, waiters => 1 },
	'a wait');
moves(
	sub { $session->run(q{SELECT tenure.release('k', 'b')}); $waiter->result },
	{ releases => 1, grants => 1, waiters => -1 },
	'a handover');
moves(
	sub {
		$session->sqlstate(<<~'SQL');
			SELECT tenure.fence('k', token), tenure.renew('k', 'c', '1ms'), pg_sleep(0.002),
				tenure.flush_expired()
			FROM tenure.inspect('k')
			SQL
	},
	{
		renewals => 1,
		lost_fences => 1,
		expirations => 1,
		reclaimed => 1,
		entries => -1,
		leases => -1
	},
	'an expiry before COMMIT');
$session->run(q{SELECT tenure.create_namespace('small', false, max_memory => 1000)});
moves(q{key_set('k', repeat('v', 2000), '1h', 'small')}, { refusals => 1 });

subtest memory => sub {
	my $before = statistics();
	$session->run(
		q{SELECT tenure.key_set(i::text, repeat('v', 1000000), '1h') FROM generate_series(1, 9) AS i}
	);
	my $after = statistics();
	cmp_ok($after->{$_} - $before->{$_}, '>', 5e6, "$_ rises")
	  for qw(used_bytes mapped_bytes journal_bytes);
	cmp_ok($after->{commits} - $before->{commits}, '>=', 9, 'each write had a commit');
	cmp_ok($session->value('SELECT sum(used_bytes) FROM tenure.namespaces'),
		'<=', $after->{used_bytes}, 'the namespaces are within the total');
	$session->run('SELECT tenure.key_delete(i::text) FROM generate_series(1, 9) AS i');
	reaches($_) for 'used_bytes < 1e6', 'compactions > 0', 'journal_bytes < 5e6';
};

subtest cleanup => sub {
	$session->run(
		q{SELECT tenure.key_set('brief' || i, '', '1ms') FROM generate_series(1, 500) AS i});
	reaches('cleanup_lag_ms > 50');
	configure($node, "tenure.cleanup_interval = '10ms'\ntenure.max_memory = 100MB");
	reaches($_)
	  for 'keys = 1', 'reclaimed = 501', 'visited >= 501', 'flushes > 1',
	  'longest_flush_hold_us > 0', 'cleanup_lag_ms < 50', 'max_bytes = 100 * 1024 * 1024';
	is_deeply(
		$session->row(<<~'SQL'),
			SELECT count(*), sum(entries) AS entries, sum(reclaimed) AS reclaimed FROM tenure.partitions
			SQL
		{ count => 40, entries => 2, reclaimed => 501 },
		'the partitions add up to the totals');
	ok($session->poll('SELECT every(last_flush_at IS NOT NULL) FROM tenure.partitions'),
		'each has had its turn');
};

subtest journal => sub {
	my $stall = stall_journal($node);
	my $writer = start_waiting($node, q{SELECT tenure.key_set('k', 'w', '1h')});
	reaches('journal_backlog_bytes > 0 AND journal_lag_ms > 100');
	$stall->run('COMMIT');
	$writer->result;
	reaches('journal_backlog_bytes = 0 AND journal_lag_ms = 0 AND worker_error IS NULL');
	reaches(
		q{worker_pid = (SELECT pid FROM pg_stat_activity WHERE backend_type = 'pg_tenure worker')});
};

subtest contention => sub {
	$session->run(q{SELECT tenure.alter_namespace('small', max_memory => 0)});
	in_parallel(
		4,
		sub ($i) {
			return $node->poll(<<~'SQL');
				SELECT count(tenure.key_set('hot', repeat('v', 1000000), '1h', 'small')) > 0
					AND (SELECT lock_waits > 0 FROM tenure.stats)
				FROM generate_series(1, 50)
				SQL
		});
	cmp_ok(statistic($session, 'lock_waits'), '>', 0, 'lock_waits rises');
};

subtest 'reset_stats() and a restart' => sub {
	my $before = statistics();
	my @counters = grep { !/^(?:entries|leases|keys|accept_caches|waiters)$/ } @exact;
	moves('reset_stats()', { map { $_ => -$before->{$_} } @counters }, 'the counters go to 0');
	reaches("stats_reset > '$before->{stats_reset}' AND loaded_at = '$before->{loaded_at}'");

	$session->run(q{SELECT tenure.acquire('k', 'a', '1min', '0', 'small')});
	is($before->{paused_namespaces}, 0, 'nothing is paused');
	$node->restart;
	$session = $node->session;
	reaches("paused_namespaces = 1 AND grants = 0 AND loaded_at > '$before->{loaded_at}'");
};

done_testing();
