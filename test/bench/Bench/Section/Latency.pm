# Times taken inside the server: handover, takeover, and the cost of a fence.
package Bench::Section::Latency;

use v5.36;

use Bench::Measure qw(median medians percentile ratio rounds);
use Bench::Options qw(option sized);
use Bench::Pgbench qw(call pgbench);
use Bench::Postgres qw(db empty_store);
use Bench::Report qw(at_most figure multiple);
use Carp qw(croak);

sub _handover ($advisory, $waiters)
{
	my $seconds = option('seconds') * sized(0.5, 0.2);
	db()->run('TRUNCATE holds');
	pgbench([ call("contend($advisory, '$seconds s')") ], $waiters + 1, transactions => 1);
	my $gap = db()->value(<<~'SQL') // croak 'the lock never changed hands';
		SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY microseconds(gap))
		FROM (SELECT granted - lag(released) OVER w AS gap, pid <> lag(pid) OVER w AS handed
			FROM holds WINDOW w AS (ORDER BY granted, released)) AS successions
		WHERE handed
		SQL
	return { gap => $gap };
}

sub _handovers ()
{
	my @counts = @{ sized([ 2, 4, 16, 64 ], [ 2, 4 ]) };
	my sub contenders ($waiters)
	{
		return "lease $waiters" => sub { _handover('false', $waiters) },
		  "advisory $waiters" => sub { _handover('true', $waiters) };
	}
	my $samples = rounds(map { contenders($_) } @counts);
	my @lines;
	for my $waiters (@counts)
	{
		my @both = @$samples{ "lease $waiters", "advisory $waiters" };
		my $ratio = ratio('gap', @both);
		my $growth = ratio('gap', $both[0], $samples->{"lease $counts[0]"});
		push @lines,
		  [
			$waiters,
			(map { figure(medians($_)->{gap}) } @both),
			multiple($ratio),
			at_most($ratio, 2, '×'),
			$waiters == $counts[0] ? () : (multiple($growth), at_most($growth, 1.5, '×'))
		  ];
	}
	return @lines;
}

sub _takeover ($title, $namespace)
{
	my @delays = map { db()->value('SELECT take_over($1, $2)', "key $_", $namespace) / 1000 }
	  1 .. option('rounds') * sized(40, 3);
	empty_store();
	my ($median, $slow) = map { percentile($_, \@delays) } 0.5, 0.95;
	return [ $title, figure($median), figure($slow), at_most($median, 5, ' ms') ];
}

sub _fence ($title, $writing)
{
	my $token = db()->value(q{SELECT tenure.acquire('fenced', 'owner', '1h')})
	  // croak 'the lease was not granted';
	my $count = option('seconds') * sized(200_000, 100);
	my sub contender ($argument)
	{
		return sub {
			db()->run('TRUNCATE fenced');
			return { cost => db()->value("CALL transact($count, $argument, $writing, NULL)") };
		};
	}
	my ($plain, $fenced) =
	  @{ rounds(plain => contender('NULL'), fenced => contender($token)) }{qw(plain fenced)};
	empty_store();
	my $added = median(map { $fenced->[$_]{cost} - $plain->[$_]{cost} } keys @$plain);
	return [
		$title, (map { figure(medians($_)->{cost}) } $plain, $fenced),
		figure($added), at_most($added, 2, ' µs')
	];
}

sub sections ($class)
{
	return (
		{
			name => 'handover',
			group => 'targets',
			header => [
				'Waiters', 'pg_tenure, µs',
				'Advisory lock, µs', 'Ratio',
				'Target', 'Against 2 waiters',
				'Target'
			],
			rows => [ waiters => \&_handovers ]
		},
		{
			name => 'takeover',
			group => 'targets',
			header => [ 'Namespace', 'Median, ms', 'p95, ms', 'Target' ],
			rows => [
				default => sub { _takeover('default', 'default') },
				memory => sub { _takeover('not durable', 'memory') }
			]
		},
		{
			name => 'fence',
			group => 'targets',
			header => [ 'Transaction', 'Plain, µs', 'Fenced, µs', 'Added, µs', 'Target' ],
			rows => [
				empty => sub { _fence('empty', 'false') },
				insert => sub { _fence('one insert, unlogged', 'true') }
			]
		});
}

1;
