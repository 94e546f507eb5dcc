# Injects faults one after another, in an order and with sizes that the seed fixes, and records
# each: kind, server, start and end, and what it allows the product to forget.
#
#   restart    shared memory is gone
#   step       the seconds by which the wall clock moved across that restart
#   voids      a promotion without tenure.synchronous_failover
#   lost_from  commits since this time may be missing on the promoted server
#   overrides  an administrator has dropped everything
package Torture::Nemesis;

use v5.36;

use Carp qw(croak);
use List::Util qw(sample shuffle);
use Tenure::Test;
use Time::HiRes qw(sleep);
use Torture::Rules qw(SKEW VOLATILE pick weighted);

my $CLIENT = q{application_name = 'client'};
my $WORKER = q{backend_type = 'pg_tenure worker'};

# Longer than the horizon's two seconds and the skew together.
my $LONG_STALL = 3;

# Each fault's weight and code.
my %FAULTS = (
	cancel_queries => [ 12, \&_cancel_queries ],
	terminate_backends => [ 8, sub ($self) { $self->_signal('TERM', 3, $CLIENT) } ],
	terminate_worker => [ 8, sub ($self) { $self->_signal('TERM', 1, $WORKER) } ],
	freeze_backends => [ 5, sub ($self) { $self->_freeze(3, $CLIENT) } ],
	freeze_worker => [ 3, sub ($self) { $self->_freeze(1, $WORKER) } ],
	freeze_walsender => [ 2, sub ($self) { $self->_freeze(1, q{backend_type = 'walsender'}) } ],
	freeze_clients => [ 5, \&_freeze_clients ],
	pause_replay => [ 4, \&_pause_replay ],
	step_clock => [ 8, \&_step_clock ],
	fill_store => [ 3, \&_fill_store ],
	reset => [ 1, \&_reset ],
	kill_backend => [ 2, sub ($self) { $self->_kill($CLIENT, _stall()) } ],
	kill_worker => [ 2, sub ($self) { $self->_kill($WORKER, _stall()) } ],
	kill_after_long_stall => [ 1, sub ($self) { $self->_kill($WORKER, $LONG_STALL, 0) } ],
	kill_postmaster => [ 2, \&_kill_postmaster ],
	stop_immediate => [ 1, sub ($self) { $self->_restart('immediate') } ],
	stop_fast => [ 1, sub ($self) { $self->_restart('fast') } ],);

# The standbys, in the order in which they are attached and promoted.
my @PROMOTIONS = (
	{ kind => 'promote_synchronous', synchronous => 1, trusted => 1 },
	{ kind => 'promote_asynchronous' },
	{ kind => 'promote_synchronous', synchronous => 1, trusted => 1 },
	{ kind => 'promote_with_pause', synchronous => 1 },);

# Options: cluster, clients (processes), seed, and promote_every so many faults.
sub new ($class, %options)
{
	srand $options{seed};

	# The first deck has each kind once, so that a short run meets them all.
	return bless { %options, faults => [], deck => [ shuffle sort keys %FAULTS ] }, $class;
}

sub faults ($self)
{
	return $self->{faults};
}

sub strike ($self)
{
	my $cluster = $self->{cluster};
	my $number = @{ $self->faults } + 1;
	my $promotion = $PROMOTIONS[ ($cluster->server - 1) % @PROMOTIONS ];
	$cluster->attach_standby(%$promotion) unless $cluster->standby;

	srand $self->{seed} * 1_000_003 + $number;
	sleep rand 0.1;
	my $promotes = $number % $self->{promote_every} == 0;
	my $kind = $promotes ? $promotion->{kind} : $self->_draw;
	my $fault = $self->{fault} = { kind => $kind, server => $cluster->server, start => now() };
	$promotes ? $self->_promote($promotion) : $FAULTS{$kind}[1]->($self);
	$cluster->await_service;
	$fault->{end} = now();
	$cluster->check_clock($fault);
	push @{ $self->faults }, $fault;
	say join q{ }, "# fault $number:", map { "$_=$fault->{$_}" } sort keys %$fault;
	return;
}

sub _draw ($self)
{
	my $deck = $self->{deck};
	push @$deck, shuffle weighted(map { $_ => $FAULTS{$_}[0] } keys %FAULTS) unless @$deck;
	return shift @$deck;
}

# Within the skew, beyond it, or far beyond, and in either direction.
sub _draw_step ($self)
{
	my $deck = $self->{steps} //= [];
	push @$deck, shuffle map { ($_, -$_) } (SKEW * 0.95) x 2, SKEW + 1, SKEW + 3, 3600
	  unless @$deck;
	return shift @$deck;
}

sub _step_clock ($self)
{
	return $self->{cluster}->step_clock($self->{fault}{running_step} = $self->_draw_step);
}

sub _stall ()
{
	return pick(0, 0.1, 0.3);
}

sub _signal ($self, $signal, $count, $condition)
{
	my @pids = sample($count, $self->{cluster}->pids($condition));
	kill $signal, @pids;
	return @pids;
}

sub _cancel_queries ($self)
{
	my @pids = $self->{cluster}->pids("$CLIENT OR $WORKER");
	for (1 .. 20)
	{
		kill 'INT', sample(3, @pids);
		$self->_signal('INT', 1, "$CLIENT AND state = 'active'");
		sleep 0.003;
	}
	return;
}

sub _freeze ($self, $count, $condition)
{
	my $seconds = rand 0.4;
	my @pids = $self->_signal('STOP', $count, $condition);
	sleep $seconds;
	kill 'CONT', @pids;
	return;
}

sub _freeze_clients ($self)
{
	my @clients = sample(4, @{ $self->{clients} });
	$_->signal('STOP') for @clients;
	sleep rand 0.6;
	$_->signal('CONT') for @clients;
	return;
}

sub _pause_replay ($self)
{
	my $standby = $self->{cluster}->standby->session;
	$standby->run('SELECT pg_wal_replay_pause()');
	sleep 0.5;
	$standby->run('SELECT pg_wal_replay_resume()');
	return;
}

# Fills the room for keys, and then for leases, with entries that soon expire.
sub _fill_store ($self)
{
	my $session = $self->{cluster}->session;
	my @states = map { $session->sqlstate(<<~'SQL', $_, VOLATILE) } 20_000, 500, 1;
		SELECT count(tenure.key_set($1::int || 'fill' || i, repeat('x', $1), '0.5s', $2))
		FROM generate_series(1, 20000) AS i
		SQL
	croak "the store did not fill: @states" if $states[0] ne '53400';
	$session->sqlstate(<<~'SQL', $_) for 900, 10;
		SELECT count(tenure.acquire_many(array(
			SELECT lpad(i || '.' || j, $1) FROM generate_series(1, 20) AS j), 'nemesis', '0.3s'))
		FROM generate_series(1, 10) AS i
		SQL
	sleep 0.2;
	return;
}

sub _reset ($self)
{
	$self->{fault}{overrides} = 1;
	return $self->{cluster}->session->run('SELECT tenure.reset()');
}

# Keeps the worker from committing, from now until the restart.
sub _before_restart ($self, $stall)
{
	my $session = $self->{cluster}->session;
	$self->{fault}{restart} = 1;
	return unless $stall;
	$session->run('BEGIN; LOCK tenure.journal IN EXCLUSIVE MODE');
	sleep $stall;
	return;
}

sub _step_across ($self, $step = rand() < 0.25 ? 0 : $self->_draw_step)
{
	return $self->{cluster}->step_clock($self->{fault}{step} = $step);
}

sub _kill ($self, $condition, $stall, @step)
{
	my $session = $self->{cluster}->session;
	$self->_before_restart($stall);
	$self->_step_across(@step);

	# The victim may be on its way out already, so go on until the nemesis's own session is lost.
	return poll_until(
		'the crash',
		sub {
			!eval { $self->_signal('KILL', 1, $condition) } && !$session->dbh->ping;
		});
}

sub _kill_postmaster ($self)
{
	$self->_before_restart(_stall());
	$self->_step_across;
	return $self->{cluster}->primary->kill_postmaster;
}

sub _restart ($self, $mode)
{
	my $primary = $self->{cluster}->primary;
	$self->_before_restart(_stall());
	$primary->stop($mode);
	$self->_step_across;
	$primary->start;
	return;
}

# The primary goes on for a while without its standby, perhaps under a new worker.
sub _promote ($self, $promotion)
{
	my ($cluster, $fault) = @$self{qw(cluster fault)};
	my ($alone, $new_worker) = (pick(0.1, 0.5, 1.2), pick(0, 1));
	my $step = pick(0, 1) ? $self->_draw_step : 0;
	my $cut_at = $cluster->cut_off_standby;
	$fault->{lost_from} = $cut_at unless $promotion->{synchronous};
	@$fault{qw(restart voids)} = (1, !$promotion->{trusted});
	sleep $alone;
	$self->_signal('TERM', 1, $WORKER) if $new_worker;
	sleep $alone;
	$cluster->primary->stop('immediate');
	$self->_step_across($step);
	return $cluster->promote;
}

1;
