# Checks all holds of one key for exclusion, rising tokens and durability.
package Torture::Check::Leases;

use v5.36;

use Exporter qw(import);
use List::Util qw(any uniq);
use Torture::Check::Timeline qw(overlapping);
use Torture::Rules qw(MAX_HOLDERS);

our @EXPORT_OK = qw(check_lease check_rising);

sub check_lease ($findings, $timeline, $name, $holds, $forces)
{
	my @grants =
	  grep { $_->{granted} && !$timeline->may_forget_token(@$_{qw(server received)}) } @$holds;
	$findings->count('grants', scalar @grants);
	check_rising($findings, 'tokens', $name, \@grants);
	_check_durability($findings, $timeline, $name, $_, $forces) for @$holds;
	$_->{promised} = $timeline->promised_until($_, $forces) for @$holds;
	_check_exclusion($findings, $name, $holds);
	return;
}

# No two owners get one token, and no call gets a smaller one than a call that ended before it.
sub check_rising ($findings, $promise, $name, $calls)
{
	my ($previous, $first_ended);
	for my $call (sort { $b->{token} <=> $a->{token} } @$calls)
	{
		my $repeats = $previous && $previous->{token} == $call->{token};
		$findings->violation($promise, "$name gave a number twice", $previous, $call)
		  if $repeats && $previous->{owner} ne $call->{owner};
		$findings->violation($promise, "$name went back", $first_ended, $call)
		  if $first_ended
		  && $first_ended->{token} > $call->{token}
		  && $first_ended->{received} < $call->{sent};
		$first_ended = $call if !$first_ended || $call->{received} < $first_ended->{received};
		$previous = $call;
	}
	return;
}

# In the order of the grants, each conflicting hold must be over when the next grant is known.
sub _check_exclusion ($findings, $name, $holds)
{
	my @ordered = sort { $a->{server} <=> $b->{server} || $a->{token} <=> $b->{token} } @$holds;
	my @earlier;
	for my $hold (@ordered)
	{
		my @rivals =
		  grep { $_->{promised} > $hold->{received} && $_->{token} != $hold->{token} } @earlier;
		my $exclusive = any { !$_->{shared} } $hold, @rivals;
		$findings->violation('exclusion', "$name had too many holders", @rivals, $hold)
		  if uniq(map { $_->{token} } @rivals) >= ($exclusive ? 1 : MAX_HOLDERS);
		$findings->count('grants beside another shared holder') if @rivals;

		# A hold that ended before this call was sent also ended before every later grant.
		@earlier = ($hold, grep { $_->{promised} > $hold->{sent} || !$hold->{granted} } @earlier);
	}
	return;
}

sub _check_durability ($findings, $timeline, $name, $hold, $forces)
{
	my ($namespace) = split m{/}, $name;
	my @renewed_over = @$hold{qw(received confirmed)};
	for my $denial (@{ $hold->{denials} // [] })
	{
		$findings->violation('durability', "$name was lost early", $denial, $hold)
		  if $denial->{ends_by} < $timeline->promised_until($denial, $forces)
		  && !$timeline->may_forget_lease($namespace, @$denial{qw(confirmed received)});
	}
	return if $hold->{confirmed} < $hold->{received};

	my $inside = sub { $_->{start} > $hold->{received} && $_->{end} < $hold->{confirmed} };
	$findings->count('leases renewed across a restart')
	  if any { $inside->() } $timeline->during('restarts', @renewed_over);
	$findings->violation('durability', "$name outlived an administrator's removal", $hold)
	  if any { !$_->{unanswered} && $inside->() } overlapping($forces, @renewed_over),
	  $timeline->during('resets', @renewed_over);
	return;
}

1;
