# What a test script imports: servers, child processes and polling. See test/README.md.
package Tenure::Test;

use v5.36;

use Exporter qw(import);
use Tenure::Node;
use Tenure::Process;
use Tenure::Wait qw(now poll_until);
use Test::More ();

## no critic (ProhibitAutomaticExportation)
our @EXPORT = qw(new_node free_port spawn in_parallel start_daemon poll_until now report);

# PostgreSQL::Test::Utils points STDOUT and STDERR at a log once the script is compiled.
open my $console, '>&', \*STDOUT or die "dup: $!";    ## no critic (RequireBriefOpen)
$console->autoflush(1);

## no critic (RequireLocalizedPunctuationVars)
$SIG{__DIE__} = sub ($error) { Test::More::diag("died: $error") if defined $^S && !$^S };

# Leave through the END blocks, which stop the servers.
$SIG{INT} = $SIG{TERM} = sub { exit 130 };
## use critic

sub new_node ($name, %options)
{
	return Tenure::Node->create($name, %options);
}

sub free_port ()
{
	return PostgreSQL::Test::Cluster::get_free_port();
}

sub spawn ($code)
{
	return Tenure::Process->spawn($code);
}

sub in_parallel ($count, $code)
{
	my @children;
	for my $number (1 .. $count)
	{
		push @children, spawn(sub { $code->($number) });
	}
	return map { $_->result } @children;
}

sub start_daemon ($name, $command, %options)
{
	return Tenure::Process->daemon($name, $command, %options);
}

sub report (@lines)
{
	say {$console} $_ for @lines;
	return;
}

1;
