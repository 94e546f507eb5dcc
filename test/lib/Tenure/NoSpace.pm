# Makes a directory seem full to the servers that this script starts, through test/shim/no_space.c.
package Tenure::NoSpace;

use v5.36;

use Carp qw(croak);
use Cwd qw(realpath);
use Exporter qw(import);
use Tenure::Preload qw(preload);

our @EXPORT_OK = qw(preload_shim fill_up make_space);

# Affects every program that is started afterwards.
sub preload_shim ()
{
	return preload('test/shim/no_space.c', 'NO_SPACE_LINK');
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
