# The PostgreSQL servers, and filling and emptying their stores.
package Bench::Postgres;

use v5.36;

use Bench::Measure qw(expect);
use Exporter qw(import);
use FindBin;
use PostgreSQL::Test::Utils qw(slurp_file);
use Tenure::Test;

our @EXPORT_OK = qw($FIRST_KEY $OWNER db empty_store fill_leases new_server server);

# A key is a number of 16 digits, which every load generator can make up. An owner has 17 bytes.
our $FIRST_KEY = 1_000_000_000_000_000;
our $OWNER = 'worker-0123456789';

sub new_server ()
{
	state $serial = 0;
	my $node = new_node('bench' . $serial++, conf => <<~'CONF');
		fsync = on
		wal_log_hints = off
		shared_buffers = 1GB
		max_wal_size = 4GB
		checkpoint_timeout = 1h
		max_connections = 300
		jit = off
		tenure.max_memory = 4GB
		CONF
	$node->safe_psql('postgres', slurp_file("$FindBin::Bin/schema.sql"));
	return $node;
}

# Returns the server that all sections share, unless they need a new one.
sub server ()
{
	state $node = new_server();
	return $node;
}

sub db ()
{
	state $session = server()->session;
	return $session;
}

# Grants the first so many keys.
sub fill_leases ($count, $ttl, $namespace, $session = db())
{
	my $granted = $session->value('SELECT fill_leases($1, $2, $3, $4, $5)',
		$FIRST_KEY, $count, $OWNER, $ttl, $namespace);
	return expect('leases granted', $granted, $count);
}

sub empty_store ()
{
	db()->run('SELECT tenure.reset(), tenure.flush_expired()');
	return;
}

1;
