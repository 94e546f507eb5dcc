# acquire_all takes every key or none, in any order, and a cancelled batch holds nothing.
use v5.36;

use List::Util qw(shuffle sum);
use Tenure::Leases qw(acquire all_leases statistic stall_journal start_waiting);
use Tenure::Test;
use Test::More;

my $node = new_node('main');
my $session = $node->session;
my $take_all = q{SELECT tenure.acquire_all($1, $2, '1h', '1h')};

# Adds one to a counter for each of some keys, under their leases. Returns how many that was.
sub count_under_leases ($client, $owner)
{
	my @keys = (shuffle 'a' .. 'f')[ 0 .. 1 + rand 4 ];
	$client->start($take_all, \@keys, $owner)->result or die "gave up\n";
	my $values = $client->value('SELECT tenure.key_get_many($1)', \@keys);
	$client->run(q{SELECT tenure.key_set_many($1, $2, '1h')},
		\@keys, [ map { ($_ // 0) + 1 } @$values ]);
	return sum @{ $client->value('SELECT tenure.release_many($1, $2)', \@keys, $owner) };
}

subtest 'overlapping sets in random order' => sub {
	my @counts = in_parallel(
		6,
		sub ($i) {
			my $client = $node->session;
			return sum map { count_under_leases($client, "client $i") } 1 .. 25;
		});
	is($session->value(q{SELECT sum(value::int) FROM tenure.key_scan('')}),
		sum(@counts), 'nobody deadlocks, and no key has two holders');
	cmp_ok(statistic($session, 'waits'), '>', 0, 'under contention');
};

subtest 'a waiting batch' => sub {
	my $token = acquire($session, 'y', 'a', '1h');
	my $batch = start_waiting($node, $take_all, [qw(x y z)], 'b');
	is_deeply(all_leases($session), { y => "a $token" }, 'holds none of its keys');
	is(acquire($session, 'x', 'c', '1h'), undef, 'but keeps its place on the free ones');

	my $behind = start_waiting($node, $take_all, [qw(z x)], 'c');
	$session->run('SELECT pg_cancel_backend($1)', $batch->pid);
	is($batch->result_sqlstate, '57014', 'it can be cancelled');
	my ($z, $x) = @{ $behind->result };
	is_deeply(
		all_leases($session),
		{ x => "c $x", y => "a $token", z => "c $z" },
		'and then the batch behind it is served');
};

subtest 'a long batch' => sub {
	$session->run('SELECT tenure.reset(), tenure.reset_stats()');
	my $caller = $node->session;
	$caller->run(
		q{CREATE TEMP TABLE keys AS SELECT array_agg(i::text) AS keys FROM generate_series(1, 300000) AS i}
	);

	# The stalled journal keeps the call from finishing before the cancel arrives.
	my $stall = stall_journal($node);
	$caller->start(q{SELECT cardinality(tenure.acquire_many(keys, 'a', '1h')) FROM keys});
	$session->poll('SELECT grants > 0 FROM tenure.stats');
	$session->run('SELECT pg_cancel_backend($1)', $caller->pid);
	is($caller->result_sqlstate, '57014', 'can be cancelled');
	$stall->run('COMMIT');
	is($session->value('SELECT count(*) FROM tenure.leases'), 0, 'and holds nothing');
};

subtest 'a long batch of keys that is cancelled' => sub {
	my $stall = stall_journal($node);
	my $caller = start_waiting($node, <<~'SQL');
		SELECT tenure.key_set_many(array_agg(i::text), array_agg(repeat('v', 100000)), '1h')
		FROM generate_series(1, 600) AS i
		SQL
	$session->run('SELECT pg_cancel_backend($1)', $caller->pid);
	is($caller->result_sqlstate, '57014', 'ends');
	$stall->run('COMMIT');
	my $set = statistic($session, 'keys');
	ok($set > 0 && $set < 600, "with some slices set: $set keys");
	cmp_ok(statistic($session, 'used_bytes'), '<', $set * 110_000, 'and no room kept for the rest');
};

done_testing();
