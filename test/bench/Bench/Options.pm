# The command line.
package Bench::Options;

use v5.36;

use Exporter qw(import);
use Getopt::Long qw(GetOptionsFromArray);
use List::Util qw(any);

our @EXPORT_OK = qw(option parse_options sized);

my $USAGE = <<'TEXT';
usage: run.pl [--list] [--smoke] [--seconds N] [--rounds N] [--clients N]... [--peer NAME]...
              [targets | wide | SECTION | SECTION/ROW]...
TEXT

my %options = (seconds => 1);

# Returns the names of what to run.
sub parse_options (@arguments)
{
	GetOptionsFromArray(\@arguments, \%options,
		qw(list smoke seconds=i rounds=i clients=i@ peer=s@))
	  or die $USAGE;
	$options{partial} = $options{clients} || $options{peer};
	$options{rounds} //= sized(3, 1);
	$options{clients} //= [ 1, 16 ];
	die $USAGE if any { $_ < 1 } @options{qw(seconds rounds)}, @{ $options{clients} };
	return @arguments ? @arguments : 'all';
}

sub option ($name)
{
	return $options{$name};
}

sub sized ($full, $smoke)
{
	return $options{smoke} ? $smoke : $full;
}

1;
