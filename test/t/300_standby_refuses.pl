# A standby raises an error: it never grants, or reports a key as free.
use v5.36;

use Tenure::Leases qw(acquire holder);
use Tenure::Test;
use Test::More;

my $primary = new_node('primary');
my $token = acquire($primary, 'job', 'a', '1h');
my $session = $primary->standby('standby')->session;

# Every function that SQL can call, with a harmless value for each argument.
my $calls = $session->value(<<~'SQL');
	SELECT array_agg(format('SELECT * FROM %s(%s)', oid::regproc, (
		SELECT string_agg(format('%L::%s', CASE
			WHEN type IN ('text[]'::regtype, 'bigint[]'::regtype) THEN '{1}' ELSE '1' END, type::regtype),
			', ' ORDER BY n)
		FROM unnest(proargtypes) WITH ORDINALITY AS a (type, n)
		WHERE n <= pronargs - pronargdefaults)) ORDER BY proname)
	FROM pg_proc WHERE pronamespace = 'tenure'::regnamespace AND prorettype <> 'trigger'::regtype
	SQL
cmp_ok(scalar @$calls, '>', 40, 'there are calls to try');
is($session->sqlstate($_), '25006', $_) for @$calls;
like($session->error, qr/on a standby/, 'the error says why');
is($session->value(q{SELECT count(*) FROM pg_stat_activity WHERE backend_type ~ 'tenure'}),
	0, 'no worker has started there');
is(holder($primary, 'job'), "a $token", 'the primary is undisturbed');

done_testing();
