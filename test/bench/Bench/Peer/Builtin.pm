# What PostgreSQL has with no table and no extension: SELECT 1 and advisory locks.
package Bench::Peer::Builtin;

use v5.36;

use Bench::Pgbench qw(any_key call own_key pgbench);

sub new ($class)
{
	return bless {}, $class;
}

# SELECT 1 stands in for any single call.
sub renew ($self, $work)
{
	return pgbench([ any_key($work->{keys}), call(1) ], $work->{clients});
}

sub get ($self, $work)
{
	return $self->renew($work);
}

sub cycle ($self, $work)
{
	my @locking = map { call("$_(:key::bigint)") } qw(pg_try_advisory_lock pg_advisory_unlock);
	return pgbench([ own_key(int $work->{keys} / $work->{clients}), @locking ], $work->{clients});
}

1;
