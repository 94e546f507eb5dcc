# One connection, through DBD::Pg. Statements take $1-style parameters.
package Tenure::Session;

use v5.36;

use DBD::Pg qw(:async);
use DBI;
use POSIX ();
use Tenure::Wait qw(poll_until);

sub new ($class, %options)
{
	my %parameters = (host => '127.0.0.1', dbname => 'postgres', user => 'postgres', %options);
	my $self = bless {}, $class;
	$self->{dbh} = DBI->connect(
		'dbi:Pg:' . join(q{;}, map { "$_=$parameters{$_}" } sort keys %parameters),
		undef, undef,
		{
			AutoCommit => 1,
			AutoInactiveDestroy => 1,
			PrintError => 0,
			RaiseError => 1,
			ShowErrorStatement => 1,
			pg_placeholder_dollaronly => 1,
			pg_switch_prepared => 0,
		});
	return $self;
}

sub dbh ($self)
{
	return $self->{dbh};
}

sub pid ($self)
{
	return $self->dbh->{pg_pid};
}

sub rows ($self, $sql, @values)
{
	my $statement = $self->dbh->prepare($sql);
	$statement->execute(@values);
	return $statement->{NUM_OF_FIELDS} ? $statement->fetchall_arrayref({}) : [];
}

sub row ($self, $sql, @values)
{
	return $self->rows($sql, @values)->[0];
}

sub value ($self, $sql, @values)
{
	my $statement = $self->dbh->prepare($sql);
	$statement->execute(@values);
	return _first_value($statement);
}

sub run ($self, $sql, @values)
{
	$self->dbh->do($sql, undef, @values);
	return;
}

sub sqlstate ($self, $sql, @values)
{
	return $self->_sqlstate_of(sub { $self->run($sql, @values) });
}

sub error ($self)
{
	return $self->{error};
}

sub poll ($self, $sql, @values)
{
	return poll_until($sql, sub { $self->value($sql, @values) });
}

sub start ($self, $sql, @values)
{
	$self->{pending} = $self->dbh->prepare($sql, { pg_async => PG_ASYNC });
	$self->{pending}->execute(@values);
	return $self;
}

sub ready ($self)
{
	# A lost connection is an answer too: result() reports it.
	return eval { $self->dbh->pg_ready } // 1;
}

sub result ($self)
{
	poll_until("the answer to $self->{pending}{Statement}", sub { $self->ready });
	my $statement = delete $self->{pending};
	$self->dbh->pg_result;
	return _first_value($statement);
}

sub result_sqlstate ($self)
{
	return $self->_sqlstate_of(sub { $self->result });
}

sub disconnect ($self)
{
	$self->dbh->disconnect;
	return;
}

# DBD::Pg would wait for a call that is still under way, and so hang a test that has died.
sub DESTROY ($self)
{
	return if !$self->{pending} || ${^GLOBAL_PHASE} eq 'DESTRUCT' || !$self->dbh->{Active};
	$_->{InactiveDestroy} = 1 for @$self{qw(pending dbh)};
	POSIX::close($self->dbh->{pg_socket});
	return;
}

sub _first_value ($statement)
{
	my $rows = $statement->{NUM_OF_FIELDS} ? $statement->fetchall_arrayref : [];
	return $rows->[0][0];
}

sub _sqlstate_of ($self, $code)
{
	$self->{error} = undef;
	return '00000' if eval { $code->(); 1 };
	$self->{error} = $@;
	return $self->dbh->state || die $self->{error};
}

1;
