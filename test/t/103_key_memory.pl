# The memory of keys comes back, whatever their sizes and whatever lives among them.
use v5.36;

use Tenure::Leases qw(statistic);
use Tenure::Test;
use Test::More;

my $limit = 32 * 1024 * 1024;
my $node = new_node('main', conf => "tenure.max_memory = 32MB\ntenure.cleanup_interval = '100ms'");
my $session = $node->session;
$session->run(<<~'SQL');
	SET synchronous_commit = off;

	-- Sets keys until one is refused, and makes a small permanent one for each fiftieth.
	CREATE FUNCTION fill(size int, OUT fitted int) LANGUAGE plpgsql AS $$
	DECLARE
		value text := repeat('v', size);
	BEGIN
		fitted := 0;
		WHILE tenure.key_set('brief' || fitted, value, '1h') LOOP
			fitted := fitted + 1;
			IF fitted % 50 = 1 THEN
				PERFORM tenure.key_set(kept, 'kept', '1h'), tenure.key_persist(kept)
				FROM concat('kept', fitted) AS kept;
			END IF;
		END LOOP;
	EXCEPTION WHEN configuration_limit_exceeded THEN
	END
	$$;
	SQL

sub count_of ($prefix)
{
	return $session->value('SELECT count(*) FROM tenure.keys WHERE key ^@ $1', $prefix);
}

# Only the statistics are read after the deadline, and they reclaim nothing.
sub fill_and_expire ($size)
{
	my $fitted = $session->value('SELECT fill($1)', $size);
	my $full = $session->row('SELECT used_bytes, mapped_bytes FROM tenure.stats');
	my $kept = count_of('kept');
	cmp_ok($full->{used_bytes}, '>', $limit * 7 / 8 - 2 * $size - 20_000, "$size: the store fills");
	cmp_ok($fitted * ($size + 50), '>', $limit * 0.6, 'mostly with what was asked for');
	$session->run(<<~'SQL', $fitted);
		SELECT count(tenure.key_expire('brief' || i, '100ms')) FROM generate_series(0, $1::int) AS i
		SQL
	$session->poll('SELECT entries <= $1 FROM tenure.stats', $kept);
	is(count_of('kept'), $kept, 'cleanup leaves just the permanent keys');
	cmp_ok(statistic($session, 'used_bytes'), '<', 100 * $kept + 500_000, 'and counts only them');
	return $fitted;
}

my @fitted = map { fill_and_expire($_) } 100, 1_000_000, 1000, 30_000, 250, 100;
cmp_ok($fitted[-1], '>', 0.98 * $fitted[0], 'as many small values fit at the end as at first');

$session->poll('SELECT mapped_bytes < $1 FROM tenure.stats', $limit / 2);
is($session->value(q{SELECT count(*) FROM tenure.key_scan('') WHERE value = 'kept'}),
	count_of(q{}), 'the system gets its memory back, with the permanent keys intact');

done_testing();
