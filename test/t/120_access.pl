# An unprivileged role has nothing by default, and no way into a namespace that is not its own.
use v5.36;

use PostgreSQL::Test::Utils qw(slurp_file);
use Tenure::Leases qw(start_waiting);
use Tenure::Test;
use Test::More;

my $node = new_node('main', extension => 0);
my $admin = $node->session;
$admin->run(<<~'SQL');
	CREATE ROLE stranger LOGIN;
	CREATE ROLE app LOGIN;
	CREATE ROLE team;
	CREATE ROLE member LOGIN IN ROLE team;
	CREATE ROLE monitor LOGIN IN ROLE pg_monitor;
	CREATE ROLE reader LOGIN IN ROLE pg_read_all_data;
	ALTER DEFAULT PRIVILEGES GRANT ALL ON SCHEMAS TO stranger;
	ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO stranger, app;
	ALTER DEFAULT PRIVILEGES GRANT ALL ON FUNCTIONS TO stranger, app;
	CREATE EXTENSION pg_tenure;
	GRANT USAGE ON SCHEMA tenure TO app, member;
	SQL
$admin->run(slurp_file('test/pgtap/calls.psql'));
$admin->run(<<~'SQL');
	SELECT tenure.create_namespace('private', role => 'team'), populate(), populate('private');
	SELECT tenure.acquire('secret', 'secret', '1h', '0', 'private'),
		tenure.key_set('secret', 'secret', '1h', 'private'),
		tenure.accept_add('secret', '{1}', '1h', 'private');
	SQL
my $waiter =
  start_waiting($node, q{SELECT tenure.acquire('secret', 'secret', '1h', '1h', 'private')});
my $snapshot = $admin->value('SELECT snapshot()');

my %as = map { $_ => $node->session(user => $_) } qw(stranger app member monitor reader);
my @views = qw(leases waiters keys accept_caches namespaces);
my @administration =
  qw(force_release flush_expired reset reset_stats create_namespace alter_namespace drop_namespace);

# A valid call of each function that takes a namespace, but force_release.
sub calls_in ($namespace)
{
	return @{ $admin->value(<<~'SQL', $namespace) };
		SELECT array_agg(call_of(routine, jsonb_build_object('namespace', quote_literal($1::text))))
		FROM namespaced WHERE routine <> 'force_release'
		SQL
}

sub denies ($role, $name, @statements)
{
	my $session = $as{$role};
	my @wrong =
	  grep { $session->sqlstate($_) ne '42501' || $session->error =~ /secret/ } @statements;
	return is_deeply(\@wrong, [], "$role is denied $name");
}

# Returns the views, and the functions behind them, that show a role a namespace.
sub showing ($role, $namespace)
{
	return grep {
		$as{$role}->value("SELECT count(*) FROM tenure.$_ AS v (name) WHERE name = \$1", $namespace)
	} map { ($_, "read_$_()") } @views;
}

my @statistics = map { ("TABLE tenure.$_", "SELECT tenure.read_$_()") } qw(stats partitions);
my @journal = (
	'TABLE tenure.journal',
	'COPY tenure.journal TO STDOUT',
	q{INSERT INTO tenure.journal VALUES (0, '')},
	'DELETE FROM tenure.journal',
	'TRUNCATE tenure.journal',
	'DO $$BEGIN LOCK tenure.journal; END$$',
	'CREATE TABLE tenure.mine ()');
cmp_ok(scalar calls_in('default'), '>', 30, 'the catalog gives the calls');

denies(
	stranger => 'everything, whatever the default privileges',
	calls_in('default'), @statistics, @journal, map { "TABLE tenure.$_" } @views);
for my $role (qw(app monitor reader))
{
	denies($role => 'each call in a private namespace', calls_in('private'));
	denies(
		$role => 'administration',
		map { $admin->value('SELECT call_of($1)', $_) } @administration);
	is_deeply([ showing($role, 'private') ], [], 'and no view shows that namespace');
}
for my $role (qw(monitor reader))
{
	denies($role => 'the default namespace too', calls_in('default'));
	is_deeply([ showing($role, 'default') ], [], 'in the views as well');
}
denies($_ => 'the journal', @journal) for qw(app member monitor);
denies(app => 'the statistics', @statistics);
is($as{monitor}->sqlstate($_), '00000', "pg_monitor may $_") for @statistics;
is($as{monitor}->value('SELECT waiters FROM tenure.stats'), 1, 'which count the whole store');
is(scalar showing(member => 'private'), 2 * @views, 'a member sees its namespace in each view');

subtest 'a trigger tells nothing about a private namespace' => sub {
	my $app = $as{app};
	$app->run(<<~'SQL');
		CREATE TEMPORARY TABLE probe (key text);
		CREATE TRIGGER probe AFTER INSERT ON probe
		FOR EACH ROW EXECUTE FUNCTION tenure.require_fence('', 'key', 'private');
		SQL
	my @errors;
	for my $key (qw(secret unused))
	{
		$app->run(q{SELECT set_config('probe.key', $1, false)}, $key);
		is($app->sqlstate(q{INSERT INTO probe VALUES (current_setting('probe.key'))}),
			'55T01', "the key $key is refused");
		push @errors, $app->error =~ s/ at \S+ line \d+.*//sr;
	}
	is($errors[0], $errors[1], 'held or free, in the same words');

	$app->run('BEGIN');
	$app->run(q{SELECT tenure.fence('k', token) FROM tenure.inspect('k')});
	is($app->sqlstate(q{INSERT INTO probe VALUES ('k')}), '55T01', 'its own fence is no stand-in');
	$app->run('ROLLBACK');
	denies(
		app => q{the journal's trigger function},
		'CREATE TRIGGER guard BEFORE INSERT ON probe EXECUTE FUNCTION tenure.guard_journal()');
};

subtest q{a refused write does not show a column that the role cannot read} => sub {
	$admin->run(<<~'SQL');
		CREATE TABLE accounts AS SELECT 'secret' AS id, 0 AS balance;
		GRANT UPDATE (balance) ON accounts TO member;
		CREATE TRIGGER fenced AFTER UPDATE ON accounts
		FOR EACH ROW EXECUTE FUNCTION tenure.require_fence('account:', 'id');
		SQL
	is($as{member}->sqlstate('UPDATE accounts SET balance = 1'), '55T01', 'it needs a fence');
	unlike($as{member}->error, qr/secret/, 'the error leaves out the value');
};

subtest q{an administrator's function opens no namespace} => sub {
	$admin->run("GRANT EXECUTE ON FUNCTION tenure.$_ TO app") for @administration;
	denies(
		app => 'a private namespace',
		map { "SELECT tenure.$_" } q{force_release('k', 'private')},
		q{alter_namespace('private', role => '')}, q{drop_namespace('private')});
	is($as{app}->sqlstate(q{SELECT tenure.create_namespace('private')}), '42710', 'or its name');
};

is($admin->value('SELECT snapshot()'), $snapshot, 'none of that has changed the store');
$admin->run('SELECT pg_cancel_backend($1)', $waiter->pid);
is($waiter->result_sqlstate, '57014', 'or served the waiter');
ok($as{app}->value(q{SELECT tenure.force_release('k')}), 'a granted function works elsewhere');

# So the calls above were denied for the role, and for nothing else. A fence may find its lease gone.
for my $case ([ app => 'default' ], [ member => 'private' ])
{
	my ($role, $namespace) = @$case;
	is_deeply([ grep { $as{$role}->sqlstate($_) !~ /^(?:00000|55T01)$/ } calls_in($namespace) ],
		[], "$role may make each call in $namespace");
}

done_testing();
