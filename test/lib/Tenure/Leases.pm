# Steps that the race and fault tests share. A $client is a session, or a node for a new session.
package Tenure::Leases;

use v5.36;

use Exporter qw(import);
use PostgreSQL::Test::Utils qw(slurp_file);
use Socket qw(SHUT_RDWR);
use Tenure::Test;
use Test::More;
use Time::HiRes qw(sleep);

our @EXPORT_OK = qw(
  acquire renew release holder all_leases holds_all statistic configure sleep_until
  create_database stall_journal stall_commits worker_waiting_for freeze_worker await_exit
  answer_or_wait start_waiting hang_up start_load finish_load start_renewing held_until
);

sub acquire ($client, $key, $owner, $ttl, $namespace = 'default')
{
	return $client->value('SELECT tenure.acquire($1, $2, $3, namespace => $4)',
		$key, $owner, $ttl, $namespace);
}

sub renew ($client, $key, $owner, $ttl, $namespace = 'default')
{
	return $client->value('SELECT tenure.renew($1, $2, $3, namespace => $4)',
		$key, $owner, $ttl, $namespace);
}

sub release ($client, $key, $owner)
{
	return $client->value('SELECT tenure.release($1, $2)', $key, $owner);
}

# Returns "OWNER TOKEN" for each holder of a key, or undef if it is free.
sub holder ($client, $key, $namespace = 'default')
{
	return $client->value(<<~'SQL', $key, $namespace);
		SELECT string_agg(owner || ' ' || token, ', ' ORDER BY token) FROM tenure.inspect($1, $2)
		SQL
}

# Returns a hash from each taken key to "OWNER TOKEN".
sub all_leases ($client)
{
	my $pairs = $client->value(<<~'SQL');
		SELECT array_agg(ARRAY[key, owner || ' ' || token]) FROM tenure.leases
		SQL
	return { map { @$_ } @{ $pairs // [] } };
}

# Tests that the leases of such a hash, which must have some, are all held.
sub holds_all ($client, $expected, $name)
{
	local $Test::Builder::Level = $Test::Builder::Level + 1;    ## no critic (ProhibitPackageVars)
	return fail("$name: no lease to look for") unless %$expected;
	return is_deeply({ all_leases($client)->%{ keys %$expected } }, $expected, $name);
}

# Returns the time, or a little more, until which the server keeps a key taken.
sub held_until ($client, $key)
{
	my $remaining = $client->value('SELECT remaining_ms FROM tenure.inspect($1)', $key) // 0;
	return now() + $remaining / 1000;
}

sub statistic ($client, $column)
{
	return $client->value("SELECT $column FROM tenure.stats");
}

# Returns once the postmaster has told every process to reload.
sub configure ($node, $conf)
{
	my $loaded = 'SELECT pg_conf_load_time()';
	my $before = $node->value($loaded);
	$node->append_conf('postgresql.conf', $conf);
	$node->reload;
	poll_until('the reload', sub { $node->value($loaded) ne $before });
	return;
}

sub sleep_until ($time)
{
	while ((my $left = $time - now()) > 0)
	{
		sleep $left;
	}
	return;
}

# Returns a session in a new database that has the extension.
sub create_database ($node, $name)
{
	$node->session->run("CREATE DATABASE $name");
	my $session = $node->session(dbname => $name);
	$session->run('CREATE EXTENSION pg_tenure');
	return $session;
}

# Keeps the worker from committing until the returned session's transaction ends.
sub stall_journal ($node)
{
	my $session = $node->session;
	$session->run('BEGIN; LOCK TABLE tenure.journal IN SHARE MODE');
	return $session;
}

# Makes every commit wait for a standby that does not exist, until the returned code is called.
sub stall_commits ($node)
{
	configure($node, "synchronous_standby_names = 'absent'");

	# It is the checkpointer that makes the setting take effect.
	$node->session->run('CHECKPOINT');
	return sub { configure($node, "synchronous_standby_names = ''") };
}

# Waits until a worker, other than the given one, has a wait event. Returns its process id.
sub worker_waiting_for ($client, $event, $other_than = 0)
{
	return $client->poll(<<~'SQL', $event, $other_than);
		SELECT pid FROM pg_stat_activity
		WHERE backend_type = 'pg_tenure worker' AND wait_event = $1 AND pid <> $2
		SQL
}

sub _process_state ($pid)
{
	my $status = eval { slurp_file("/proc/$pid/status") } // q{};
	return $status =~ /^State:\s+(\w)/m ? $1 : 'gone';
}

# Stops the worker with SIGSTOP at a moment when it holds no lock. Returns its process id.
sub freeze_worker ($node)
{
	my $worker = $node->worker_pid;
	return poll_until(
		'the worker to rest',
		sub {
			kill 'STOP', $worker;
			poll_until('the worker to stop', sub { _process_state($worker) eq 'T' });
			return $worker if $node->value(<<~'SQL', $worker);
				SELECT wait_event_type = 'Extension' FROM pg_stat_activity WHERE pid = $1
				SQL
			kill 'CONT', $worker;
			return;
		});
}

sub await_exit ($pid)
{
	return poll_until("process $pid to exit", sub { _process_state($pid) =~ /^(?:Z|gone)$/ });
}

# Returns "answer" or "wait", whichever a session's call is first seen to come to.
sub answer_or_wait ($client, $session, $wait = q{wait_event_type = 'Extension'})
{
	my $sql = "SELECT 'wait' FROM pg_stat_activity WHERE pid = \$1 AND ($wait)";
	return poll_until('an answer or a wait',
		sub { $session->ready ? 'answer' : $client->value($sql, $session->pid) });
}

# Starts a call on a new session, and returns that once the call waits.
sub start_waiting ($node, $sql, @values)
{
	my $session = $node->session->start($sql, @values);
	my $wait = q{wait_event_type IN ('Extension', 'Lock') OR wait_event = 'SyncRep'};
	die "did not wait: $sql\n" if answer_or_wait($node, $session, $wait) eq 'answer';
	return $session;
}

# Ends a session's connection without a word to the server, as a client's death does.
sub hang_up ($session)
{
	open my $socket, '+<&', $session->dbh->{pg_socket} or die "dup: $!";
	shutdown $socket, SHUT_RDWR or die "shutdown: $!";
	close $socket;
	return;
}

# Takes one new lease after another, for an hour each, until finish_load() or the first error.
sub start_load ($node, %options)
{
	state $loads = 0;
	my $owner = 'load' . ++$loads;
	my $process = spawn(
		sub {
			my ($stopped, %acknowledged);
			local $SIG{USR1} = sub { $stopped = 1 };
			my $session = $node->session(%options);
			my $ended_well = eval {
				for (my $i = 1; !$stopped; $i++)
				{
					my $token = acquire($session, "$owner:$i", $owner, '1h') // die "refused\n";
					$acknowledged{"$owner:$i"} = "$owner $token";
					sleep 0.002;
				}
				1;
			};
			return [ \%acknowledged, $ended_well ? undef : "$@" ];
		});
	poll_until('the load to begin', sub { holder($node->session(%options), "$owner:20") });
	return $process;
}

# Returns the leases that a load was granted, and its error if it had one.
sub finish_load ($process)
{
	$process->signal('USR1');
	return @{ $process->result };
}

# Renews until that fails. The process returns the time until which the owner holds the lease.
sub start_renewing ($node, $key, $owner, $seconds, $namespace = 'default')
{
	return spawn(
		sub {
			my $session = $node->session;
			my $held_until = 0;
			for (my $sent = now();; $sent = now())
			{
				last unless eval { renew($session, $key, $owner, "$seconds s", $namespace) };
				$held_until = $sent + $seconds;
				sleep 0.1;
			}
			return $held_until;
		});
}

1;
