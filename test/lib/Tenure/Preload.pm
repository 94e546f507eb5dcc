# Builds a C file into a library that every program started afterwards preloads.
package Tenure::Preload;

use v5.36;

use Cwd qw(realpath);
use Exporter qw(import);
use PostgreSQL::Test::Utils qw(system_or_bail);

our @EXPORT_OK = qw(preload);

# The library is controlled through a file, which does not exist yet. The variable gets its path.
sub preload ($source, $variable)
{
	my $directory = realpath(PostgreSQL::Test::Utils::tempdir());
	system_or_bail(qw(gcc -O2 -shared -fPIC), $source, '-o', "$directory/shim.so");
	## no critic (RequireLocalizedPunctuationVars)
	@ENV{ 'LD_PRELOAD', $variable } = ("$directory/shim.so", "$directory/control");
	return;
}

1;
