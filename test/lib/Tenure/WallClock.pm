# Steps the wall clock of the servers that this script starts, through test/torture/wall_clock.c.
package Tenure::WallClock;

use v5.36;

use Carp qw(croak);
use Exporter qw(import);
use PostgreSQL::Test::Utils qw(append_to_file);
use Tenure::Preload qw(preload);

our @EXPORT_OK = qw(preload_clock step_clock);

# Affects every program that is started afterwards. Their monotonic clock stays true.
sub preload_clock ()
{
	return preload('test/torture/wall_clock.c', 'WALL_CLOCK_FILE');
}

sub step_clock ($seconds)
{
	state $offset = 0;
	my $file = $ENV{WALL_CLOCK_FILE};
	$offset += $seconds;
	append_to_file("$file.new", pack 'q', $offset * 1_000_000);
	rename "$file.new", $file or croak "rename: $!";
	return;
}

1;
