#!/usr/bin/perl
# Runs the benchmark and rewrites its tables in docs/benchmarks.md, which gives the method.
use v5.36;

use FindBin;
use lib $FindBin::Bin;

use Bench::Machine qw(machine_table);
use Bench::Options qw(option parse_options);
use Bench::Report qw(publish table);
use Bench::Section::Cleanup;
use Bench::Section::Comparison;
use Bench::Section::Footprint;
use Bench::Section::Functions;
use Bench::Section::Latency;
use Bench::Section::Scaling;
use List::Util qw(any pairs);
use POSIX qw(strftime);
use Tenure::Test;

# A section has a name, a group, a header, and rows: pairs of a name and code that returns lines.
# Its `chart`, if it has one, is drawn once all its rows have run.
sub sections ()
{
	return
	  map { "Bench::Section::$_"->sections }
	  qw(Comparison Latency Footprint Cleanup Functions Scaling);
}

sub selects ($name, $section, $row)
{
	return any { $name eq $_ } 'all', @$section{qw(group name)}, "$section->{name}/$row";
}

sub selected_rows ($section, @names)
{
	return grep {
		my $row = $_->key;
		any { selects($_, $section, $row) } @names
	} pairs @{ $section->{rows} };
}

sub run_section ($section, @rows)
{
	my $start = now();
	my @lines;
	for my $row (@rows)
	{
		report("$section->{name}/" . $row->key);
		push @lines, $row->value->();
	}
	my $table = table($section->{header}, @lines);
	report(q{}, $table, sprintf "(%.0f s)\n", now() - $start);
	return if option('partial') || @rows < @{ $section->{rows} } / 2;

	my $caption = sprintf 'Measured on %s with `--seconds %d --rounds %d`.',
	  strftime('%F', gmtime), option('seconds'), option('rounds');
	$caption .= "\n\n" . $section->{chart}->() if $section->{chart};
	publish($section->{name} => "$table\n$caption\n", machine => machine_table());
	return;
}

my @names = parse_options(@ARGV);
my @sections = sections();
for my $name (@names)
{
	die "no section or row is called $name; see --list\n"
	  unless any { scalar selected_rows($_, $name) } @sections;
}
for my $section (@sections)
{
	my @rows = selected_rows($section, @names) or next;
	if (option('list'))
	{
		report("$section->{name} ($section->{group}): " . join q{ }, map { $_->key } @rows);
		next;
	}
	run_section($section, @rows);
}
