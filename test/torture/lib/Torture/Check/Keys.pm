# Follows one client's own keys. Each has a set of values that it may hold: a call with no answer
# widens the set, an answer narrows it, and an answer that no value explains is a violation.
package Torture::Check::Keys;

use v5.36;

use List::Util qw(uniq);
use Torture::History qw(NONE OK);
use Torture::Rules qw(DURABLE);

# From the old value, the argument and the expected value: the answer, and the new value if any.
my %MODEL = (
	(   map {
			$_ => sub ($old, @) { $old }
		} qw(key_get key_get_bytes key_get_many key_scan)),
	(   map {
			$_ => sub ($, $new, $) { ('t', $new) }
		} qw(key_set key_set_bytes key_set_many)),
	(   map {
			$_ => sub ($old, @) { $old eq NONE ? 'f' : 't' }
		} qw(key_expire key_persist)),
	key_inspect => sub ($old, @) { $old eq NONE ? NONE : length $old },
	key_add => sub ($old, $new, $) { $old eq NONE ? ('t', $new) : 'f' },
	key_swap => sub ($old, $new, $want) { $old ne NONE && $old eq $want ? ('t', $new) : 'f' },
	key_take => sub ($old, @) { ($old, NONE) },
	key_delete => sub ($old, @) { ($old eq NONE ? 'f' : 't', NONE) },);

sub new ($class, $findings, $timeline)
{
	return bless { findings => $findings, timeline => $timeline, keys => {} }, $class;
}

sub add ($self, $event)
{
	my $model = $MODEL{ $event->{op} } or return;
	my ($keys, $results) = @$event{qw(keys results)};
	$results = [ ('t') x $results->[0] ] if $event->{op} eq 'key_set_many' && @$results;

	# A refused call changes nothing, though the calls before it in its statement do.
	return if $event->{state} eq '53400' && @$keys == 1;
	$self->_allow_losses($event);
	for my $i (keys @$keys)
	{
		my $key = $self->{keys}{ $keys->[$i] } //= { values => [NONE] };
		my @values;
		for my $old (@{ $key->{values} })
		{
			my ($answer, $new) = $model->($old, $event->{arguments}[$i], $event->{extra});
			push @values, $old if $event->{state} ne OK;
			push @values, $new // $old if $event->{state} ne OK || $answer eq $results->[$i];
		}
		$self->{findings}->violation('durability', "$keys->[$i] has a wrong value", $key, $event)
		  unless @values;
		$key->{values} = [ @values ? uniq @values : NONE ];
	}
	return;
}

# Adds the values that faults since the last call may have brought back.
sub _allow_losses ($self, $event)
{
	my $timeline = $self->{timeline};
	my $since = $self->{last_sent} // 0;
	$self->{last_sent} = $event->{sent};
	for my $fault ($timeline->key_losses($event->{namespace}, $since, $event->{received}))
	{
		for my $name (uniq keys %{ $self->{keys} }, @{ $event->{keys} })
		{
			my $key = $self->{keys}{$name} //= { values => [NONE] };
			my $values = $key->{values};
			if ($fault->{lost_from} && $event->{namespace} eq DURABLE)
			{
				my $seen = $self->{at_risk}{ $fault->{server} }{$name} //= {};
				@$seen{@$values} = ();
				@$values = keys %$seen if $event->{server} > $fault->{server};
			}
			else
			{
				@$values = uniq NONE, @$values;
			}
		}
	}
	return;
}

1;
