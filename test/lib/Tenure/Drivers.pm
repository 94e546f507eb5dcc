# Runs programs that use psycopg, node-postgres or JDBC.
package Tenure::Drivers;

use v5.36;

use Exporter qw(import);
use File::Basename qw(basename);
use PostgreSQL::Test::Utils qw(system_or_bail);

our @EXPORT_OK = qw(driver_command);

# A copy of the script, beside the packages that the example's lock file names.
sub _with_node_modules ($script)
{
	my $directory = PostgreSQL::Test::Utils::tempdir();
	system_or_bail('cp', $script, glob('examples/node/package*.json'), $directory);
	system_or_bail(qw(npm ci --omit=dev --ignore-scripts --no-audit --no-fund --no-update-notifier),
		"--prefix=$directory");
	return "$directory/" . basename($script);
}

# The command that runs a source file.
sub driver_command ($file)
{
	return ('/usr/bin/python3', $file) if $file =~ /[.]py$/;
	return ('node', _with_node_modules($file)) if $file =~ /[.]mjs$/;
	return (qw(java -XX:TieredStopAtLevel=1 -cp /usr/share/java/postgresql.jar), $file);
}

1;
