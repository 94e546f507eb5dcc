# The primary, its standby and their wall clock.
package Torture::Cluster;

use v5.36;

use Carp qw(croak);
use PostgreSQL::Test::Utils qw(system_or_bail);
use Tenure::Test;
use Time::HiRes qw(time);
use Torture::Rules qw(LONGEST_TTL SKEW VOLATILE);

sub new ($class, $name, $board)
{
	my $self = bless { name => $name, board => $board, server => 1, offset => 0 }, $class;
	$self->step_clock(0);
	$self->_serve(new_node("${name}_1", conf => <<~"CONF"));
		log_checkpoints = off
		log_min_error_statement = panic
		log_replication_commands = off
		max_wal_size = 1GB
		wal_keep_size = 128MB
		wal_retrieve_retry_interval = 20ms
		tenure.cleanup_interval = 100ms
		tenure.max_clock_skew = ${\ (SKEW * 1000)}
		tenure.max_memory = 1MB
		CONF
	my $session = $self->session;
	$session->run('CREATE TABLE ledger (account text, number bigint, token bigint)');
	$session->run('CREATE INDEX ON ledger (account, number)');
	$session->run(q{SELECT tenure.create_namespace($1, false, notify => 'events')}, VOLATILE);

	# A promoted standby pauses for the longest TTL that has reached it.
	$session->run(q{SELECT tenure.acquire('first', 'nemesis', $1)}, LONGEST_TTL);
	return $self;
}

# The variables that give programs started from now on the cluster's wall clock.
sub environment ($board)
{
	my $library = $board->path('wall_clock.so');
	system_or_bail(qw(gcc -O2 -shared -fPIC test/torture/wall_clock.c -o), $library);
	return (LD_PRELOAD => $library, WALL_CLOCK_FILE => $board->path('clock'));
}

sub _serve ($self, $node)
{
	push @{ $self->{logs} }, $node->logfile;
	@$self{qw(primary standby session)} = ($node);
	$self->{board}->post('primary', "$self->{server} " . $node->port);
	return;
}

sub primary ($self) { return $self->{primary} }
sub standby ($self) { return $self->{standby} }
sub server ($self) { return $self->{server} }
sub logs ($self) { return @{ $self->{logs} } }

sub session ($self)
{
	return $self->{session} //= $self->primary->session;
}

# Waits until some server processes meet a condition, also inside a transaction.
sub pids ($self, $condition)
{
	return @{ $self->session->poll(<<~"SQL") };
		SELECT array_agg(pid), pg_stat_clear_snapshot() FROM pg_stat_activity WHERE $condition
		SQL
}

sub step_clock ($self, $seconds)
{
	$self->{offset} += $seconds;
	$self->{board}->post('clock', pack 'q', $self->{offset} * 1e6);
	return;
}

# Waits for a commit of the journal, which loads the store and records the wall clock.
sub await_service ($self)
{
	my $write = q{SELECT tenure.alter_namespace('default')};
	return poll_until(
		'the store to serve again',
		sub {
			return 1 if eval { $self->session->run($write); 1 };
			delete $self->{session};
			return 0;
		});
}

# Makes sure that a fault's steps have reached the backends, and the worker if it has loaded since.
sub check_clock ($self, $fault)
{
	my $earliest = time - (now() - $fault->{start});
	for my $reading ('now()', $fault->{restart} ? 'loaded_at FROM tenure.stats' : ())
	{
		my $stepped = $self->session->value("SELECT extract(epoch FROM (SELECT $reading))");
		my $true_time = $stepped - $self->{offset};
		croak "$reading does not follow the stepped clock"
		  if $true_time < $earliest - 0.01 || $true_time > time + 0.01;
	}
	return;
}

sub attach_standby ($self, %options)
{
	$self->{standby} = $self->primary->standby(
		"$self->{name}_" . ($self->server + 1),
		synchronous => $options{synchronous},
		conf => 'tenure.synchronous_failover = ' . ($options{trusted} ? 'on' : 'off'));
	return;
}

# Stops replication. Returns a time such that the standby has all that was committed before it.
sub cut_off_standby ($self)
{
	my $time = now();
	my $standby = $self->standby->session;
	$standby->poll('SELECT pg_last_wal_receive_lsn() >= $1',
		$self->session->value('SELECT pg_current_wal_flush_lsn()'));
	$self->standby->append_conf('postgresql.conf', q{primary_conninfo = ''});
	$self->standby->reload;
	$standby->poll('SELECT count(*) = 0 FROM pg_stat_wal_receiver');
	return $time;
}

# The primary must have stopped.
sub promote ($self)
{
	$self->standby->promote;
	$self->primary->clean_node;
	$self->{server}++;
	return $self->_serve($self->standby);
}

1;
