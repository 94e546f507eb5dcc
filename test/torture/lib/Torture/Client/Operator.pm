# Forces leases of the pool free, and makes the calls of which only the SQLSTATE is checked. Its
# large values keep the journal compacting.
package Torture::Client::Operator;

use v5.36;

use parent 'Torture::Client';

use Torture::Rules qw(DURABLE VOLATILE pick weighted);

my @OPS = (
	weighted(force_release => 2, key_attach => 4),
	qw(rate_limit accept_add accept_consume accept_take_matching flush_expired reset_stats views),
	qw(create_namespace alter_namespace drop_namespace));

sub act ($self)
{
	my $op = pick(@OPS);
	my $key =
	  $op eq 'force_release' ? pick(@{ $self->{pool} }) : $op =~ s/^[a-z]+_namespace/spare/r;
	return $self->call(
		$op,
		namespace => pick(DURABLE, VOLATILE),
		owner => $self->{name},
		ttl => 0.2,
		keys => [ $key =~ s/^accept_.*/cache/r ],
		arguments => [ 1 + int rand($op eq 'key_attach' ? 60_000 : 500) ]);
}

1;
