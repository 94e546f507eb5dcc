# Makes a directory seem full to the servers that this script starts, through test/shim/no_space.c.
package Tenure::NoSpace;

use v5.36;

use Carp qw(croak);
use Cwd qw(realpath);
use Exporter qw(import);
use PostgreSQL::Test::Utils qw(system_or_bail tempdir);

our @EXPORT_OK = qw(preload_shim fill_up make_space);

# Affects every program that is started afterwards.
sub preload_shim ()
{
	my $directory = realpath(tempdir());
	system_or_bail(qw(gcc -shared -fPIC test/shim/no_space.c -o), "$directory/no_space.so");
	## no critic (RequireLocalizedPunctuationVars)
	@ENV{qw(LD_PRELOAD NO_SPACE_LINK)} = ("$directory/no_space.so", "$directory/link");
	return;
}

sub fill_up ($directory)
{
	symlink realpath($directory), $ENV{NO_SPACE_LINK} or croak "symlink: $!";
	return;
}

sub make_space ()
{
	unlink $ENV{NO_SPACE_LINK} or croak "unlink: $!";
	return;
}

1;
