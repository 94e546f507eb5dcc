# Figures as text, Markdown tables, and their place in the benchmark page.
package Bench::Report;

use v5.36;

use Bench::Options qw(option);
use Carp qw(croak);
use Exporter qw(import);
use File::Basename qw(dirname);
use File::Path qw(make_path);
use List::Util qw(max pairs);
use POSIX qw(floor log10);
use PostgreSQL::Test::Utils qw(append_to_file slurp_file);

our @EXPORT_OK = qw(at_least at_most count figure multiple output_file publish rate table);

my $PAGE = 'docs/benchmarks.md';

# A generator that uses more than this of its half of the machine is the limit.
my $BUSY_GENERATOR = 0.85;

sub count ($number)
{
	return sprintf('%.0f', $number) =~ s/\d\K(?=(?:\d{3})+$)/,/gr;
}

# Rounds to three significant digits.
sub figure ($number)
{
	my $rounded = sprintf '%.3g', $number;
	return count($rounded) if $rounded >= 100 || $rounded == 0;
	return sprintf '%.*f', 2 - floor(log10(abs $rounded)), $rounded;
}

sub multiple ($ratio)
{
	return figure($ratio) . '×';
}

sub rate ($sample)
{
	return figure($sample->{rate}) . ($sample->{generator} > $BUSY_GENERATOR ? ' †' : q{});
}

sub at_least ($value, $target, $unit)
{
	return "≥ $target$unit: " . _verdict($value >= $target);
}

sub at_most ($value, $target, $unit)
{
	return "≤ $target$unit: " . _verdict($value <= $target);
}

sub _verdict ($met)
{
	return $met ? 'met' : '**missed**';
}

sub table ($header, @lines)
{
	my @rows = ($header, [ ('---') x @$header ], @lines);
	my @text = (q{|}) x @rows;
	for my $column (keys @$header)
	{
		my @cells = map { $_->[$column] // q{} } @rows;
		utf8::decode($_) for @cells;
		my $width = max map { length } @cells;
		$text[$_] .= sprintf ' %-*s |', $width, $cells[$_] for keys @rows;
	}
	utf8::encode(my $table = join "\n", @text, q{});
	return $table;
}

# Returns where to write the new version of a file of the checkout. A smoke run's is thrown away.
sub output_file ($path)
{
	state $root = option('smoke') ? PostgreSQL::Test::Utils::tempdir() : $ENV{TENURE_RESULTS};
	make_path(dirname("$root/$path"));
	return "$root/$path";
}

# Takes pairs of a marker's name and the text to put between its two comments.
sub publish (@blocks)
{
	state $page = slurp_file($PAGE);
	for my $block (pairs @blocks)
	{
		my ($name, $text) = @$block;
		$page =~ s{<!-- $name -->\n\K.*?(?=<!-- /$name -->)}{\n$text\n}s
		  or croak "$PAGE has no markers for $name";
	}
	unlink output_file($PAGE);
	append_to_file(output_file($PAGE), $page);
	return;
}

1;
