# How cost follows the number of clients, of entries and of keys in a batch; growth; churn.
package Bench::Section::Scaling;

use v5.36;

use Bench::Measure qw(expect medians percentile rounds timed);
use Bench::Options qw(option sized);
use Bench::Peer::Table;
use Bench::Peer::Tenure;
use Bench::Pgbench qw(any_key between call latencies own_key pgbench);
use Bench::Postgres qw($FIRST_KEY $OWNER db empty_store fill_leases server);
use Bench::Report qw(count figure multiple rate);
use List::Util qw(max min pairmap);
use Tenure::Test;
use Time::HiRes qw(sleep time);

my $DURABLE = Bench::Peer::Tenure->new('default');
my $KEYS = 10_000;

sub _client_counts ()
{
	return @{ sized([ 1, 4, 16, 64, 256 ], [ 1, 32 ]) };
}

sub _batch_sizes ()
{
	return @{ sized([ 1, 10, 1000, 100_000, 1_000_000 ], [ 1, 100 ]) };
}

# Each count of clients gets one sample, after `prepare`.
sub _clients ($title, $prepare, @script)
{
	my @rates;
	for my $clients (_client_counts())
	{
		$prepare->() if $prepare;
		push @rates, rate(pgbench(\@script, $clients));
		empty_store();
	}
	return [ $title, @rates ];
}

sub _clients_section ()
{
	my $fill = sub { fill_leases($KEYS, '60s', 'default') };
	my $padding = q{'} . 'x' x (1024 - length $FIRST_KEY) . q{'};
	my $fill_long = sub {
		db()->run(<<~"SQL");
			SELECT tenure.acquire_many(ARRAY(SELECT unnest(keys) || $padding), '$OWNER', '60s')
			FROM key_batches($FIRST_KEY, $KEYS) AS keys
			SQL
	};
	my @increment = call(q{tenure.key_incr(:key, 1, '1h')});
	#<<< One row of the table to an entry.
	my @rows = (
		select1 => [ '`SELECT 1`', undef, call(1) ],
		renew => [ 'renew, scattered keys', $fill, any_key($KEYS), $DURABLE->renew_script ],
		'renew-hot' => [ 'renew, one key', $fill, any_key(1), $DURABLE->renew_script ],
		'renew-long' => [ 'renew, keys of 1,024 bytes', $fill_long, any_key($KEYS),
			$DURABLE->renew_script(":key || $padding") ],
		cycle => [ 'acquire + release', undef, own_key(100), $DURABLE->cycle_script ],
		incr => [ '`key_incr`, scattered keys', undef, any_key($KEYS), @increment ],
		'incr-hot' => [ '`key_incr`, one key', undef, any_key(1), @increment ]);
	#>>>
	return _section('clients', [ 'Work, by clients', _client_counts() ], \&_clients, @rows);
}

sub _entries_at ($namespace, $count)
{
	# So that neither starting the server nor unmapping the last row's memory is timed.
	empty_store();
	db()->poll(q{SELECT mapped_bytes < pg_size_bytes('16MB') FROM tenure.stats});

	my $fill = timed(sub { fill_leases($count, '60s', $namespace) });
	my $bytes = db()->value('SELECT used_bytes FROM tenure.stats');
	my $renew =
	  pgbench([ any_key($count), Bench::Peer::Tenure->new($namespace)->renew_script ], 16);
	my $view =
	  timed(sub { expect('rows', db()->value('SELECT count(*) FROM tenure.leases'), $count) });
	my $empty = timed(\&empty_store);
	return count($count), figure($bytes / $count), rate($renew),
	  map { figure(1e9 * $_ / $count) } $fill, $view, $empty;
}

sub _entries ($title, $namespace)
{
	my @counts = @{ sized([ 1000, 100_000, 1_000_000, 10_000_000 ], [ 100, 2000 ]) };
	return map { [ $_ == $counts[0] ? $title : q{}, _entries_at($namespace, $_) ] } @counts;
}

# Takes pairs of a function and a query for time_batches, which run in that order on the same keys.
sub _batches ($namespace, @queries)
{
	my @lines = pairmap { [ "`$a`", $namespace eq 'default' ? 'yes' : 'no' ] } @queries;
	my @texts =
	  pairmap { 'SELECT ' . $b =~ s/CALL\((.*?)\)/tenure.$a($1, namespace => '$namespace')/r }
	@queries;
	for my $size (_batch_sizes())
	{
		my $calls = max(1, min(sized(1000, 2), int 100_000 / $size));
		for my $i (keys @texts)
		{
			my $sql = 'SELECT time_batches($1, $2, $3, $4)';
			push @{ $lines[$i] }, figure(db()->value($sql, $texts[$i], $FIRST_KEY, $size, $calls));
		}
		empty_store();
	}
	return @lines;
}

sub _batch_section ()
{
	my @leases = (
		acquire_many => q{cardinality(array_remove(CALL($1, 'owner', '60s'), NULL))},
		renew_many => q{cardinality(array_remove(CALL($1, 'owner', '60s'), false))},
		release_many => q{cardinality(array_remove(CALL($1, 'owner'), false))});
	my @keys = (
		key_set_many => q{CALL($1, $1, '1h')},
		key_get_many => q{cardinality(array_remove(CALL($1), NULL))});
	my @caches = (
		accept_add => q{CALL($1[1], $2)},
		accept_take_matching => q{cardinality(CALL($1[1], $2))});
	return _section(
		'batch-sizes', [ 'ns per key, by batch size', 'Durable', map { count($_) } _batch_sizes() ],
		\&_batches,
		leases => [ 'default', @leases ],
		'leases-memory' => [ 'memory', @leases ],
		keys => [ 'default', @keys ],
		'keys-memory' => [ 'memory', @keys ],
		caches => [ 'memory', @caches ]);
}

# Times paced renewals while one more client sends batches, whose keys are new or are held already.
sub _beside_batches ($growing)
{
	my $seconds = option('seconds') + sized(1, 0);
	fill_leases($KEYS, '60s', 'default');
	my $callers =
	  spawn(sub { latencies([ any_key($KEYS), $DURABLE->renew_script ], 16, $seconds, 10_000) });
	sleep $seconds / 4;
	my ($start, $next) = (time, $FIRST_KEY + $KEYS);
	while (time < $start + 0.7 * $seconds)
	{
		my $granted = db()->value(q{SELECT fill_leases($1, $2, 'loader', '60s', 'memory')},
			$growing ? $next : $FIRST_KEY, $KEYS);
		expect('leases granted', $granted, $growing || $next == $FIRST_KEY + $KEYS ? $KEYS : 0);
		$next += $KEYS;
	}
	my $latencies = between($callers->result, $start, $start + 0.7 * $seconds);
	my $entries = db()->value('SELECT entries FROM tenure.stats');
	empty_store();
	return { entries => $entries, map { $_ => percentile($_, $latencies) } 0.5, 0.999, 1 };
}

sub _growth ()
{
	my $samples =
	  rounds(steady => sub { _beside_batches(0) }, growing => sub { _beside_batches(1) });
	my sub line ($name)
	{
		return [ $name,
			map { figure($_) } @{ medians($samples->{$name}) }{qw(entries 0.5 0.999 1)} ];
	}
	return map { line($_) } qw(steady growing);
}

sub _churn ($title, $peer, $table)
{
	my @script = (own_key(100), $peer->cycle_script);
	my sub megabytes () { return db()->value('SELECT pg_total_relation_size($1) / 1e6', $table) }
	my $before = pgbench(\@script, 16);
	db()->run("VACUUM FULL $table");
	my $size = megabytes();

	my $reader = server()->session;
	$reader->run('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
	my $churn = pgbench(\@script, 16, sized({ seconds => 9 * option('seconds') }, {})->%*);
	my $after = pgbench(\@script, 16);
	my $bytes = 1e6 * (megabytes() - $size) / ($churn->{done} + $after->{done});
	$reader->disconnect;
	db()->run('TRUNCATE logged_leases');
	empty_store();
	return [
		$title, rate($before), rate($after), multiple($after->{rate} / $before->{rate}),
		figure($bytes)
	];
}

# Takes rows as pairs of a name and the arguments for the code.
sub _section ($name, $header, $code, @rows)
{
	my sub row (@arguments)
	{
		return sub { $code->(@arguments) };
	}
	return {
		name => $name,
		group => 'wide',
		header => $header,
		rows => [ pairmap { $a => row(@$b) } @rows ]
	};
}

sub sections ($class)
{
	return _clients_section(),
	  _section(
		'entries',
		[
			'Namespace', 'Leases', 'Bytes each', 'Renewals/s',
			'Grant, ns each',
			'View, ns each',
			'Reset and reclaim, ns each'
		],
		\&_entries,
		default => [ 'default', 'default' ],
		memory => [ 'not durable', 'memory' ]),
	  _batch_section(),
	  _section('growth',
		[ 'Store', 'Entries at the end', 'Median, ms', 'p99.9, ms', 'Longest, ms' ],
		\&_growth, index => []),
	  _section(
		'churn',
		[ 'Store', 'Pairs/s before', 'Pairs/s at the end', 'Ratio', 'Disk bytes per pair' ],
		\&_churn,
		tenure => [ 'pg_tenure', $DURABLE, 'tenure.journal' ],
		table => [ 'logged table', Bench::Peer::Table->new('logged'), 'logged_leases' ]);
}

1;
