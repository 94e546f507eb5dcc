# The hardware and software that a run used.
package Bench::Machine;

use v5.36;

use Bench::Measure qw(capture cores);
use Bench::Report qw(table);
use Exporter qw(import);
use PostgreSQL::Test::Utils qw(slurp_file);

our @EXPORT_OK = qw(machine_table);

sub _version (@command)
{
	return (capture('sh', '-c', '"$@" 2>&1', 'sh', @command) =~ /(\d+(?:[.]\d+)+)/)[0];
}

sub _describe ()
{
	my %cpu = capture('lscpu') =~ /^\s*(.+?):\s+(.+)$/mg;
	my ($memory) = slurp_file('/proc/meminfo') =~ /MemTotal:\s+(\d+)/;
	my ($system) = slurp_file('/etc/os-release') =~ /PRETTY_NAME="(.+)"/;
	my ($files) = capture(qw(findmnt --noheadings --output FSTYPE --target .)) =~ /(\S+)/;
	my @programs = (
		'PostgreSQL ' . _version(qw(postgres --version)),
		'Valkey ' . _version(qw(valkey-server --version)),
		'etcd ' . _version(qw(etcd --version)),
		'nginx ' . _version(qw(nginx -v)),
		'PgBouncer ' . _version(qw(pgbouncer --version)));
	return table(
		[ 'Part', 'Last run' ],
		[ 'Processor', "$cpu{'Model name'}, " . cores() . " cores, $cpu{Architecture}" ],
		[ 'Hypervisor', $cpu{'Hypervisor vendor'} // 'none' ],
		[ 'Memory', sprintf '%.0f GiB', $memory / 2**20 ],
		[ 'System', "$system, Linux " . _version(qw(uname -r)) . ", $files" ],
		[ 'Programs', join ', ', @programs ]);
}

sub machine_table ()
{
	state $table = _describe();
	return $table;
}

1;
