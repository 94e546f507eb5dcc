# Holds one bundle for seconds on end with one TTL, so that its renewals are not written.
package Torture::Client::Leader;

use v5.36;

use parent 'Torture::Client::Leaser';

use List::Util qw(shuffle);
use Torture::Rules qw(pick weighted);

my @USES = weighted(
	renew => 600,
	acquire_or_renew => 300,
	renew_many => 50,
	inspect => 50,
	release_many => 1,
	transfer => 1);

sub act ($self)
{
	my ($bundle) = @{ $self->bundles };
	return $self->use_bundle(pick(@USES), $bundle) if $bundle;
	return $self->take('acquire_many', shuffle @{ $self->{pool} });
}

1;
