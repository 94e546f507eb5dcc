# What the faults allow. Every exception that the checks make is decided here.
package Torture::Check::Timeline;

use v5.36;

use Exporter qw(import);
use List::Util qw(any max min sum);
use Torture::Rules qw(DURABLE SKEW);

our @EXPORT_OK = qw(overlapping);

sub new ($class, $faults)
{
	return bless {
		restarts => [ grep { $_->{restart} } @$faults ],
		resets => [ grep { $_->{overrides} } @$faults ],
		losses => [ grep { $_->{lost_from} } @$faults ],
		breaks => [ grep { $_->{restart} || $_->{overrides} } @$faults ],
	}, $class;
}

# The spans that touch a period, of a list in which each ends before the next starts.
sub overlapping ($spans, $from, $to)
{
	my ($low, $high) = (0, scalar @$spans);
	while ($low < $high)
	{
		my $middle = ($low + $high) >> 1;
		$spans->[$middle]{end} < $from ? ($low = $middle + 1) : ($high = $middle);
	}
	$high++ while $high < @$spans && $spans->[$high]{start} <= $to;
	return @$spans[ $low .. $high - 1 ];
}

sub during ($self, $list, $from, $to)
{
	return overlapping($self->{$list}, $from, $to);
}

# Until when a hold excludes others. An administrator can end it. A wall clock that runs ahead
# across restarts shortens it by what exceeds the skew, which is granted once between renewals.
sub promised_until ($self, $hold, $forces)
{
	my ($confirmed, $until) = @$hold{qw(confirmed until)};
	my @restarts = $self->during('restarts', $confirmed, $until);
	my $excess = sum(-(SKEW), map { max($_->{step}, 0) } @restarts);
	return min(
		$until,
		$excess > 0 ? max($restarts[0]{start}, $until - $excess) : (),
		map { $_->{start} } map { overlapping($_, $confirmed, $until) } $self->{resets}, $forces);
}

# Whether the server may have forgotten a lease in a period, though it must keep others out.
sub may_forget_lease ($self, $namespace, $from, $to)
{
	return any { $_->{voids} || $namespace ne DURABLE } $self->during('restarts', $from, $to);
}

# The faults of a period that may empty a namespace's keys, or take back recent writes.
sub key_losses ($self, $namespace, $from, $to)
{
	return
	  grep { $_->{overrides} || $_->{lost_from} || $namespace ne DURABLE }
	  $self->during('breaks', $from, $to);
}

# The promotion that may have lost what a server answered at a time.
sub loss_of ($self, $server, $time)
{
	return (grep { $_->{server} == $server && $_->{lost_from} <= $time } @{ $self->{losses} })[0];
}

# Where WAL is lost, tokens rest on the wall clock.
sub may_forget_token ($self, $server, $time)
{
	my $loss = $self->loss_of($server, $time);
	return $loss && $loss->{step} < -(SKEW);
}

1;
