# Load on PostgreSQL, from pgbench. A call that fails stops the run.
package Bench::Pgbench;

use v5.36;

use Bench::Measure qw(cores generate);
use Bench::Options qw(option sized);
use Bench::Postgres qw($FIRST_KEY $OWNER server);
use Carp qw(croak);
use Exporter qw(import);
use File::Temp ();
use List::Util qw(min);
use PostgreSQL::Test::Utils qw(append_to_file slurp_file);

our @EXPORT_OK = qw(any_key between call call_where latencies own_key pgbench query);

# Lines of a script that set :key to any of the first so many, or to one that no other client uses.
sub any_key ($count)
{
	return "\\set key $FIRST_KEY + random(0, $count - 1)";
}

sub own_key ($count)
{
	return "\\set key $FIRST_KEY + random(0, $count - 1) * :clients + :client_id";
}

# A query that must return one row.
sub query ($sql)
{
	return "$sql \\gset";
}

# A call that must return true or a number other than 0, which the client checks.
sub call ($expression)
{
	return query("SELECT $expression AS r"), '\set ok 1 / CASE WHEN :r THEN 1 ELSE 0 END';
}

# A call whose result, r, must meet a condition that only the server can check.
sub call_where ($expression, $condition)
{
	return query("SELECT r FROM (SELECT $expression AS r OFFSET 0) AS call WHERE $condition");
}

# Runs a script, in which :key, :owner and :value are text under either protocol.
# Takes `variables`, `protocol`, `port`, `flags`, and `seconds` or `transactions` for each client.
sub pgbench ($script, $clients, %with)
{
	my $protocol = $with{protocol} // 'prepared';
	my %variables = (owner => $OWNER, clients => $clients, %{ $with{variables} // {} });
	my $text = join "\n", @$script, q{};
	$text =~ s/^[^\\].*/${^MATCH} =~ s{(?<!:):(key|owner|value)\b}{':$1'}gr/gemp
	  if $protocol eq 'simple';
	my $file = File::Temp->new;
	append_to_file("$file", $text);

	my $transactions = $with{transactions} // ($with{seconds} ? undef : sized(undef, 3));
	my ($output, $generator) = generate(
		qw(pgbench --no-vacuum --host=127.0.0.1),
		'--port=' . ($with{port} // server()->port),
		"--file=$file",
		"--protocol=$protocol",
		"--client=$clients",
		'--jobs=' . min($clients, cores()),
		$transactions
		? "--transactions=$transactions"
		: '--time=' . ($with{seconds} // option('seconds')),
		(map { "--define=$_=$variables{$_}" } keys %variables),
		@{ $with{flags} // [] },
		'dbname=postgres application_name=pgbench');
	my ($done, $rate) = $output =~ /actually processed: (\d+).*^tps = ([\d.]+)/ms
	  or croak "pgbench printed:\n$output";
	return { rate => $rate, done => $done, generator => $generator };
}

# Runs a script flat out, or at a pace in calls a second. Returns, for each call, the Unix time
# at which it ended and its latency in milliseconds, counted from when it was due.
sub latencies ($script, $clients, $seconds, $pace)
{
	my $directory = File::Temp->newdir;
	my @flags = ('--log', "--log-prefix=$directory/log", $pace ? "--rate=$pace" : ());
	pgbench($script, $clients, seconds => $seconds, flags => \@flags);
	my @calls;
	for my $line (map { split /\n/, slurp_file($_) } glob "$directory/log*")
	{
		my ($latency, $epoch, $microseconds) = (split q{ }, $line)[ 2, 4, 5 ];
		push @calls, [ $epoch + $microseconds / 1e6, $latency / 1000 ];
	}
	return \@calls;
}

# Returns the latencies of the calls that ended between two times.
sub between ($calls, $from, $to)
{
	return [ map { $_->[1] } grep { $_->[0] >= $from && $_->[0] < $to } @$calls ];
}

1;
