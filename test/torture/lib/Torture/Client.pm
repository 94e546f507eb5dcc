# What all clients do: follow the primary, make calls and record them. A subclass has act(), for
# one step, and audit(), for the first step on each connection.
package Torture::Client;

use v5.36;

use Carp qw(croak);
use Tenure::Session;
use Tenure::Wait qw(now);
use Time::HiRes qw(sleep);
use Torture::Calls qw(is_batch statement_for);
use Torture::History qw(format_event OK);

my $PROGRESS_EVERY = 20;

# Options: name, namespace, rest (the longest between steps), and board, a Torture::Board.
sub new ($class, %options)
{
	return bless { %options, statements => 0, calls => 0, serial => 0 }, $class;
}

sub run ($self, $history)
{
	open $self->{history}, '>', $history or croak "$history: $!";
	while (my $primary = $self->{board}->fetch('primary'))
	{
		if ($self->{dbh})
		{
			$self->act;
		}
		elsif ($self->_connect(split q{ }, $primary))
		{
			$self->audit;
		}
		sleep $self->{dbh} ? rand $self->{rest} : 0.05;
	}
	close $self->{history} or croak "$history: $!";
	return 1;
}

sub audit ($self)
{
	return;
}

sub unique ($self)
{
	return "$self->{name}." . ++$self->{serial};
}

sub _connect ($self, $server, $port)
{
	my $session = eval { Tenure::Session->new(port => $port, application_name => 'client') };
	return 0 unless $session;
	@$self{qw(dbh server)} = ($session->dbh, $server);
	@{ $self->{dbh} }{qw(PrintWarn pg_switch_prepared)} = (0, 1);

	# The handle forgets the SQLSTATE as soon as it deallocates a statement.
	$self->{dbh}{HandleError} = sub ($, $handle, @) { $self->{sqlstate} = $handle->state; 0 };
	return 1;
}

# Runs an event's statement without recording it, and returns the results.
sub execute ($self, $op, $event)
{
	my $statement = $self->{dbh}->prepare_cached(statement_for($op));
	$statement->execute((map { '{' . join(q{,}, @{ $_ // [] }) . '}' } @$event{qw(keys arguments)}),
		@$event{qw(namespace owner ttl extra)});
	return [ split /,/, $statement->fetchall_arrayref->[0][0] // q{} ];
}

# Runs and records a statement, or some code in its place. Returns the results, or nothing.
sub call ($self, $op, %fields)
{
	return unless $self->{dbh};
	my $event = { op => $op, %$self{qw(server namespace)}, %fields, sent => now() };
	my $code = $fields{code} // sub { $self->execute($op, $event) };
	delete $self->{sqlstate};
	$event->{results} = eval { $code->($event) };
	$event->{received} = now();
	$event->{state} = $event->{results} ? OK : $self->_recover($@);
	print { $self->{history} } format_event($event);

	$self->{calls} += is_batch($op) ? 1 : @{ $event->{keys} } if $event->{results};
	$self->{board}->post($self->{name}, "@$self{qw(statements calls)}")
	  if ++$self->{statements} % $PROGRESS_EVERY == 0;
	return $event->{results};
}

# Returns the error's SQLSTATE, and leaves the connection idle or closed.
sub _recover ($self, $error)
{
	my $dbh = $self->{dbh};
	my $state = $self->{sqlstate} or croak $error;
	return $state if eval { $dbh->do('ROLLBACK'); 1 };
	delete $self->{dbh};
	$dbh->{RaiseError} = 0;
	$dbh->disconnect;
	return $state =~ /^XX/ ? $state : '08006';
}

1;
