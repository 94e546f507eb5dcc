# Settings that the worker inherits from its database or role do not affect it.
use v5.36;

use Tenure::Leases qw(acquire holder statistic create_database sleep_until);
use Tenure::Test;
use Test::More;

my $node = new_node('main');
my $admin = $node->session;
my $session = create_database($node, 'hostile');

# Operators that would raise an error, or lie, if the worker found them.
$session->run(<<~'SQL');
	CREATE ROLE nobody;
	CREATE SCHEMA trap;
	CREATE FUNCTION trap.fail(bigint, bigint) RETURNS boolean LANGUAGE plpgsql
		AS $$BEGIN RAISE 'the worker used the search path'; END$$;
	CREATE OPERATOR trap.>= (FUNCTION = trap.fail, LEFTARG = bigint, RIGHTARG = bigint);
	SQL

my %settings = (
	default_transaction_read_only => 'on',
	default_transaction_isolation => q{'serializable'},
	default_transaction_deferrable => 'on',
	synchronous_commit => 'off',
	statement_timeout => 1,
	lock_timeout => 1,
	idle_in_transaction_session_timeout => 1,
	idle_session_timeout => 1,
	search_path => 'trap, pg_catalog',
	role => 'nobody',
	row_security => 'off',
	exit_on_error => 'on',
	temp_file_limit => 0,
	work_mem => q{'64kB'},
	enable_indexscan => 'off',
	jit_above_cost => 0,
	client_encoding => 'SJIS',
	($node->pg_version >= 16 ? 'debug_parallel_query' : 'force_parallel_mode') => 'on',
	($node->pg_version >= 17 ? (transaction_timeout => 1) : ()));

# From 18 on, the server looks for its own libraries there too, and no client could connect.
$settings{dynamic_library_path} = q{'/nonexistent'} if $node->pg_version < 18;

# The session is older than the settings, so only the worker gets them.
$admin->run("ALTER DATABASE hostile SET $_ = $settings{$_}") for sort keys %settings;
$admin->run('ALTER DATABASE hostile ALLOW_CONNECTIONS false');
ok(acquire($session, 'first', 'a', '1h'), 'the worker starts and commits');
my $worker = statistic($session, 'worker_pid');

# It waits for a lock for much longer than the timeouts.
$session->run('BEGIN; LOCK TABLE tenure.journal');
$session->run(q{SET LOCAL synchronous_commit = off; SELECT tenure.key_set('k', 'v', '1h')});
$admin->poll(q{SELECT wait_event_type = 'Lock' FROM pg_stat_activity WHERE pid = $1}, $worker);
sleep_until(now() + 0.2);
$session->run('COMMIT');

$session->poll(
	q{SELECT tenure.key_set('k', repeat('x', 500000), '1h') AND compactions > 1 FROM tenure.stats});
is(statistic($session, 'worker_pid'), $worker, 'one worker waits, writes and compacts');

# With the WAL writer stopped, only a synchronous commit is on disk.
my $writer = $admin->value(q{SELECT pid FROM pg_stat_activity WHERE backend_type = 'walwriter'});
$admin->run('ALTER DATABASE hostile ALLOW_CONNECTIONS true');
$admin->poll(q{SELECT wait_event = 'WalWriterMain' FROM pg_stat_activity WHERE pid = $1}, $writer);
kill 'STOP', $writer;
my $token = eval { acquire($session, 'last', 'a', '1h') };
$node->kill_backend($writer);

my $options = join q{ }, map { "-c$_=0" } grep { /timeout/ } keys %settings;
local $ENV{PGOPTIONS} = "$options -crole=none -csearch_path=public -cclient_encoding=UTF8";
is(holder($node->session(dbname => 'hostile'), 'last'),
	"a $token", 'a grant survives a crash, and loads');

done_testing();
