# Takes leases in bundles, each under a new owner name, and renews, transfers, releases or abandons
# them. Options: pool (of keys), ttls, and the sizes of a bundle.
package Torture::Client::Leaser;

use v5.36;

use parent 'Torture::Client';

use List::Util qw(sample);
use Torture::History qw(NONE);
use Torture::Rules qw(MAX_HOLDERS pick weighted);

my $MAX_BUNDLES = 3;
my @GRANTS = weighted(acquire => 4, acquire_shared => 3, acquire_many => 1, acquire_all => 1);
my @USES = weighted(
	renew => 4,
	renew_many => 1,
	acquire_or_renew => 2,
	inspect => 1,
	transfer => 2,
	release => 3,
	release_many => 1);

sub bundles ($self)
{
	return $self->{bundles} = [ grep { @{ $_->{keys} } } @{ $self->{bundles} // [] } ];
}

sub act ($self)
{
	my $bundle = pick(@{ $self->bundles });
	return $self->use_bundle(pick(@USES), $bundle) if $bundle && rand() < 0.6;
	return $self->take(pick(@GRANTS), sample(pick(@{ $self->{sizes} }), @{ $self->{pool} }));
}

sub audit ($self)
{
	$self->use_bundle('inspect', $_) for @{ $self->bundles };
	return;
}

# Tries for keys, and returns the bundle.
sub take ($self, $op, @keys)
{
	my $wait = @keys > 3 ? 0 : pick(0, 0, 0.02, 0.2);
	my $bundle = {
		owner => $self->unique,
		shared => $op eq 'acquire_shared',
		ttl => pick(@{ $self->{ttls} }),
		keys => \@keys
	};
	my $tokens = $self->call(
		$op, %$bundle,
		arguments => [ (MAX_HOLDERS) x ($bundle->{shared} ? @keys : 0) ],
		extra => $op eq 'acquire_many' ? $self->{sizes}[-1] : $wait);
	$self->_adopt($bundle, $tokens // []);
	return $bundle;
}

sub _adopt ($self, $bundle, $tokens)
{
	_keep($bundle, $tokens, $tokens);
	return unless @{ $bundle->{keys} };
	shift @{ $self->{bundles} } if push(@{ $self->bundles }, $bundle) > $MAX_BUNDLES;
	return;
}

# Keeps the keys whose result is a success.
sub _keep ($bundle, $results, $tokens)
{
	my @kept = grep { $results->[$_] ne NONE && $results->[$_] ne 'f' } keys @$results;
	@$bundle{qw(keys arguments)} = ([ @{ $bundle->{keys} }[@kept] ], [ @$tokens[@kept] ]);
	return;
}

sub use_bundle ($self, $op, $bundle)
{
	$op = 'renew' if $op eq 'acquire_or_renew' && $bundle->{shared};

	# Only a retry can tell which grant the owner has after an acquire_or_renew with no answer.
	$op = 'acquire_or_renew' if $bundle->{unsure} && $op ne 'inspect';
	$bundle->{ttl} = pick(@{ $self->{ttls} }) if rand() < 0.2;
	return $self->_give_up($op, $bundle) if $op =~ /^(?:transfer|release)/;

	my $results = $self->call($op, %$bundle);
	$bundle->{unsure} = !$results if $op eq 'acquire_or_renew';
	_keep($bundle, $results, $op eq 'acquire_or_renew' ? $results : $bundle->{arguments})
	  if $results;
	return;
}

sub _give_up ($self, $op, $bundle)
{
	my $extra = $op eq 'transfer' ? $self->unique : pick(0, 0, 0, 0.05);
	my $results = $self->call($op, %$bundle, extra => $extra);
	$self->_adopt({ %$bundle, owner => $extra }, $results) if $op eq 'transfer' && $results;

	# Now and then the old tokens stay in use, as with a process that has missed the news.
	$bundle->{keys} = [] if rand() < 0.8;
	return;
}

1;
