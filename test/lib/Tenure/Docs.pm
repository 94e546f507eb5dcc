# Takes code from the pages in docs/, and runs it as a reader would.
package Tenure::Docs;

use v5.36;

use Carp qw(croak);
use Exporter qw(import);
use PostgreSQL::Test::Utils qw(slurp_file);

our @EXPORT_OK = qw(code_blocks run_script client_env);

# The code blocks under a second-level heading, in order.
sub code_blocks ($page, $heading)
{
	my ($section) = slurp_file("docs/$page.md") =~ /^## \Q$heading\E\n(.*?)(?=^## |\z)/ms
	  or croak "docs/$page.md has no section $heading";
	my @blocks = $section =~ /^```\w+\n(.*?)^```$/msg or croak "$heading has no code";
	return @blocks;
}

# Runs a script in psql with these variables. Returns its output, and dies with its error.
sub run_script ($node, $script, %variables)
{
	my @options = map { "--set=$_=$variables{$_}" } sort keys %variables;
	my ($status, $output, $error) =
	  $node->psql('postgres', $script, extra_params => [ '--set=VERBOSITY=verbose', @options ]);
	croak $error if $status;
	return $output;
}

# The variables that point a client at a server or pooler.
sub client_env ($server)
{
	my $port = $server->port;
	return (
		PGHOST => '127.0.0.1',
		PGPORT => $port,
		PGUSER => 'postgres',
		PGDATABASE => 'postgres',
		JDBC_URL => "jdbc:postgresql://127.0.0.1:$port/postgres?user=postgres");
}

1;
