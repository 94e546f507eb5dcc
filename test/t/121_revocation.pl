# A role that loses its right is refused at its next call, even within a statement.
use v5.36;

use Tenure::Test;
use Test::More;

my $node = new_node('main');
my $admin = $node->session;
$admin->run(<<~'SQL');
	CREATE ROLE app LOGIN;
	CREATE ROLE other;
	CREATE ROLE team;
	CREATE ROLE middle IN ROLE team;
	GRANT USAGE ON SCHEMA tenure TO app, other;
	SELECT tenure.create_namespace('private', role => 'team');
	SELECT tenure.key_set('k', 'v', '1h', 'private');

	-- These name their functions by OID, so only the extension's own check stands in the way.
	CREATE VIEW value AS SELECT tenure.key_get('k', 'private');
	CREATE VIEW twice AS
	SELECT tenure.key_get('k', 'private'), pg_advisory_xact_lock(1)::text FROM generate_series(1, 2);
	CREATE VIEW listed AS SELECT count(*) FROM tenure.read_keys();
	CREATE FUNCTION lent() RETURNS text SECURITY DEFINER RETURN tenure.key_get('k', 'private');
	GRANT SELECT ON value, twice, listed TO PUBLIC;
	SQL

sub loses_access ($grant, $revoke)
{
	$admin->run($grant);
	my $app = $node->session(user => 'app');
	$app->run('BEGIN ISOLATION LEVEL REPEATABLE READ');
	is($app->value('SELECT key_get || count FROM value, listed'), 'v1', "after $grant, it reads");

	# The statement stops between two calls, and then has no reason of its own to read a catalog.
	$admin->run('SELECT pg_advisory_lock(1)');
	$app->run('SAVEPOINT s');
	$app->start('TABLE twice');
	$node->poll('SELECT count(*) FROM pg_locks WHERE pid = $1 AND NOT granted', $app->pid);
	$admin->run($_) for $revoke, 'SELECT pg_advisory_unlock(1)';
	is($app->result_sqlstate, '42501', "after $revoke, it is refused");
	is($app->value('ROLLBACK TO s; TABLE listed'), 0, 'and the view is empty');
	$app->run('ROLLBACK');
	return;
}

sub hand_to ($role)
{
	return "SELECT tenure.alter_namespace('private', role => '$role')";
}

loses_access('GRANT team TO app', 'REVOKE team FROM app');
loses_access('GRANT middle TO app', 'REVOKE team FROM middle');
loses_access('ALTER ROLE app SUPERUSER', 'ALTER ROLE app NOSUPERUSER');
loses_access(hand_to(q{}), hand_to('team'));
loses_access(hand_to('app'), 'REVOKE USAGE ON SCHEMA tenure FROM app');
loses_access('GRANT USAGE ON SCHEMA tenure TO PUBLIC', 'REVOKE USAGE ON SCHEMA tenure FROM PUBLIC');
$admin->run('GRANT USAGE ON SCHEMA tenure TO app');
$admin->run(hand_to('pg_database_owner'));
loses_access('ALTER DATABASE postgres OWNER TO app', 'ALTER DATABASE postgres OWNER TO postgres');
$admin->run(hand_to('team'));
loses_access('GRANT team TO app', 'DROP ROLE team; CREATE ROLE team ROLE app');
$node->crash;
is($node->session(user => 'app')->sqlstate('TABLE value'),
	'42501', 'a new role with the name of a dropped one gets nothing after a crash either');

subtest 'the right belongs to the current role, not to the session' => sub {
	my $session = $node->session;
	$session->run(hand_to('team'));
	is($session->value('SET ROLE app; TABLE value'), 'v', 'a member reads');
	is($session->sqlstate('SET ROLE other; TABLE value'), '42501', 'the next role does not');
	is($session->value('SET ROLE other; SELECT lent()'), 'v', 'except through SECURITY DEFINER');
	is($session->sqlstate('TABLE value'), '42501', 'which leaves nothing behind');

	$session->run('RESET ROLE; CREATE ROLE aloof NOINHERIT IN ROLE team');
	$session->run('GRANT USAGE ON SCHEMA tenure TO aloof');
	is($session->sqlstate('SET ROLE aloof; TABLE value'), '42501', 'membership must be inherited');
};

done_testing();
