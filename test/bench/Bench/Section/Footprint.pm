# A million leases on a new server: their memory, and loading them after a crash.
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

# Takes a query that grants $2 keys from $1 on, to owners of 17 bytes, and counts the grants.
sub _memory ($title, $grant)
{
	my $node = new_server();
	my $session = $node->session;
	expect('leases granted', $session->value($grant, $FIRST_KEY, _leases()), _leases());
	my $stats = $session->row('SELECT * FROM tenure.stats');
	my @each = map { $_ / _leases() } @$stats{qw(used_bytes mapped_bytes)},
	  _shared_memory($session);
	$node->stop('immediate');
	return [
		$title, figure($each[0]),
		at_most($each[0], 76, q{}),
		map { figure($_) } @each[ 1, 2 ]
	];
}

sub _few_owners ()
{
	return _memory('pg_tenure, 40 owners', <<~'SQL');
		SELECT sum(fill_leases(first + i * share, share, 'worker-' || 1000000000 + i, '1h', 'default'))
		FROM (SELECT $1::bigint AS first, $2::bigint / 40 AS share) AS keys, generate_series(0, 39) AS i
		SQL
}

sub _distinct_owners ()
{
	return _memory('pg_tenure, an owner for each lease', <<~'SQL');
		SELECT count(tenure.acquire(($1::bigint + i)::text, 'worker-' || 1000000000 + i, '1h', '0', 'memory'))
		FROM generate_series(1, $2) AS i
		SQL
}

sub _valkey_memory ()
{
	my ($counted, $resident) =
	  map { figure($_ / _leases()) } Bench::Peer::Valkey->new->footprint(_leases());
	return [ 'Valkey', $counted, q{}, q{}, $resident ];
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
			header => [ 'Bytes per lease', 'Counted', 'Target', 'Mapped', 'Taken from the system' ],
			rows => [
				'few-owners' => \&_few_owners,
				'distinct-owners' => \&_distinct_owners,
				valkey => \&_valkey_memory
			]
		},
		{
			name => 'load',
			group => 'targets',
			header => [ 'Leases', 'Server start, s', 'First call, s', 'Target' ],
			rows => [ leases => \&_load ]
		});
}

1;
