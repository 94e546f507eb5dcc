# Takes a lease, reads the last number in that key's ledger, and appends the next under a fence.
# No constraint or row lock protects the ledger.
package Torture::Client::Banker;

use v5.36;

use parent 'Torture::Client::Leaser';

use Time::HiRes qw(sleep);
use Torture::Rules qw(pick);

sub act ($self)
{
	my $lease = $self->take('acquire', pick(@{ $self->{pool} }));
	return unless @{ $lease->{keys} };
	my $last = $self->call('read_ledger', %$lease, code => sub { $self->_read(@_) }) or return;
	my $ending = pick(qw(release_at_end release_inside release_after release_after abandon));
	_stall($lease);
	$self->call(
		'fence', %$lease,
		extra => $ending,
		code => sub { $self->_append(@_, $last->[0] + 1) });
	$self->use_bundle('release', $lease) if $ending eq 'release_after';
	return;
}

sub _stall ($lease)
{
	sleep rand 2 * $lease->{ttl} if rand() < 0.1;
	return;
}

sub _read ($self, $event)
{
	return $self->{dbh}->selectrow_arrayref(<<~'SQL', undef, $self->_account($event));
		SELECT coalesce(max(number), 0) FROM ledger WHERE account = $1
		SQL
}

sub _account ($self, $event)
{
	return "$self->{namespace}/$event->{keys}[0]";
}

# With remote_apply, a standby that lags holds the commit between its last check and its end.
sub _append ($self, $event, $number)
{
	my $dbh = $self->{dbh};
	$dbh->do('BEGIN; SET LOCAL synchronous_commit = ' . pick(qw(on on remote_apply)));
	$self->execute('fence', $event);
	$dbh->do(
		'INSERT INTO ledger VALUES ($1, $2, $3)',
		undef, $self->_account($event),
		$number, $event->{arguments}[0]);
	$self->execute('release', { %$event, extra => 0 }) if $event->{extra} eq 'release_inside';
	_stall($event);
	$dbh->do('COMMIT');
	return ['t'];
}

1;
