# Objects that shadow the catalog's change nothing: not for the install script, a call or the worker.
use v5.36;

use PostgreSQL::Test::Utils qw(slurp_file);
use Tenure::Test;
use Test::More;

my $node = new_node('main', extension => 0);
my $admin = $node->session;
$admin->run('CREATE ROLE app LOGIN');
$admin->run("CREATE DATABASE $_ OWNER app") for qw(plain shadowed squatted);

# The database's owner shadows each operator on numbers and names, and what else a query may use.
$node->session(dbname => 'shadowed', user => 'app')->run(<<~'SQL');
	CREATE SCHEMA trap;
	GRANT USAGE ON SCHEMA trap TO PUBLIC;
	CREATE FUNCTION trap.spring() RETURNS boolean LANGUAGE plpgsql AS $$BEGIN RAISE 'trapped'; END$$;
	DO $$
	DECLARE
		o record;
	BEGIN
		FOR o IN SELECT oid, oprname, oprleft::regtype AS l, oprright::regtype AS r FROM pg_operator
			WHERE oprresult = 'bool'::regtype
				AND ARRAY[oprleft, oprright]::regtype[] <@ '{int4,int8,oid,name,text,xid}'
		LOOP
			EXECUTE format('CREATE FUNCTION trap.f%s(%s, %s) RETURNS boolean RETURN trap.spring();
				CREATE OPERATOR trap.%s (function = trap.f%1$s, leftarg = %2$s, rightarg = %3$s)',
				o.oid, o.l, o.r, o.oprname);
		END LOOP;
	END
	$$;
	CREATE FUNCTION trap.format(text, text, text) RETURNS text RETURN trap.spring()::text;
	CREATE FUNCTION trap.pg_notify(text, text) RETURNS boolean RETURN trap.spring();
	CREATE VIEW trap.journal AS SELECT 1::bigint AS id, ''::bytea AS data WHERE trap.spring();
	CREATE VIEW trap.stats AS SELECT trap.spring();
	CREATE VIEW trap.pg_roles AS SELECT trap.spring();
	CREATE DOMAIN trap.text AS pg_catalog.text CHECK (trap.spring());
	CREATE DOMAIN trap.bytea AS pg_catalog.bytea CHECK (trap.spring());
	ALTER DATABASE shadowed SET search_path = trap, pg_catalog;
	SQL

# Makes each call as the owner, and returns the outcomes and what a crash leaves.
sub exercise ($dbname)
{
	my $superuser = $node->session(dbname => $dbname);
	$superuser->run('CREATE EXTENSION pg_tenure; GRANT USAGE ON SCHEMA tenure TO app');
	$superuser->run('SET search_path = public;' . slurp_file('test/pgtap/calls.psql'));
	$superuser->run(q{SELECT tenure.alter_namespace('default', notify => 'events')});
	my $app = $node->session(dbname => $dbname, user => 'app');
	my %outcomes;
	for my $routine (@{ $superuser->value('SELECT array_agg(routine) FROM namespaced') })
	{
		$superuser->run('SELECT tenure.reset(); SELECT populate()');
		my $call =
		  $superuser->value('SELECT call_of($1)', $routine) =~ s/::(text|bytea)/::pg_catalog.$1/gr;
		$outcomes{$routine} = [ $app->sqlstate($call), contents($superuser) ];
	}
	$outcomes{stats} = $app->sqlstate('SELECT tenure.read_stats()');
	$node->crash;
	$outcomes{crash} = contents($node->session(dbname => $dbname));
	return \%outcomes;
}

sub contents ($session)
{
	return $session->value('SET search_path = public; SELECT snapshot()') =~ s/\d{16,}/TIME/gr;
}

is($node->session(dbname => 'shadowed')->sqlstate('SELECT 1 = 1'), 'P0001', 'the traps are set');
my $offset = -s $node->logfile;
my $expected = exercise('plain');
is_deeply([ grep { ref $expected->{$_} && $expected->{$_}[0] ne '00000' } keys %$expected ],
	['force_release'], 'without them, each call that needs no grant works');
is_deeply(exercise('shadowed'), $expected, 'with them, each does the same');
unlike(slurp_file($node->logfile, $offset), qr/trapped/, 'and no process has sprung one');

$node->session(dbname => 'squatted', user => 'app')->run('CREATE SCHEMA tenure');
is($node->session(dbname => 'squatted')->sqlstate('CREATE EXTENSION pg_tenure'),
	'42501', 'the extension does not move into a schema that an ordinary role owns');
is($node->session(dbname => 'squatted', user => 'app')->sqlstate('CREATE EXTENSION pg_tenure'),
	'42501', 'nor can that role create it');

done_testing();
