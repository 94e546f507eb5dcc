# Throughput beside the peers: leases, keys, large values and batches.
package Bench::Section::Comparison;

use v5.36;

use Bench::Chart qw(throughput_chart);
use Bench::Measure qw(medians ratio rounds);
use Bench::Options qw(option sized);
use Bench::Peer::Builtin;
use Bench::Peer::Etcd;
use Bench::Peer::Table;
use Bench::Peer::Tenure;
use Bench::Peer::Valkey;
use Bench::Report qw(at_least multiple rate);
use Carp qw(croak);
use List::Util qw(any pairkeys pairmap);

my $TARGET_CLIENTS = 16;

my %PEERS = (
	default => [ 'pg_tenure', Bench::Peer::Tenure->new('default') ],
	memory => [ 'pg_tenure', Bench::Peer::Tenure->new('memory') ],
	select1 => [ '`SELECT 1`', Bench::Peer::Builtin->new ],
	advisory => [ 'advisory lock', Bench::Peer::Builtin->new ],
	logged => [ 'logged table', Bench::Peer::Table->new('logged') ],
	lazy => [ 'logged table, lazy release', Bench::Peer::Table->new('logged', lazy_release => 1) ],
	unlogged => [ 'unlogged table', Bench::Peer::Table->new('unlogged') ],
	valkey => [ 'Valkey', Bench::Peer::Valkey->new ],
	multi => [ 'Valkey, one command', Bench::Peer::Valkey->new(multi => 1) ],
	fsync => [ 'Valkey with fsync', Bench::Peer::Valkey->new(fsync => 1) ],
	etcd => [ 'etcd, JSON gateway', Bench::Peer::Etcd->new ]);

# The bars of each comparison, by title.
my %bars;

sub _is_wanted ($peer)
{
	my $name = $PEERS{$peer}[0] eq 'pg_tenure' ? 'tenure' : $peer;
	return !option('peer') || any { $_ eq $name } @{ option('peer') };
}

sub _sample ($work, @peers)
{
	my $method = $work->{method};
	my sub contender ($peer)
	{
		return $peer => sub { $PEERS{$peer}[1]->$method($work) };
	}
	return rounds(map { contender($_) } @peers);
}

# Takes a title, the work, pg_tenure's namespace, and pairs of a peer and the target against it.
sub _compare ($title, $work, $ours, @targets)
{
	my %target = @targets;
	my @peers = grep { _is_wanted($_) } $ours, pairkeys @targets or return;
	my %line = map { $_ => [ $_ eq $peers[0] ? $title : q{}, $PEERS{$_}[0] ] } @peers;
	for my $clients (@{ $work->{clients} })
	{
		my $samples = _sample({ %$work, clients => $clients }, @peers);
		for my $peer (@peers)
		{
			my $ratio =
			  $peer ne $ours && $samples->{$ours} && ratio('rate', @$samples{ $ours, $peer });
			my $mark = $ratio && $ratio < 1 ? q{*} : q{};
			push @{ $line{$peer} }, rate(medians($samples->{$peer})),
			  $ratio ? $mark . multiple($ratio) . $mark : q{};
			$line{$peer}[-1] .= ' (' . at_least($ratio, $target{$peer}, '×') . ')'
			  if $ratio && $target{$peer} && $clients == $TARGET_CLIENTS;
		}
		$bars{$title} = [ map { [ $PEERS{$_}[0], medians($samples->{$_})->{rate} ] } @peers ];
	}
	return @line{@peers};
}

# Takes rows as pairs of a name and [title, work, namespace, peers and targets].
sub _section ($name, $group, $clients, $unit, @rows)
{
	my sub row ($title, $work, @peers)
	{
		return sub { _compare($title, { clients => $clients, %$work }, @peers) };
	}
	my @columns =
	  map { ("$unit/s, $_ client" . ($_ > 1 ? 's' : q{}), 'pg_tenure ÷ peer') } @$clients;
	return {
		name => $name,
		group => $group,
		header => [ 'Work', 'Peer', @columns ],
		rows => [ pairmap { $a => row(@$b) } @rows ]
	};
}

#<<< One row of a table to an entry.
sub _leases ()
{
	my %work = (keys => sized(10_000, 1000));
	my @rows = (
		renew => [ 'renew', { %work, method => 'renew' }, 'default',
			select1 => 0.75, logged => 3.5, unlogged => 0, fsync => 2, valkey => 0, etcd => 0 ],
		cycle => [ 'acquire + release', { %work, method => 'cycle' }, 'default',
			logged => 2, lazy => 0, fsync => 0, etcd => 0 ],
		'cycle-memory' => [ 'acquire + release, not durable', { %work, method => 'cycle' }, 'memory',
			advisory => 0, logged => 3, unlogged => 1.5, valkey => 0 ]);
	my $section = _section('leases', 'targets', option('clients'), 'Calls or pairs', @rows);
	$section->{chart} = sub {
		throughput_chart(
			pairmap { ("$b->[0]: per second at $TARGET_CLIENTS clients" => $bars{ $b->[0] }) } @rows);
	};
	return $section;
}

sub _keys ()
{
	my %work = (keys => sized(10_000, 100), bytes => 16);
	return _section('keys', 'targets', option('clients'), 'Calls',
		get => [ '`key_get`', { %work, method => 'get' }, 'default',
			select1 => 0.8, unlogged => 0, valkey => 0 ],
		set => [ '`key_set`', { %work, method => 'put' }, 'default', logged => 1, fsync => 0 ],
		'set-memory' => [ '`key_set`, not durable', { %work, method => 'put' }, 'memory',
			unlogged => 1.5, valkey => 0 ],
		'incr-memory' => [ '`key_incr`, not durable', { %work, method => 'increment' }, 'memory',
			unlogged => 1.5, valkey => 0 ]);
}

sub _value_rows ($kilobytes, $keys)
{
	my %work = (keys => sized($keys, 100), bytes => 1000 * $kilobytes);
	return (
		"get-${kilobytes}k" => [ "`key_get`, $kilobytes kB", { %work, method => 'get' }, 'default',
			unlogged => 0, valkey => 0 ],
		"set-${kilobytes}k" => [ "`key_set`, $kilobytes kB", { %work, method => 'put' }, 'default',
			logged => 0, fsync => 0 ],
		"set-memory-${kilobytes}k" => [ "`key_set`, $kilobytes kB, not durable",
			{ %work, method => 'put' }, 'memory', unlogged => 0, valkey => 0 ]);
}

sub _batches ()
{
	my %work = (keys => sized(100_000, 2000), bytes => 16);
	return _section('batches', 'targets', option('clients'), 'Keys',
		renew => [ '`renew_many`', { %work, method => 'renew_many' }, 'default', valkey => 3 ],
		acquire => [ '`acquire_many`', { %work, method => 'acquire_many' }, 'default', fsync => 2 ],
		get => [ '`key_get_many`, not durable', { %work, method => 'get_many' }, 'memory',
			valkey => 2, multi => 0 ],
		set => [ '`key_set_many`, not durable', { %work, method => 'put_many' }, 'memory',
			valkey => 2, multi => 0 ]);
}
#>>>

sub sections ($class)
{
	for my $name (@{ option('peer') // [] })
	{
		croak "no peer is called $name" unless $name eq 'tenure' || $PEERS{$name};
	}
	my @values = (_value_rows(1, 10_000), _value_rows(100, 200));
	return _leases(), _keys(), _batches(),
	  _section('values', 'wide', [ option('clients')->[-1] ], 'Calls', @values);
}

1;
