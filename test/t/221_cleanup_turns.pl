# Each partition has one turn in each cleanup interval, whoever serves it.
use v5.36;

use List::Util qw(sum);
use Tenure::Leases qw(statistic configure);
use Tenure::Test;
use Test::More;

my $INTERVAL = 2;
my $node = new_node('main', conf => "tenure.cleanup_interval = '$INTERVAL s'");
my $session = $node->session;

sub add_due_keys ($count)
{
	$session->run(<<~'SQL', $count);
		SELECT tenure.key_set_many(array_agg(i::text), array_agg(''::text), '1ms')
		FROM generate_series(1, $1::int) AS i
		SQL
	return $session->run('SELECT pg_sleep(0.01)');
}

$session->run(q{SELECT tenure.acquire('keeps the worker', 'a', '24h')});

subtest 'the worker reclaims with no traffic' => sub {
	add_due_keys(5000);
	$session->poll('SELECT entries = 1 FROM tenure.stats');
	is(statistic($session, 'reclaimed'), 5000, 'and counts it');
};

subtest 'turns are spread over the interval' => sub {
	$session->run('SELECT tenure.reset_stats()');
	$session->poll('SELECT min(flushes) >= 1 FROM tenure.partitions');

	# A worker that was kept from running catches up in a burst, so look until it was not.
	my $spread = eval {
		poll_until('even turns', sub { $session->value(<<~'SQL', $INTERVAL) }, 30);
			SELECT count(*) = 8 AND max(turns) <= 2 * avg(turns)
			FROM (
				SELECT count(*) AS turns FROM tenure.partitions
				GROUP BY floor(extract(epoch FROM last_flush_at) % $1 / $1 * 8)) AS eighths
			SQL
	};
	ok($spread, 'each eighth of it has its share');
};

subtest 'competing flushers serve an interval once' => sub {
	my $began = now();
	$session->run('SELECT tenure.reset_stats()');
	my $flush = sub ($i) {
		my $flusher = $node->session;
		$flusher->run('SELECT tenure.flush_expired(), pg_sleep(0.01)')
		  while now() < $began + 2 * $INTERVAL;
	};
	my $flushers = spawn(sub { scalar in_parallel(4, $flush) });
	$session->run('SELECT pg_terminate_backend($1, 60000)', $node->worker_pid);
	$flushers->result;
	my $turns = $session->row('SELECT min(flushes), max(flushes) FROM tenure.partitions');
	cmp_ok($turns->{min}, '>=', 1, 'every partition is served');
	cmp_ok($turns->{max}, '<=', (now() - $began) / $INTERVAL + 2, 'once an interval at most');
};

subtest 'competing flushers share the entries' => sub {
	configure($node, "tenure.cleanup_interval = '1h'");
	$session->run('SELECT tenure.reset_stats()');
	add_due_keys(100_000);
	my @counts = in_parallel(4, sub ($i) { $node->value('SELECT tenure.flush_expired()') });
	is(statistic($session, 'entries'), 1, 'nothing due is left when they return');
	is(statistic($session, 'reclaimed'), 100_000, 'each entry is reclaimed once');
	cmp_ok(sum(@counts), '<=', 100_000, 'and counted by one flusher');
};

subtest 'advisory locks of applications do not collide with the claims' => sub {
	configure($node, "tenure.cleanup_interval = '10ms'");
	$session->run(<<~'SQL');
		SELECT pg_advisory_lock(i), pg_advisory_lock(0, i) FROM generate_series(0, 100) AS i
		SQL
	add_due_keys(5000);
	ok($session->poll('SELECT entries = 1 FROM tenure.stats'), 'cleanup goes on');
};

done_testing();
