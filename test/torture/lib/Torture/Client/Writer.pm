# Writes and reads keys of its own, each value once, and adds to counters that all writers share.
package Torture::Client::Writer;

use v5.36;

use parent 'Torture::Client';

use List::Util qw(sample);
use Torture::History qw(NONE);
use Torture::Rules qw(pick weighted);

# Longer than the run and all its steps of the clock.
my $TTL = 300 * 86_400;

my @WRITES = qw(key_set key_set_bytes key_add key_swap key_take key_delete key_expire key_persist);
my @READS = weighted(key_get => 8, key_get_bytes => 2, key_inspect => 2, key_get_many => 2);

sub _keys ($self)
{
	return @{ $self->{keys} //= [ map { "$self->{name}:$_" } 10 .. 41 ] };
}

sub audit ($self)
{
	return $self->_call('key_get', $self->_keys);
}

sub act ($self)
{
	my $choice = rand;
	return $self->_call('key_incr', pick(qw(counter1 counter2))) if $choice < 0.1;
	return $self->_call('key_scan', pick($self->_keys)) if $choice < 0.12;
	return $self->_call('key_set_many', sample(8, $self->_keys)) if $choice < 0.2;
	return $self->_call(pick(@WRITES), sample(pick(1, 1, 3), $self->_keys)) if $choice < 0.6;
	return $self->_call(pick(@READS), sample(pick(1, 32), $self->_keys));
}

sub _call ($self, $op, @keys)
{
	my @values = $op =~ /set|add|swap/ ? map { $self->unique } @keys : ();
	$self->call(
		$op,
		keys => \@keys,
		arguments => \@values,
		ttl => $TTL,
		extra => $self->{written}{ $keys[0] } // NONE);
	@{ $self->{written} }{@keys} = @values if @values;
	return;
}

1;
