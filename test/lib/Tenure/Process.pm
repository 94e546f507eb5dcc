# A child process: Perl code that returns a result, or another program. None outlives the script.
package Tenure::Process;

use v5.36;

use Carp qw(croak);
use File::Basename qw(basename);
use IO::Socket::INET;
use POSIX qw(WNOHANG _exit);
use PostgreSQL::Test::Utils ();
use Storable qw(retrieve store);
use Tenure::Wait qw(poll_until);

my %running;

sub spawn ($class, $code)
{
	state $directory = PostgreSQL::Test::Utils::tempdir();
	my $pid = fork // croak "fork: $!";
	if ($pid == 0)
	{
		# The child must skip the END blocks, which would stop the parent's servers.
		local @SIG{qw(INT TERM)} = qw(DEFAULT DEFAULT);
		srand;
		my $outcome = eval { +{ value => scalar $code->() } } // { error => "$@" };
		_exit(eval { store($outcome, "$directory/$$") } ? 0 : 1);
	}
	return $running{$pid} = bless { pid => $pid, outcome => "$directory/$pid" }, $class;
}

sub daemon ($class, $name, $command, %options)
{
	my $log = "$PostgreSQL::Test::Utils::log_path/" . basename($0, '.pl') . "_$name.log";
	PostgreSQL::Test::Utils::append_to_file($log, q{});
	my $self = $class->spawn(
		sub {
			local %ENV = (%ENV, %{ $options{env} // {} });
			open STDIN, '<', '/dev/null' or croak "/dev/null: $!";
			open STDOUT, '>>', $log or croak "$log: $!";
			open STDERR, '>&', \*STDOUT or croak "dup: $!";
			exec { $command->[0] } @$command or croak "$command->[0]: $!";
		});
	@$self{qw(log port)} = ($log, $options{port});
	$self->_wait_for_port($name) if $self->port;
	return $self;
}

sub _wait_for_port ($self, $name)
{
	return poll_until(
		"$name to listen",
		sub {
			croak "$name exited:\n" . $self->output unless $self->running;
			return IO::Socket::INET->new(PeerAddr => '127.0.0.1', PeerPort => $self->port);
		});
}

sub pid ($self)
{
	return $self->{pid};
}

sub port ($self)
{
	return $self->{port};
}

sub output ($self)
{
	return PostgreSQL::Test::Utils::slurp_file($self->{log});
}

sub running ($self)
{
	if (!defined $self->{status} && waitpid($self->pid, WNOHANG))
	{
		$self->{status} = $?;
		delete $running{ $self->pid };
	}
	return !defined $self->{status};
}

sub signal ($self, $signal)
{
	kill $signal, $self->pid if $self->running;
	return;
}

sub finish ($self, @timeout)
{
	poll_until("process $self->{pid} to exit", sub { !$self->running }, @timeout);
	return $self->{status};
}

sub result ($self, @timeout)
{
	my $status = $self->finish(@timeout);
	croak "process $self->{pid} ended with wait status $status" if $status;
	my $outcome = retrieve($self->{outcome});
	croak "process $self->{pid} died: $outcome->{error}" if exists $outcome->{error};
	return $outcome->{value};
}

sub stop ($self, $signal = 'TERM')
{
	$self->signal($_) for $signal, 'CONT';
	return $self->finish;
}

END
{
	local $? = 0;
	for my $process (values %{ {%running} })
	{
		$process->signal($_) for qw(TERM CONT);
		eval { $process->finish(10); 1 } or $process->stop('KILL');
	}
}

1;
