# A journal row with any byte changed and a right checksum loads or is refused, and never crashes.
use v5.36;

use List::Util qw(min);
use Tenure::Leases qw(acquire create_database);
use Tenure::Test;
use Test::More;

my $node = new_node('main');
my $admin = $node->session;
$admin->run(<<~'SQL');
	SELECT tenure.create_namespace('n', notify => 'n');
	SELECT tenure.key_set('k', 'v', '1h'), tenure.key_attach('k', 'l', tenure.acquire('l', 'a', '1h')),
		tenure.key_set('gone', 'v', '1h'), tenure.key_delete('gone'),
		tenure.acquire_shared('s', 'a', '1min'), tenure.transfer('s', 'a', 'b', '1min')
	SQL
$node->restart;
$admin = $node->session;
acquire($admin, 'after a load', 'a', '1h');
my $rows = $admin->rows('SELECT id, data FROM tenure.journal ORDER BY id');

sub crc32c ($bytes)
{
	my $crc = 0xFFFF_FFFF;
	for my $byte (unpack 'C*', $bytes)
	{
		$crc ^= $byte;
		$crc = $crc >> 1 ^ ($crc & 1 ? 0x82F6_3B78 : 0) for 1 .. 8;
	}
	return $crc ^ 0xFFFF_FFFF;
}

# Loads the journal into a new store, with some bytes of one row replaced. Returns the SQLSTATE.
sub load_with ($session, $forged, $offset, $bytes)
{
	$session->run('DROP EXTENSION pg_tenure; CREATE EXTENSION pg_tenure');
	for my $row (@$rows)
	{
		my $data = $row->{data};
		substr $data, $offset, length $bytes, $bytes if $row == $forged;
		substr $data, 0, 4, pack 'L', crc32c(pack('q', $row->{id}) . substr $data, 4);
		$session->run(q{INSERT INTO tenure.journal VALUES ($1, decode($2, 'hex'))},
			$row->{id}, unpack 'H*', $data);
	}
	return $session->sqlstate(<<~'SQL');
		TABLE tenure.leases; TABLE tenure.keys; TABLE tenure.namespaces;
		SELECT tenure.acquire_or_renew('s', 'b', '1min'), tenure.key_get('k'), tenure.flush_expired()
		SQL
}

sub forge ($number)
{
	srand $number + ($ENV{SEED} // 0);
	my $session = create_database($node, "db$number");
	my @states = load_with($session, $rows->[0], 0, q{});
	for (1 .. $ENV{ROUNDS} // 40)
	{
		# Most bytes of a name are padding, so aim at or just behind one that is in use.
		my $row = $rows->[ rand @$rows ];
		my @used = grep { substr($row->{data}, $_, 1) ne "\0" } 4 .. length($row->{data}) - 1;
		my $offset = min($used[ rand @used ] + int rand 4, length($row->{data}) - 1);
		my $byte = (0, 0x7F, 0x80, 0xFF, int rand 256)[ rand 5 ];
		print "row $row->{id}, offset $offset, byte $byte\n";
		push @states, load_with($session, $row, $offset, chr $byte);
	}
	return \@states;
}

# Fields of a lease's record, by their offset from its key; see src/journal/record.h.
my $key = 'after a load';
my %impossible = (
	'an unknown type' => [ -13, pack 'C', 99 ],
	'a namespace beyond the last' => [ -12, pack 'S', 1024 ],
	'an empty key' => [ -6, pack 'SL', 0, length($key) + 28 ],
	'a token of 0' => [ length $key, pack 'q', 0 ],
	'a token of 2^53' => [ length $key, pack 'q', 1 << 53 ],
	'a negative deadline' => [ length($key) + 8, pack 'q', -1 ]);
my ($grant) = grep { index($_->{data}, $key) >= 0 } @$rows;
my $session = create_database($node, 'impossible');
for my $name (sort keys %impossible)
{
	my ($offset, $bytes) = @{ $impossible{$name} };
	is(load_with($session, $grant, index($grant->{data}, $key) + $offset, $bytes),
		'XX001', "$name is refused as damage");
}

my @results = in_parallel(3, \&forge);
is($_->[0], '00000', 'a row with only its checksum computed again loads') for @results;
my %states;
$states{$_}++ for map { @$_ } @results;
note explain \%states;
cmp_ok($states{XX001}, '>', 0, 'some forgeries are refused as damage');
is_deeply([ grep { /^(08|57|XX000)/ } keys %states ], [], 'none gives an internal error');
ok(!$node->log_contains(qr/terminated by signal|PANIC/), 'nothing has crashed');

done_testing();
