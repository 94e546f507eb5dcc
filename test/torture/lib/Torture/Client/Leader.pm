# Holds one bundle for seconds on end with one TTL, so that its renewals are not written.
# With the option steady it never gives up, so it needs no commit while the worker is stalled.
package Torture::Client::Leader;

use v5.36;

use parent 'Torture::Client::Leaser';

use List::Util qw(shuffle);
use Torture::Rules qw(pick weighted);

my @KEEPING = weighted(renew => 600, acquire_or_renew => 300, renew_many => 50, inspect => 50);
my @ALL_USES = (@KEEPING, qw(release_many transfer));

sub act ($self)
{
	my ($bundle) = @{ $self->bundles };
	return $self->use_bundle(pick($self->{steady} ? @KEEPING : @ALL_USES), $bundle) if $bundle;
	return $self->take('acquire_many', shuffle @{ $self->{pool} });
}

1;
