# A million durable leases on a new server: their memory, and loading them after a crash.
package Bench::Section::Footprint;

use v5.36;

use Bench::Measure qw(expect repeat timed);
use Bench::Options qw(sized);
use Bench::Peer::Valkey;
use Bench::Postgres qw($FIRST_KEY fill_leases new_server);
use Bench::Report qw(at_most count figure);
use Carp qw(croak);
use List::Util qw(sum0 uniq);
use PostgreSQL::Test::Utils qw(slurp_file);

sub _leases ()
{
	return sized(1_000_000, 2000);
}

# Returns the bytes allocated to the files in /dev/shm that a backend has mapped.
sub _shared_memory ($session)
{
	my @files = uniq slurp_file('/proc/' . $session->pid . '/maps') =~ m{(/dev/shm/\S+)$}mg;
	return sum0 map { 512 * (stat)[12] } @files;
}

sub _memory ()
{
	my $node = new_server();
	my $session = $node->session;
	my $count = _leases();
	fill_leases($count, '1h', 'default', $session);
	my $stats = $session->row('SELECT * FROM tenure.stats');
	my $allocated = _shared_memory($session);
	$node->stop('immediate');

	my ($counted, $resident) = Bench::Peer::Valkey->new->footprint($count);
	my sub line ($who, $what, $bytes, $target = undef)
	{
		my $each = $bytes / $count;
		return [ $who, $what, figure($each), $target && at_most($each, $target, q{}) ];
	}
	return line('pg_tenure', '`stats.used_bytes`', $stats->{used_bytes}, 76),
	  line(q{}, '`stats.mapped_bytes`', $stats->{mapped_bytes}),
	  line(q{}, 'allocated in `/dev/shm`, with the server\'s own segments', $allocated),
	  line(q{}, 'on disk, `stats.journal_bytes`', $stats->{journal_bytes}),
	  line('Valkey', '`used_memory`', $counted), line(q{}, 'resident', $resident);
}

sub _crash ($node)
{
	$node->stop('immediate');
	my $recovery = timed(sub { $node->start });
	my $session = $node->session;
	my $load = timed(
		sub {
			$session->value('SELECT token FROM tenure.inspect($1)', $FIRST_KEY)
			  or croak 'the lease was lost';
		});
	expect('leases loaded', $session->value('SELECT leases FROM tenure.stats'), _leases());
	return { recovery => $recovery, load => $load };
}

sub _load ()
{
	my $node = new_server();
	fill_leases(_leases(), '1h', 'default', $node->session);
	my $seconds = repeat(sub { _crash($node) });
	$node->stop('immediate');
	return [
		count(_leases()),
		(map { figure($_) } @$seconds{qw(recovery load)}),
		at_most($seconds->{load}, 2, ' s')
	];
}

sub sections ($class)
{
	return (
		{
			name => 'memory',
			group => 'targets',
			header => [ 'Store', 'Measure', 'Bytes per lease', 'Target' ],
			rows => [ leases => \&_memory ]
		},
		{
			name => 'load',
			group => 'targets',
			header => [ 'Leases', 'Server start, s', 'First call, s', 'Target' ],
			rows => [ leases => \&_load ]
		});
}

1;
