# Checks that a peer program stays on this machine.
package Tenure::Loopback;

use v5.36;

use Exporter qw(import);
use PostgreSQL::Test::Utils qw(run_command);
use Test::More;

our @EXPORT_OK = qw(loopback_only_ok);

sub loopback_only_ok ($pid, $name)
{
	my ($sockets) = run_command([qw(ss --no-header --tcp --udp --all --numeric --processes)]);
	my @addresses = map { (split)[ 4, 5 ] } grep { /\bpid=$pid,/ } split /\n/, $sockets;
	my @others = grep { !/^127[.]0[.]0[.]1:\d+$|:[*]$/ } @addresses;
	return ok(@addresses && !@others, "$name uses loopback only") || diag("@addresses");
}

1;
