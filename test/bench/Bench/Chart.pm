# The charts, drawn by gnuplot.
package Bench::Chart;

use v5.36;

use Bench::Report qw(figure output_file);
use Carp qw(croak);
use Exporter qw(import);
use IPC::Run ();
use List::Util qw(max pairs);

our @EXPORT_OK = qw(latency_chart throughput_chart);

my ($OURS, $THEIRS) = qw(0x1f6fb2 0xa9b1ba);

# Returns the Markdown that shows the chart.
sub _draw ($name, $description, $height, $commands)
{
	my $file = output_file("docs/charts/$name.png");
	my $script = <<~"GNUPLOT" . $commands;
		set terminal pngcairo size 900,$height font 'sans,11' noenhanced
		set output '$file'
		set border 3 linecolor '#666666'
		set tics nomirror
		GNUPLOT
	IPC::Run::run(['gnuplot'], \$script) or croak "gnuplot could not draw $name";
	return "![$description](charts/$name.png)";
}

sub _data ($name, @rows)
{
	return join "\n", "\$$name << END", (map { join q{ }, @$_ } @rows), "END\n";
}

# Takes pairs of a title and its bars, each a label and a rate. The first bar is pg_tenure's.
sub throughput_chart (@panels)
{
	my $commands = sprintf "set multiplot layout %d,1\nset lmargin 28\nunset xtics\nunset key\n",
	  @panels / 2;
	for my $panel (pairs @panels)
	{
		my ($title, $bars) = @$panel;
		my @rows = map { [ qq{"$_->[0]"}, $_->[1], q{"} . figure($_->[1]) . q{"} ] }
		  sort { $b->[1] <=> $a->[1] } @$bars;
		push @$_, $_->[0] eq qq{"$bars->[0][0]"} ? $OURS : $THEIRS for @rows;
		my $longest = max map { $_->[1] } @rows;
		$commands .= _data(bars => @rows) =~ tr/`//dr . <<~"GNUPLOT";
			set title '$title' font 'sans Bold,11'
			set border 2
			set ytics scale 0
			plot [0:$longest * 1.12] [$#rows + 0.6:-0.6] \\
			  \$bars using 2:0:(0):2:(\$0 - 0.35):(\$0 + 0.35):4:ytic(1) \\
			    with boxxyerror fillstyle solid noborder linecolor rgb variable, \\
			  \$bars using 2:0:3 with labels left offset 0.5,0
			GNUPLOT
	}
	return _draw(throughput => 'Throughput by peer', 120 * @panels, $commands);
}

# Takes pairs of a title and a hash: `reclaimed`, in seconds, and `points`, each of them a time in
# seconds, then the median, the 99th percentile and the maximum in milliseconds.
sub latency_chart (@panels)
{
	my $commands = sprintf <<~'GNUPLOT', @panels / 2;
		set multiplot layout %d,1
		set logscale y
		set grid ytics linecolor '#cccccc'
		set key outside right top reverse Left
		set xlabel 'seconds from the deadline (shaded until all is reclaimed)'
		set ylabel 'latency, ms'
		set style data lines
		GNUPLOT
	for my $panel (pairs @panels)
	{
		my ($title, $run) = @$panel;
		$commands .= _data(points => @{ $run->{points} }) . <<~"GNUPLOT";
			set title '$title' font 'sans Bold,11'
			set object 1 rectangle from 0, graph 0 to $run->{reclaimed}, graph 1 behind \\
			  fillcolor '#fdf0d5' fillstyle solid noborder
			plot \$points using 1:4 title 'maximum' linecolor rgb $THEIRS, \\
			  \$points using 1:3 title 'p99' linewidth 2 linecolor '#d9822b', \\
			  \$points using 1:2 title 'median' linewidth 2 linecolor rgb $OURS
			GNUPLOT
	}
	return _draw(expiry => 'Latency through a mass expiry', 160 * @panels, $commands);
}

1;
