# Turns one client's history into holds: a grant, and the time for which its owner may rely on it.
#
#   sent, received  of the call that first showed the token
#   granted         that call was a grant, not a renewal of a lease that had been given up
#   confirmed       when the last successful grant or renewal was sent
#   until           that time plus the TTL, or when the owner began to give the lease up
#   denials         answers by which the server would end the lease before that
package Torture::Check::Holds;

use v5.36;

use Torture::History qw(NONE);

my %HANDLERS = (
	(map { $_ => \&_grant } qw(acquire acquire_shared acquire_many acquire_all)),
	(map { $_ => \&_renew } qw(renew renew_many acquire_or_renew)),
	(map { $_ => \&_release } qw(release release_many)),
	transfer => \&_transfer,
	inspect => \&_inspect,
	fence => \&_fence,);

sub new ($class)
{
	return bless { open => {}, holds => {} }, $class;
}

# Lists of holds, by namespace and key.
sub holds ($self)
{
	return $self->{holds};
}

sub add ($self, $event)
{
	my $handler = $HANDLERS{ $event->{op} } or return;
	return $self->$handler($event);
}

sub _open ($self, $event, $owner, $key, $token)
{
	my $hold = {
		%$event{qw(server shared sent received)},
		owner => $owner,
		token => $token,
		granted => scalar($event->{op} !~ /^renew/),
		confirmed => $event->{sent},
		until => $event->{sent} + $event->{ttl},
	};
	push @{ $self->{holds}{"$event->{namespace}/$key"} }, $self->{open}{$owner}{$key} = $hold;
	return;
}

sub _held ($self, $event)
{
	my $open = $self->{open}{ $event->{owner} } // {};
	return @$open{ @{ $event->{keys} } };
}

sub _deny ($hold, $event, $remaining = 0)
{
	my $ends_by = $event->{received} + $remaining;
	push @{ $hold->{denials} },
	  { %$hold{qw(confirmed until)}, %$event{qw(op received)}, ends_by => $ends_by }
	  if $hold && $ends_by < $hold->{until};
	return;
}

sub _shorten ($hold, $time)
{
	$hold->{until} = $time if $hold && $time < $hold->{until};
	return;
}

sub _close ($self, $event)
{
	_shorten($_, $event->{sent}) for $self->_held($event);
	delete $self->{open}{ $event->{owner} };
	return;
}

sub _grant ($self, $event, $owner = $event->{owner})
{
	my ($keys, $tokens) = @$event{qw(keys results)};
	$self->_open($event, $owner, $keys->[$_], $tokens->[$_])
	  for grep { $tokens->[$_] ne NONE } keys @$tokens;
	return;
}

# A renewal can shorten a lease, whatever its answer. It never revives one, so its success shows
# that the hold has had no gap.
sub _renew ($self, $event)
{
	my @holds = $self->_held($event);
	my $until = $event->{sent} + $event->{ttl};
	for my $i (keys @holds)
	{
		my ($hold, $result) = ($holds[$i], $event->{results}[$i] // q{});
		my $token = $result eq 't' ? $event->{arguments}[$i] : $result;
		if ($hold && $token eq $hold->{token})
		{
			@$hold{qw(confirmed until)} = ($event->{sent}, $until);
			next;
		}
		_shorten($hold, $until);
		_deny($hold, $event) if $result;
		$self->_open($event, $event->{owner}, $event->{keys}[$i], $token) if $token =~ /\d/;
	}
	return;
}

sub _release ($self, $event)
{
	my @holds = $self->_held($event);
	my $results = $event->{results};
	_deny($holds[$_], $event) for grep { $results->[$_] !~ /[t\d]/ } keys @$results;
	return $self->_close($event);
}

# A transfer also returns NULL if the new lease ran out before the answer.
sub _transfer ($self, $event)
{
	_shorten($_, $event->{sent} + $event->{ttl}) for $self->_held($event);
	$self->_release($event);
	return $self->_grant($event, $event->{extra});
}

sub _inspect ($self, $event)
{
	my @holds = $self->_held($event);
	my $remaining_ms = $event->{results};
	_deny($holds[$_], $event, $remaining_ms->[$_] eq NONE ? 0 : $remaining_ms->[$_] / 1000)
	  for keys @$remaining_ms;
	return;
}

sub _fence ($self, $event)
{
	_deny($self->_held($event), $event) if $event->{state} eq '55T01';
	return $event->{extra} =~ /^release_(?:at_end|inside)/ ? $self->_close($event) : ();
}

1;
