# Waiters are served first come, first served, and are woken by a release or a deadline.
use v5.36;

use PostgreSQL::Test::Utils qw(slurp_file);
use Tenure::Leases qw(acquire renew release holder sleep_until start_waiting);
use Tenure::Test;
use Test::More;

# Waking must not depend on cleanup.
my $node = new_node('main', conf => "tenure.cleanup_interval = '1h'");
my $session = $node->session;

sub enqueue ($key, $owner, $ttl = '1h', $function = 'acquire')
{
	return start_waiting($node, "SELECT tenure.$function(\$1, \$2, \$3, wait => '1h')",
		$key, $owner, $ttl);
}

sub queue_of ($key)
{
	return $session->value(<<~'SQL', $key);
		SELECT string_agg(owner, ' ' ORDER BY ticket) FROM tenure.waiters WHERE key = $1
		SQL
}

subtest 'a waiter is visible' => sub {
	acquire($session, 'seen', 'a', '1h');
	my $waiter = enqueue('seen', 'b');
	is_deeply(
		$session->rows(<<~'SQL'),
			SELECT namespace, key, owner, pid, shared,
				date_trunc('minute', gives_up_at - waiting_since + '30s')::text AS wait
			FROM tenure.waiters
			SQL
		[
			{
				namespace => 'default',
				key => 'seen',
				owner => 'b',
				pid => $waiter->pid,
				shared => 0,
				wait => '01:00:00'
			}
		],
		'in tenure.waiters');
	is( $node->wait_until_blocked($waiter),
		$node->pg_version >= 17 ? 'TenureLease' : 'Extension',
		'and as a wait event');

	my $sleeps =
	  sub { slurp_file('/proc/' . $waiter->pid . '/status') =~ /^voluntary\D+(\d+)/m && $1 };
	my $before = $sleeps->();
	sleep_until(now() + 2);
	cmp_ok($sleeps->() - $before, '<=', 1, 'it does not poll');
	release($session, 'seen', 'a');
	ok($waiter->result, 'a release wakes it');
	is(queue_of('seen'), undef, 'and it leaves the view');
};

subtest 'releases serve the queue in order' => sub {
	acquire($session, 'line', 0, '1h');
	my @waiters = map { enqueue('line', $_) } 1 .. 12;
	for my $turn (1 .. 12)
	{
		is(queue_of('line'), join(q{ }, $turn .. 12), 'the queue');
		release($session, 'line', $turn - 1);
		my $token = $waiters[ $turn - 1 ]->result;
		is(holder($session, 'line'), "$turn $token", "waiter $turn is served");
	}
};

subtest 'deadlines serve the queue in order' => sub {
	acquire($session, 'relay', 'a', '1h');
	my @waiters = map { enqueue('relay', $_, '1s') } 1 .. 3;
	my $sent = now();
	renew($session, 'relay', 'a', '500ms');
	my @tokens = map { $_->result } @waiters;
	is_deeply([ sort { $a <=> $b } @tokens ], \@tokens, 'the tokens rise along the queue');
	cmp_ok(now() - $sent, '>=', 2.5, 'each lease ran its time');
};

subtest 'a newcomer does not overtake a waiter that is slow to wake' => sub {
	acquire($session, 'slow', 'a', '1h');
	my $waiter = enqueue('slow', 'b');
	kill 'STOP', $waiter->pid;
	release($session, 'slow', 'a');
	my %got = map { $_ => $session->value("SELECT $_") } q{tenure.acquire('slow', 'c', '1h')},
	  q{tenure.acquire('slow', 'c', '1h', '50ms')}, q{tenure.acquire_or_renew('slow', 'a', '1h')},
	  q{tenure.acquire_shared('slow', 'c', '1h')}, q{tenure.acquire_all('{slow}', 'c', '1h')},
	  q{(tenure.acquire_many('{slow}', 'c', '1h'))[1]};
	kill 'CONT', $waiter->pid;
	is($got{$_}, undef, $_) for sort keys %got;
	ok($waiter->result, 'the waiter gets it');
};

subtest 'readers do not starve a writer' => sub {
	my $read = q{SELECT tenure.acquire_shared('book', $1, '1h')};
	$session->run($read, $_) for qw(r1 r2);
	my $writer = enqueue('book', 'writer');
	is($session->value($read, 'r3'), undef, 'a new reader is refused while a writer waits');
	my @readers = map { enqueue('book', $_, '1h', 'acquire_shared') } qw(r4 r5 r6);
	release($session, 'book', $_) for qw(r1 r2);
	my $token = $writer->result;
	is(holder($session, 'book'), "writer $token", 'the writer goes first');
	release($session, 'book', 'writer');
	is((grep { $_->result } @readers), 3, 'then all the waiting readers, together');
};

subtest 'the TTL starts at the grant' => sub {
	acquire($session, 'late', 'a', '1h');
	my $waiter = enqueue('late', 'b', '2s');
	sleep_until(now() + 5);
	my $released = now();
	release($session, 'late', 'a');
	ok($waiter->result, 'a lease of 2 s is granted after a wait of 5 s');
	ok($session->value(q{SELECT tenure.acquire('late', 'c', '1h', '1min')}), 'it runs out');
	cmp_ok(now() - $released, '>=', 2, 'after the whole 2 s');
};

done_testing();
