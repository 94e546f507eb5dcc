# Short notices between processes, as files that are replaced atomically.
package Torture::Board;

use v5.36;

use Carp qw(croak);
use PostgreSQL::Test::Utils ();

sub new ($class)
{
	return bless { directory => PostgreSQL::Test::Utils::tempdir() }, $class;
}

sub path ($self, $name)
{
	return "$self->{directory}/$name";
}

sub post ($self, $name, $text)
{
	my $path = $self->path($name);
	PostgreSQL::Test::Utils::append_to_file("$path.new", $text);
	rename "$path.new", $path or croak "$path: $!";
	return;
}

sub fetch ($self, $name)
{
	my $path = $self->path($name);
	return -e $path ? PostgreSQL::Test::Utils::slurp_file($path) : q{};
}

1;
