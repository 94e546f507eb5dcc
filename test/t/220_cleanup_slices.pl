# Cleanup visits what is due, in bounded slices, and nothing else.
use v5.36;

use Tenure::Leases qw(statistic);
use Tenure::Test;
use Test::More;

my $SLICE = 256;

# No turn comes by itself, but for the few that fall into this part of the hour.
my $node = new_node('main', conf => "tenure.cleanup_interval = '1h'");
my $session = $node->session;
$session->run(q{SELECT tenure.create_namespace('memory', durable => false, max_ttl => '24h')});

sub add_leases ($prefix, $count, $ttl)
{
	return $session->run(<<~'SQL', $prefix, $count, $ttl);
		SELECT cardinality(tenure.acquire_many(
			ARRAY(SELECT $1 || i FROM generate_series(1, $2::int) AS i), 'a', $3, NULL, 'memory'))
		SQL
}

# Makes entries due, flushes, and returns the sums over the partitions.
sub flush_after ($code)
{
	$session->run('SELECT tenure.flush_expired(), tenure.reset_stats()');
	$code->();
	$session->run('SELECT pg_sleep(0.05)');
	$session->run('SELECT tenure.flush_expired()');
	return $session->row(<<~"SQL");
		SELECT sum(reclaimed) AS reclaimed, sum(visited) AS visited, sum(slices) AS slices,
			count(*) FILTER (WHERE visited > 0) AS partitions,
			count(*) FILTER (WHERE visited > slices * $SLICE) AS overlong
		FROM tenure.partitions
		SQL
}

add_leases('live', 200_000, '24h');
$session->run(<<~'SQL');
	SELECT count(tenure.key_set(i::text, '', '1h', 'memory') AND tenure.key_persist(i::text, 'memory'))
	FROM generate_series(1, 10000) AS i
	SQL

my $work = flush_after(sub { });
is_deeply([ @$work{qw(visited slices)} ], [ 0, 0 ], 'nothing due: nothing is visited');

$work = flush_after(sub { add_leases('single', 1, '1ms') });
is_deeply([ @$work{qw(reclaimed partitions)} ], [ 1, 1 ], 'one entry due: one partition works');

# The holders of one key share a partition, so this many fill exactly one slice, or overflow it.
for my $count ($SLICE, $SLICE + 1)
{
	$session->run(<<~'SQL', $count);
		SELECT count(tenure.acquire_shared('shared', i::text, '24h', namespace => 'memory'))
		FROM generate_series(1, $1::int) AS i
		SQL
	$work = flush_after(
		sub {
			$session->run(<<~'SQL', $count);
				SELECT count(tenure.renew('shared', i::text, '1ms', namespace => 'memory'))
				FROM generate_series(1, $1::int) AS i
				SQL
		});
	is_deeply(
		[ @$work{qw(reclaimed partitions overlong)} ],
		[ $count, 1, 0 ],
		"$count due in one partition: all go, at most $SLICE to a slice");
}

for my $count (100, 100_000)
{
	$work = flush_after(sub { add_leases('due', $count, '1ms') });
	is($work->{reclaimed}, $count, "$count due: all are reclaimed");
	is($work->{overlong}, 0, "at most $SLICE visits to a slice");

	# An entry can be refiled a few times on its way down the timer wheel.
	cmp_ok($work->{visited}, '<=', 4 * $count, 'visits follow the due entries, not the live ones');
}
cmp_ok($work->{slices}, '>=', 100_000 / $SLICE, 'so that takes many slices');
is(statistic($session, 'entries'), 210_000, 'the live and permanent entries are all there');

done_testing();
