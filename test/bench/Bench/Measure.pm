# Rounds, statistics, and running a load generator.
package Bench::Measure;

use v5.36;

use Bench::Options qw(option);
use Carp qw(croak);
use Exporter qw(import);
use IPC::Run ();
use List::Util qw(max pairkeys);
use Tenure::Test;

our @EXPORT_OK =
  qw(capture cores expect generate median medians percentile ratio repeat rounds timed);

# Takes pairs of a name and code that returns a hash of figures. Each round runs them all, starting
# one further along. Returns each name's hashes.
sub rounds (@contenders)
{
	my %code = @contenders;
	my @order = pairkeys @contenders;
	my %samples;
	for (1 .. option('rounds'))
	{
		push @{ $samples{$_} }, $code{$_}->() for @order;
		push @order, shift @order;
	}
	return \%samples;
}

sub repeat ($code)
{
	return medians(rounds(only => $code)->{only});
}

sub percentile ($fraction, $values)
{
	croak 'nothing was measured' unless @$values;
	return (sort { $a <=> $b } @$values)[ $fraction * $#$values + 0.5 ];
}

sub median (@values)
{
	my @sorted = sort { $a <=> $b } @values;
	return ($sorted[ $#sorted / 2 ] + $sorted[ @sorted / 2 ]) / 2;
}

sub medians ($samples)
{
	my %medians;
	for my $figure (keys %{ $samples->[0] })
	{
		$medians{$figure} = median(map { $_->{$figure} } @$samples);
	}
	return \%medians;
}

# Returns the median of the ratios within each round.
sub ratio ($figure, $over, $under)
{
	return median(map { $over->[$_]{$figure} / $under->[$_]{$figure} } keys @$over);
}

sub timed ($code)
{
	my $start = now();
	$code->();
	return now() - $start;
}

sub expect ($what, $got, $wanted)
{
	croak "$what: got $got, expected $wanted" if $got != $wanted;
	return;
}

sub capture (@command)
{
	my ($output, $errors);
	IPC::Run::run(\@command, \undef, \$output, \$errors)
	  or croak "$command[0] failed: " . substr "$errors$output", 0, 2000;
	return $output;
}

sub cores ()
{
	state $cores = 0 + capture('nproc');
	return $cores;
}

# Returns a load generator's output, and how much it used of its half of the machine.
sub generate (@command)
{
	my sub cpu () { my @times = times; return $times[2] + $times[3] }
	my ($before, $output) = cpu();
	my $seconds = timed(sub { $output = capture(@command) });
	return $output, (cpu() - $before) / $seconds / max(1, cores() / 2);
}

1;
