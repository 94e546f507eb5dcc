# A client's history: a file with one line for each statement, which may hold many calls.
package Torture::History;

use v5.36;

use Carp qw(croak);
use Exporter qw(import);

our @EXPORT_OK = qw(format_event read_events NONE OK);

## no critic (ProhibitConstantPragma)
use constant { NONE => q{-}, OK => '00000' };
## use critic

# Times are on the monotonic clock, which all clients share. The server is a number that each
# promotion raises. The three lists run side by side, with NONE for NULL.
my @SCALARS = qw(op server sent received state namespace owner shared ttl extra);
my @LISTS = qw(keys arguments results);

sub format_event ($event)
{
	return join("\t",
		(map { $_ // q{} } @$event{@SCALARS}),
		map { join q{,}, @{ $_ // [] } } @$event{@LISTS})
	  . "\n";
}

sub read_events ($path, $visit)
{
	open my $file, '<', $path or croak "$path: $!";    ## no critic (RequireBriefOpen)
	while (my $line = <$file>)
	{
		my %event;
		chomp $line;
		@event{ @SCALARS, @LISTS } = split /\t/, $line, -1;
		$_ = [ split /,/ ] for @event{@LISTS};
		$visit->(\%event);
	}
	close $file;
	return;
}

1;
