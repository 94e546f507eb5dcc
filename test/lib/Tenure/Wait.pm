# The clock, and waiting for a condition.
package Tenure::Wait;

use v5.36;

use Carp qw(croak);
use Exporter qw(import);
use PostgreSQL::Test::Utils ();
use Time::HiRes qw(CLOCK_MONOTONIC clock_gettime sleep);

our @EXPORT_OK = qw(now poll_until);

sub now ()
{
	return clock_gettime(CLOCK_MONOTONIC);
}

sub poll_until ($what, $condition, $timeout = $PostgreSQL::Test::Utils::timeout_default)
{
	my $deadline = now() + $timeout;
	while (now() < $deadline)
	{
		my $value = $condition->();
		return $value if $value;
		sleep 0.02;
	}
	croak "timed out after $timeout s waiting for $what";
}

1;
