#!/usr/bin/perl
# Usage: make torture ARGS='[--seed N] [--faults N] [--calls N] [--promote-every N] [--plant NAME]'
#
# See docs/verification.md.
use v5.36;

use FindBin;
use lib "$FindBin::RealBin/lib";

use Getopt::Long qw(GetOptions);
use Tenure::Test;
use Test::More;
use Torture::Calls qw(all_ops);
use Torture::Plant qw(plant plant_names);
use Torture::Rules qw(SKEW);
use Torture::Run qw(assert_sound torture @EVIDENCE @PROMISES);

my $SEEDS_PER_PLANT = 4;

sub print_table ($title, %numbers)
{
	report("# $title", map { sprintf '# %10d  %s', $numbers{$_}, $_ } sort keys %numbers);
	return;
}

sub summarize ($findings, $faults)
{
	my (%kinds, %steps);
	$kinds{ $_->{kind} }++ for @$faults;
	$steps{ ($_ > 0 ? 'forward' : 'back')
		  . (abs > SKEW ? ', beyond' : ', within')
		  . ' the skew' }++
	  for grep { $_ } map { $_->{step} // $_->{running_step} } @$faults;
	print_table(@$faults . ' faults', %kinds);
	print_table('Steps of the wall clock', %steps);
	print_table('Answered calls', map { $_ => $findings->evidence("calls of $_") } all_ops());
	print_table('In all', map { $_ => $findings->evidence($_) } @EVIDENCE,
		'errors 53400', qw(calls statements));
	return;
}

# Whether a planted fault does harm depends on timing, so it gets a few seeds.
sub run_planted ($name, %options)
{
	my $check = plant($name);
	for my $seed ($options{seed} .. $options{seed} + $SEEDS_PER_PLANT - 1)
	{
		my ($findings) = torture(%options, seed => $seed, name => "${name}_$seed" =~ tr/-/_/r);
		print_table("Violations with $name, seed $seed",
			map { $_ => $findings->violations($_) } @PROMISES);
		return pass("$name is caught as $check") if $findings->violations($check);
	}
	return fail("$name is caught as $check");
}

my %options = (seed => 1, calls => 0, promote_every => 40);
GetOptions(\%options, qw(seed=i faults=i calls=i promote_every|promote-every=i plant=s))
  or BAIL_OUT('see the top of test/torture/run.pl for the options');

$options{faults} //= $options{plant} ? 30 : 100;

my $started = now();
if (my $plant = $options{plant})
{
	run_planted($_, %options) for $plant eq 'all' ? plant_names() : $plant;
}
else
{
	my ($findings, $faults) = torture(%options, name => 'server');
	summarize($findings, $faults);
	assert_sound($findings);
}
report(sprintf '# Seed %d, %d s', $options{seed}, now() - $started);
done_testing();
