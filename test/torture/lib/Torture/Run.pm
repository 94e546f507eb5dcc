# One torture run: starts the cluster and the clients, lets the nemesis loose, and checks.
package Torture::Run;

use v5.36;

use Exporter qw(import);
use List::Util qw(all sum0);
use Tenure::Test;
use Test::More;
use Torture::Board;
use Torture::Calls qw(all_ops);
use Torture::Check qw(check);
use Torture::Client::Banker;
use Torture::Client::Leader;
use Torture::Client::Leaser;
use Torture::Client::Operator;
use Torture::Client::Writer;
use Torture::Cluster;
use Torture::Nemesis;
use Torture::Rules qw(DURABLE LONGEST_TTL VOLATILE);

our @EXPORT_OK = qw(torture assert_sound @PROMISES @EVIDENCE);

our @PROMISES = qw(exclusion tokens durability fencing errors);
our @EVIDENCE = (
	(map { "grants in $_" } DURABLE, VOLATILE),
	'refused grants',
	'grants beside another shared holder',
	'leases renewed across a restart',
	'fenced writes committed',
	'fenced writes refused',
	'errors 08006',
	'errors 57014');

my @HOT = map { "hot$_" } 1 .. 12;
my @SEATS = map { "seat$_" } 1 .. 128;
my @ACCOUNTS = qw(account1);

# So many statements of each client before the first fault and after the last.
my $CALM_STATEMENTS = 100;

# Each client's kind and options.
sub _cast ()
{
	my @cast = [ Operator => namespace => DURABLE, rest => 0.02, pool => [ @HOT, @ACCOUNTS ] ];
	for my $namespace (DURABLE, VOLATILE)
	{
		my $long = $namespace eq DURABLE ? LONGEST_TTL : 0.4;
		my @ttls = (0.01, 0.05, 0.05, 0.2, 0.2, 0.2, $long);
		my @leader = (rest => 0.008, pool => \@SEATS, sizes => [60], ttls => [$long]);
		push @cast,
		  map { [ @$_, namespace => $namespace ] } [ Leader => @leader ],
		  [ Leader => @leader, steady => 1 ],
		  ([ Leaser => rest => 0.004, pool => \@HOT, sizes => [ 1, 1, 3 ], ttls => \@ttls ]) x 3,
		  [ Leaser => rest => 0.02, pool => \@SEATS, sizes => [32], ttls => [ 0.01, 0.05 ] ],
		  ([ Banker => rest => 0.01, pool => \@ACCOUNTS, ttls => [ 0.03, 0.1 ] ]) x 3,
		  ([ Writer => rest => 0.006 ]) x 2;
	}
	return @cast;
}

sub _start_clients ($board, $seed)
{
	my (@clients, %histories);
	for my $role (_cast())
	{
		my ($kind, %options) = @$role;
		my $number = @clients + 1;
		my $client = "Torture::Client::$kind"->new(%options, name => "c$number", board => $board);
		my $history = $board->path("history$number");
		push @{ $histories{$_} }, $history
		  for $kind eq 'Operator' ? (DURABLE, VOLATILE) : $options{namespace};
		push @clients, spawn(sub { srand $seed * 1000 + $number; $client->run($history) });
	}
	return (\@clients, \%histories);
}

# Each client's count of statements (0) or calls (1).
sub _progress ($board, $clients, $column)
{
	$_->running or $_->result for @$clients;
	return map { (split q{ }, $board->fetch("c$_"))[$column] // 0 } 1 .. @$clients;
}

sub _calm ($cluster, $board, $clients)
{
	$cluster->session->poll('SELECT paused_namespaces = 0 FROM tenure.stats');
	my @before = _progress($board, $clients, 0);
	return poll_until(
		'every client to make progress',
		sub {
			my @now = _progress($board, $clients, 0);
			return all { $now[$_] >= $before[$_] + $CALM_STATEMENTS } keys @now;
		});
}

# Options: name, seed, promote_every, and the least numbers of faults and calls.
# Returns the findings and the faults.
sub torture (%options)
{
	my $board = Torture::Board->new;
	local %ENV = (%ENV, Torture::Cluster::environment($board));
	my $cluster = Torture::Cluster->new($options{name}, $board);
	my ($clients, $histories) = _start_clients($board, $options{seed});
	my $nemesis = Torture::Nemesis->new(%options, cluster => $cluster, clients => $clients);

	_calm($cluster, $board, $clients);
	$nemesis->strike
	  while sum0(_progress($board, $clients, 1)) < $options{calls}
	  || @{ $nemesis->faults } < $options{faults};
	_calm($cluster, $board, $clients);
	$board->post('primary', q{});
	$_->result for @$clients;

	my $ledger = $cluster->session->rows('SELECT * FROM ledger');
	$_->stop('immediate') for grep { defined } $cluster->primary, $cluster->standby;
	my %run = (histories => $histories, faults => $nemesis->faults, ledger => $ledger);
	return (check(%run, logs => [ $cluster->logs ]), $nemesis->faults);
}

sub assert_sound ($findings)
{
	for my $promise (@PROMISES)
	{
		is($findings->violations($promise), 0, "no violation: $promise")
		  or diag(join "\n", $findings->examples($promise));
	}
	cmp_ok($findings->evidence($_), '>', 0, "the run had $_") for @EVIDENCE;
	is(join(q{ }, grep { !$findings->evidence("calls of $_") } all_ops()),
		q{}, 'every kind of call was answered');
	return;
}

1;
