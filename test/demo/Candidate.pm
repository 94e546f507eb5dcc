# A client in the demo's election. Whoever leads writes to a ledger under a fence.
# SIGUSR1 makes the leader hand over, and SIGUSR2 makes it stall just before a COMMIT.
package Candidate;

use v5.36;

use Tenure::Test;
use Time::HiRes qw(sleep);

our $TTL = '3s';
my $PERIOD = 0.25;

sub new ($class, %fields)
{
	return bless {%fields}, $class;
}

sub run ($self)
{
	local $SIG{USR1} = sub { $self->{hand_over} = 1 };
	local $SIG{USR2} = sub { $self->{stall} = 1 };
	while (1)
	{
		eval { $self->_take_turn; 1 } or $self->_recover($@);
		sleep $PERIOD;
	}
	return;
}

sub _tell ($self, $text)
{
	return $self->{timeline}->($self->{name}, $text);
}

sub _take_turn ($self)
{
	my $reconnected = !$self->{session} && $self->{seen};
	$self->{session} //= $self->{node}->session;
	my $token = $self->{session}
	  ->value(q{SELECT tenure.acquire_or_renew('leader', $1, $2)}, $self->{name}, $TTL) // 0;

	my $before = $self->{seen} // -1;
	$self->{seen} = $token;
	if ($token != $before)
	{
		$self->_tell($token ? "leads, with token $token" : 'follows');
	}
	elsif ($reconnected)
	{
		$self->_tell("reconnects, and still leads with token $token");
	}
	return unless $token;
	return $self->_hand_over if delete $self->{hand_over};
	return $self->_write($token);
}

sub _hand_over ($self)
{
	my $token = $self->{session}->value(q{SELECT tenure.transfer('leader', $1, $2, $3)},
		$self->{name}, $self->{successor}, $TTL);
	return $self->_tell($token ? "transfers the lease to $self->{successor}" : 'is too late');
}

sub _write ($self, $token)
{
	my $session = $self->{session};
	my $stall = delete $self->{stall} // 0;
	$session->run('BEGIN');
	$session->run(q{SELECT tenure.fence('leader', $1)}, $token);
	$session->run('INSERT INTO ledger VALUES ($1, $2, $3)', $self->{name}, $token, $stall);
	if ($stall)
	{
		$self->_tell('passes the fence, writes a row, and freezes (SIGSTOP) before COMMIT');
		kill 'STOP', $$;
		$self->_tell('wakes up, believes that it leads, and sends COMMIT');
	}
	return $session->run('COMMIT');
}

sub _recover ($self, $error)
{
	my $dbh = ($self->{session} // return)->dbh;
	if ($dbh->state eq '55T01')
	{
		$self->_tell('is refused, with SQLSTATE 55T01: ' . ($dbh->errstr =~ /ERROR: +(.*)/)[0]);
		return $self->{session}->run('ROLLBACK');
	}
	delete $self->{session};
	return $self->_tell($dbh->ping ? "fails: $error" : 'loses its connection');
}

1;
