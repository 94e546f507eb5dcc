# Valkey under valkey-benchmark. Each function times one sample, and leaves the server empty.
package Bench::Peer::Valkey;

use v5.36;

use Bench::Measure qw(capture expect generate);
use Bench::Options qw(option sized);
use Bench::Postgres qw($FIRST_KEY $OWNER);
use Carp qw(croak);
use List::Util qw(sum0);
use Tenure::Test;

# valkey-benchmark fills in 12 digits.
my $KEY = substr($FIRST_KEY, 0, -12) . '__rand_int__';
my @FRESH_KEYS = qw(-r 2000000000 --sequential);
my @ACQUIRE = ('SET', $KEY, $OWNER, qw(NX PX 60000));
my @RENEW = ('SET', $KEY, $OWNER, 'IFEQ', $OWNER, qw(PX 60000));
my @PUT = ('SET', $KEY, qw(__data__ PX 3600000));

# With `fsync`, each write is flushed before it is answered. With `multi`, a batch is one command.
sub new ($class, %options)
{
	return bless {%options}, $class;
}

sub _start ($fsync)
{
	my $port = free_port();
	return start_daemon(
		"valkey_$port",
		[
			qw(valkey-server --bind 127.0.0.1 --port),
			$port,
			'--dir',
			PostgreSQL::Test::Utils::tempdir(),
			'--save',
			q{},
			$fsync ? qw(--appendonly yes --appendfsync always --auto-aof-rewrite-min-size 4gb) : ()
		],
		port => $port);
}

sub _server ($self)
{
	state %shared;
	my $fsync = $self->{fsync} // 0;
	return $self->{own} // ($shared{$fsync} //= _start($fsync));
}

sub _command ($self, @command)
{
	return capture(qw(valkey-cli -e -h 127.0.0.1 -p), $self->_server->port, @command);
}

sub _info ($self)
{
	return { $self->_command(qw(INFO all)) =~ /^(\w+):(.*?)\r?$/mg };
}

sub _benchmark ($self, @arguments)
{
	return generate(qw(valkey-benchmark --csv -h 127.0.0.1 -p), $self->_server->port, @arguments);
}

sub _fill ($self, $work, @command)
{
	$self->_benchmark(
		qw(-c 1 -P 100 --sequential -d),
		$work->{bytes} // 1,
		'-r', $work->{keys}, '-n', $work->{keys}, @command);
	return expect('keys in Valkey', $self->_command('DBSIZE'), $work->{keys});
}

# valkey-benchmark ignores a nil reply, so the server's counts of changes and of hits are the check.
# Takes `flags`, `pipeline`, the `width` of a command in keys, and a number of `requests`.
sub _time ($self, $work, $command, %with)
{
	my ($pipeline, $width) = map { $_ // 1 } @with{qw(pipeline width)};
	my $requests = $with{requests} // sized(undef, $pipeline > 1 ? 32 * $pipeline : 500);
	$self->_command(qw(CONFIG RESETSTAT));
	my $changes = $self->_info->{rdb_changes_since_last_save};
	my ($output, $generator) = $self->_benchmark(
		'-c',
		$work->{clients},
		'-P',
		$pipeline,
		'-d',
		$work->{bytes} // 1,
		$requests ? ('-n', $requests) : ('--duration', option('seconds')),
		@{ $with{flags} // [ '-r', $work->{keys} ] },
		@$command);

	my $info = $self->_info;
	my ($calls) = $info->{ 'cmdstat_' . lc $command->[0] } =~ /calls=(\d+)/;
	my $succeeded =
		$command->[0] =~ /GET/
	  ? $info->{keyspace_hits}
	  : $info->{rdb_changes_since_last_save} - $changes;
	expect("keys on which $command->[0] succeeded", $succeeded, $calls * $width);
	my ($rate) = $output =~ /^"[A-Z][^"]*","([\d.]+)"/m
	  or croak "valkey-benchmark printed:\n$output";
	return { rate => $rate * $width, done => $calls, generator => $generator };
}

sub _run ($self, @timing)
{
	my $sample = $self->_time(@timing);
	$self->_command('FLUSHALL');
	return $sample;
}

sub renew ($self, $work, %with)
{
	$self->_fill($work, @ACQUIRE);
	return $self->_run($work, \@RENEW, %with);
}

# valkey-benchmark would send the two commands in one round trip, so they are timed in turn.
sub cycle ($self, $work)
{
	my $acquire = $self->_time($work, \@ACQUIRE, flags => \@FRESH_KEYS);
	my $release = $self->_run(
		$work, [ 'DELIFEQ', $KEY, $OWNER ],
		flags => \@FRESH_KEYS,
		requests => $acquire->{done} - $work->{clients});
	return { %$acquire, rate => 1 / sum0 map { 1 / $_->{rate} } $acquire, $release };
}

sub get ($self, $work)
{
	$self->_fill($work, @PUT);
	return $self->_run($work, [ 'GET', $KEY ]);
}

sub put ($self, $work)
{
	$self->_fill($work, @PUT);
	return $self->_run($work, \@PUT);
}

sub increment ($self, $work)
{
	$self->_fill($work, 'SET', $KEY, qw(1 PX 3600000));
	return $self->_run($work, [ 'INCR', $KEY ]);
}

sub renew_many ($self, $work)
{
	return $self->renew($work, pipeline => 1000);
}

sub acquire_many ($self, $work)
{
	return $self->_run($work, \@ACQUIRE, flags => \@FRESH_KEYS, pipeline => 1000);
}

sub _run_batches ($self, $work, $single, $multi)
{
	$self->_fill($work, @PUT);
	return $self->_run($work,
		$self->{multi} ? ($multi, width => 1000) : ($single, pipeline => 1000));
}

sub get_many ($self, $work)
{
	return $self->_run_batches($work, [ 'GET', $KEY ], [ 'MGET', ($KEY) x 1000 ]);
}

sub put_many ($self, $work)
{
	return $self->_run_batches($work, \@PUT,
		[ 'MSETEX', 1000, ($KEY, '__data__') x 1000, qw(PX 3600000) ]);
}

# Returns by how many bytes so many leases raise a new server's own count and its resident size.
sub footprint ($self, $count)
{
	local $self->{own} = _start(0);
	my $before = $self->_info;
	$self->_fill({ keys => $count }, @ACQUIRE);

	# The server resizes its tables and samples its resident size in the background.
	sleep sized(2, 0);
	my $after = $self->_info;
	$self->{own}->stop;
	return map { $after->{$_} - $before->{$_} } qw(used_memory used_memory_rss);
}

1;
