# A seeded random sequence of key calls matches a plain SQL model, with restarts in between.
# SEED picks another sequence.
use v5.36;

use Tenure::Test;
use Test::More;

my $seed = $ENV{SEED} // 1;
my $node = new_node('main', conf => "tenure.cleanup_interval = '10ms'");

# Time is in whole hours, of which the test uses none: a TTL of 0 stands for one that runs out
# before the next call. Each function has the arguments and the result of the real one.
$node->session->run(<<~'SQL');
	CREATE SCHEMA model;
	CREATE TABLE model.stored (key text PRIMARY KEY, value text, hours int);
	CREATE VIEW model.live AS SELECT * FROM model.stored WHERE hours IS DISTINCT FROM 0;
	CREATE FUNCTION hours(interval) RETURNS int RETURN round(extract(epoch FROM $1) / 3600);

	CREATE FUNCTION model.key_get(k text) RETURNS text
	RETURN (SELECT value FROM model.live WHERE key = k);
	CREATE FUNCTION model.key_set(k text, v text, ttl interval) RETURNS boolean BEGIN ATOMIC
		INSERT INTO model.stored VALUES (k, v, hours(ttl))
		ON CONFLICT (key) DO UPDATE SET value = v, hours = hours(ttl) RETURNING true;
	END;
	CREATE FUNCTION model.key_add(k text, v text, ttl interval) RETURNS boolean
	RETURN CASE WHEN model.key_get(k) IS NULL THEN model.key_set(k, v, ttl) ELSE false END;
	CREATE FUNCTION model.key_swap(k text, old text, v text, ttl interval) RETURNS boolean
	RETURN CASE WHEN model.key_get(k) = old THEN model.key_set(k, v, ttl) ELSE false END;
	CREATE FUNCTION model.key_take(k text) RETURNS text BEGIN ATOMIC
		DELETE FROM model.live WHERE key = k RETURNING value;
	END;
	CREATE FUNCTION model.key_delete(k text, old text DEFAULT NULL) RETURNS boolean
	RETURN CASE WHEN model.key_get(k) <> old THEN false ELSE model.key_take(k) IS NOT NULL END;
	CREATE FUNCTION model.key_expire(k text, ttl interval) RETURNS boolean
	RETURN CASE WHEN model.key_get(k) IS NULL THEN false
		ELSE model.key_set(k, model.key_get(k), ttl) END;
	CREATE FUNCTION model.key_persist(k text) RETURNS boolean RETURN model.key_expire(k, NULL);
	CREATE FUNCTION model.key_incr(k text, delta bigint, ttl interval) RETURNS bigint
	LANGUAGE plpgsql AS $$
	BEGIN
		IF model.key_add(k, delta::text, ttl) THEN
			RETURN delta;
		END IF;
		UPDATE model.live SET value = value::bigint + delta WHERE key = k;
		RETURN model.key_get(k);
	EXCEPTION WHEN invalid_text_representation THEN
		RAISE invalid_parameter_value;
	END
	$$;
	CREATE FUNCTION model.key_set_many(ks text[], vs text[], ttl interval) RETURNS bigint
	RETURN (SELECT count(model.key_set(k, v, ttl)) FROM unnest(ks, vs) AS pairs (k, v));
	CREATE FUNCTION model.key_get_many(ks text[]) RETURNS text[]
	RETURN ARRAY(SELECT model.key_get(k) FROM unnest(ks) AS k);

	CREATE FUNCTION answer(call text) RETURNS text LANGUAGE plpgsql AS $$
	DECLARE
		result text;
	BEGIN
		EXECUTE 'SELECT ' || call INTO result;
		RETURN CASE WHEN length(result) > 40 THEN md5(result) ELSE quote_nullable(result) END;
	EXCEPTION WHEN data_exception THEN
		RETURN SQLSTATE;
	END
	$$;
	SQL

sub pick (@choices)
{
	return $choices[ rand @choices ];
}

sub any_key ()
{
	return sprintf q{repeat('k%d', %d)}, rand 15, pick(1, 1, 300);
}

sub any_value ()
{
	my $size = int 2**rand 17;
	return pick(q{''}, q{'7'}, q{'-3'}, q{'9223372036854775807'}, (qq{repeat('v', $size)}) x 2);
}

sub any_ttl ()
{
	return pick(q{'1ms'}, q{'1h'}, q{'2h'}, q{'24h'}, q{'366 days'});
}

sub array_of ($count, $element)
{
	return 'ARRAY[' . join(', ', map { $element->() } 1 .. $count) . ']::text[]';
}

sub any_call ()
{
	my ($key, $value, $ttl, $count) = (any_key(), any_value(), any_ttl(), int rand 6);
	my ($keys, $values) = map { array_of($count, $_) } \&any_key, \&any_value;
	my $expected = pick(any_value(), "coalesce(model.key_get($key), '')");
	my $delta = pick(-5, 0, 1, 1000);
	return pick(
		"key_set($key, $value, $ttl)",
		"key_add($key, $value, $ttl)",
		"key_get($key)",
		"key_take($key)",
		"key_delete($key)",
		"key_delete($key, $expected)",
		"key_swap($key, $expected, $value, $ttl)",
		"key_incr($key, $delta, $ttl)",
		"key_expire($key, $ttl)",
		"key_persist($key)",
		"key_get_many($keys)",
		"key_set_many($keys, $values, $ttl)");
}

sub contents_match ($session, $when)
{
	return is_deeply(
		$session->rows(<<~'SQL'),
			SELECT key, md5(value), hours(expires_at - now()) FROM tenure.key_scan('') ORDER BY key
			SQL
		$session->rows('SELECT key, md5(value), hours FROM model.live ORDER BY key'),
		"the keys, values and deadlines match $when");
}

srand $seed;
my %answers;
for my $fault (qw(crash restart kill_backend crash kill_postmaster))
{
	my $session = $node->session;
	my @differences;
	for my $call (map { any_call() } 1 .. 500)
	{
		my ($got, $expected) =
		  map { $session->value('SELECT answer($1)', "$_.$call") } qw(tenure model);
		push @differences, "$call gave $got, not $expected" if $got ne $expected;
		$answers{$expected}++;
		$session->run('SELECT pg_sleep(0.002)') if $call =~ /'1ms'/;
	}
	is_deeply(\@differences, [], "500 calls match, with seed $seed");
	contents_match($session, "before $fault");
	$node->$fault;
	contents_match($node->session, "after $fault");
}
ok($answers{$_}, "some call gave $_") for qw(NULL 'true' 'false' 22003 22023);

done_testing();
