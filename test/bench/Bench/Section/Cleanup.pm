# Cleanup: a mass expiry under load, and a flush with nothing due.
package Bench::Section::Cleanup;

use v5.36;

use Bench::Chart qw(latency_chart);
use Bench::Measure qw(expect medians percentile ratio repeat rounds timed);
use Bench::Options qw(option sized);
use Bench::Peer::Nginx qw(dictionary_flush);
use Bench::Peer::Tenure;
use Bench::Pgbench qw(between latencies);
use Bench::Postgres qw($FIRST_KEY $OWNER db empty_store fill_leases);
use Bench::Report qw(at_most count figure multiple);
use List::Util qw(max);
use POSIX qw(floor);
use Tenure::Test;
use Time::HiRes qw(sleep time);

my $POINTS_PER_SECOND = 20;

# Pairs of a title and its last run, for the chart.
my @runs;

sub _live ()
{
	return sized(1_500_000, 2000);
}

# Grants twice as many leases as stay, and returns how long that took.
sub _fill ()
{
	return timed(sub { fill_leases(2 * _live(), '60s', 'default') });
}

# Gives the odd leases one deadline, which is returned. That is quicker than granting them all.
sub _doom_half ($filling)
{
	my $deadline = time + $filling + 1.5;
	my $doomed = db()->value(<<~'SQL', $FIRST_KEY + 1, _live(), $OWNER, $deadline);
		SELECT sum(cardinality(array_remove(
			tenure.renew_many(keys, $3, to_timestamp($4) - clock_timestamp()), false)))
		FROM key_batches($1, $2, 2) AS keys
		SQL
	expect('leases given the deadline', $doomed, _live());
	db()->run('SELECT tenure.reset_stats()');
	return $deadline;
}

sub _await_cleanup ($deadline)
{
	db()->poll('SELECT entries = $1 FROM tenure.stats', _live());
	return reclaimed => time - $deadline,
	  hold => db()->value('SELECT longest_flush_hold_us FROM tenure.stats') / 1000;
}

sub _points ($calls, $deadline)
{
	my %buckets;
	push @{ $buckets{ floor(($_->[0] - $deadline) * $POINTS_PER_SECOND) } }, $_->[1] for @$calls;
	my sub point ($bucket)
	{
		return [
			($bucket + 0.5) / $POINTS_PER_SECOND,
			map { percentile($_, $buckets{$bucket}) } 0.5,
			0.99, 1
		];
	}
	return [ map { point($_) } sort { $a <=> $b } keys %buckets ];
}

sub _renewals ($seconds, $pace)
{
	my @script = (
		"\\set key $FIRST_KEY + 2 * random(0, " . _live() . ' - 1)',
		Bench::Peer::Tenure->new('default')->renew_script);
	return latencies(\@script, 16, $seconds, $pace);
}

# Returns the figures of one expiry, and its points for the chart. The start of each run is left
# out of the figures, because new backends are still mapping the store.
sub _expire ($pace)
{
	my $filling = _fill();
	my $start = time;
	my $quiet = between(_renewals(option('seconds') + sized(1, 0), $pace), $start + 0.5, time);

	my $deadline = _doom_half($filling);
	sleep max(0, $deadline - 1 - time);
	my $callers = spawn(sub { _renewals(option('seconds') + sized(3, 1), $pace) });
	my %figures = _await_cleanup($deadline);
	my $calls = $callers->result;
	empty_store();

	my $busy = between($calls, $deadline, $deadline + $figures{reclaimed});
	@figures{qw(quiet busy)} = map { percentile(0.999, $_) } $quiet, $busy;
	return { %figures, ratio => $figures{busy} / $figures{quiet} }, _points($calls, $deadline);
}

sub _cleanup_cells ($run)
{
	return figure($run->{hold}), at_most($run->{hold}, 1, ' ms'), figure($run->{reclaimed});
}

sub _expiry ($title, $pace)
{
	my %chart;
	my $run = repeat(
		sub {
			my ($figures, $points) = _expire($pace);
			%chart = (reclaimed => $figures->{reclaimed}, points => $points);
			return $figures;
		});
	push @runs, $title => \%chart;
	return [
		$title, _cleanup_cells($run),
		(map { figure($_) } @$run{qw(quiet busy)}), multiple($run->{ratio}),
		at_most($run->{ratio}, 1.5, '×')
	];
}

sub _expiry_alone ()
{
	my $run = repeat(
		sub {
			my %figures = _await_cleanup(_doom_half(_fill()));
			empty_store();
			return \%figures;
		});
	return [ 'pg_tenure, no callers', _cleanup_cells($run) ];
}

sub _dictionary_expiry ()
{
	my $run = repeat(sub { +{ hold => dictionary_flush(_live(), _live()) / 1000 } });
	return [ 'nginx shared dictionary, no callers', figure($run->{hold}) ];
}

sub _idle_flush ($live)
{
	my $calls = sized(2000, 10);
	fill_leases($live, '1h', 'memory');
	db()->run('SELECT tenure.reset_stats()');
	my $seconds = timed(
		sub {
			my $sql = 'SELECT sum(tenure.flush_expired()) FROM generate_series(1, $1)';
			expect('entries flushed', db()->value($sql, $calls), 0);
		});
	my $visited = db()->value('SELECT visited FROM tenure.stats');
	empty_store();
	return {
		cost => 1e6 * $seconds / $calls,
		visited => $visited,
		dictionary => dictionary_flush($live, 0)
	};
}

sub _idle ()
{
	my @sizes = (1000, sized(100_000, 1500), _live());
	my sub contender ($live)
	{
		return $live => sub { _idle_flush($live) };
	}
	my $samples = rounds(map { contender($_) } @sizes);
	my @lines;
	for my $live (@sizes)
	{
		my $growth = ratio('cost', @$samples{ $live, $sizes[0] });
		push @lines,
		  [
			count($live),
			(map { figure($_) } @{ medians($samples->{$live}) }{qw(dictionary cost visited)}),
			$live == $sizes[0] ? () : (multiple($growth), at_most($growth, 1.5, '×'))
		  ];
	}
	return @lines;
}

sub sections ($class)
{
	return (
		{
			name => 'expiry',
			group => 'targets',
			header => [
				'Store and callers',
				'Longest hold, ms',
				'Target',
				'Reclaimed after, s',
				'p99.9 with no expiry, ms',
				'p99.9 during, ms',
				'Ratio',
				'Target'
			],
			rows => [
				'flat-out' => sub { _expiry('pg_tenure, callers flat out', 0) },
				paced => sub { _expiry('pg_tenure, 10,000 calls a second', 10_000) },
				alone => \&_expiry_alone,
				nginx => \&_dictionary_expiry
			],
			chart => sub { latency_chart(@runs) }
		},
		{
			name => 'idle',
			group => 'targets',
			header => [
				'Live entries',
				'nginx, µs',
				'pg_tenure, µs',
				'Entries visited',
				'Against 1,000 entries',
				'Target'
			],
			rows => [ sizes => \&_idle ]
		});
}

1;
