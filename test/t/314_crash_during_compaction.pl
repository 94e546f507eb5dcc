# A crash in the middle of a compaction loses nothing and brings nothing back.
use v5.36;

use Tenure::Leases qw(all_leases);
use Tenure::Test;
use Test::More;

my $node = new_node('main');

# The trigger lets one transaction of the compaction commit, and stops the second.
$node->session->run(<<~'SQL');
	CREATE TABLE progress (xid xid8 PRIMARY KEY);
	CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql AS $$
	BEGIN
		INSERT INTO public.progress VALUES (pg_current_xact_id()) ON CONFLICT DO NOTHING;
		PERFORM pg_advisory_xact_lock(1) FROM public.progress WHERE xid <> pg_current_xact_id();
		RETURN NULL;
	END$$;
	SQL
my %phases = (
	rewriting => q{INSERT ON tenure.journal FOR EACH ROW WHEN (position('cold' IN NEW.data) > 0)},
	deleting => 'DELETE ON tenure.journal FOR EACH ROW');
my $digest = <<~'SQL';
	SELECT count(*) || ' ' || md5(string_agg(key || value, '' ORDER BY key)) FROM tenure.key_scan('cold')
	SQL

for my $phase (sort keys %phases)
{
	my $session = $node->session;
	$session->run(<<~'SQL');
		SELECT tenure.reset();
		SELECT tenure.key_set_many(array_agg('cold' || i), array_agg(md5(random()::text)), '1h'),
			cardinality(tenure.acquire_many(array_agg('lease' || i) FILTER (WHERE i <= 500), 'a', '1h'))
		FROM generate_series(1, 100000) AS i;
		SELECT count(tenure.key_delete('cold' || i)), count(tenure.release('lease' || i, 'a'))
		FROM generate_series(1, 50) AS i
		SQL
	my ($keys, $leases) = ($session->value($digest), all_leases($session));

	$session->run(<<~"SQL");
		TRUNCATE progress;
		CREATE TRIGGER pause AFTER $phases{$phase} EXECUTE FUNCTION pause();
		ALTER TABLE tenure.journal ENABLE ALWAYS TRIGGER pause;
		SELECT pg_advisory_lock(1)
		SQL
	my $writer = spawn(
		sub {
			my $client = $node->session;
			my $written = 0;
			$written++ while eval {
				$client->value(q{SELECT tenure.key_set('hot', $1 || repeat(' ', 100000), '1h')},
					$written + 1);
			};
			return $written;
		});
	$session->poll(q{SELECT true FROM pg_locks WHERE locktype = 'advisory' AND NOT granted});
	$node->crash;

	$session = $node->session;
	$session->run('DROP TRIGGER pause ON tenure.journal');
	is($session->value($digest), $keys, "a crash while $phase: the keys are the same");
	is_deeply(all_leases($session), $leases, 'so are the leases');
	is($session->value(q{SELECT tenure.key_get('hot')::int}), $writer->result,
		'and the last write');

	ok($session->poll(<<~'SQL'), 'the journal shrinks to a few times the live entries');
		SELECT sum(length(data)) < 3 * (SELECT used_bytes FROM tenure.stats) FROM tenure.journal
		SQL
	$node->crash;
	is($node->value($digest), $keys, 'and loads again');
}

done_testing();
