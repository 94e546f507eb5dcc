# Clients that read, add one, write, release and then commit lose no increment.
use v5.36;

use Tenure::Leases qw(release);
use Tenure::Test;
use Test::More;

my $node = new_node('main');
$node->session->run('CREATE TABLE counter AS SELECT 0 AS n');

sub increment ($client, $owner)
{
	$client->run('BEGIN');
	$client->poll(q{SELECT tenure.acquire('counter', $1, '1h', '1min')}, $owner);
	$client->run('UPDATE counter SET n = $1', $client->value('SELECT n FROM counter') + 1);
	release($client, 'counter', $owner) or die "lost the lease\n";

	# Time enough for the next holder to read, if there were one.
	$client->run('SELECT pg_sleep(0.005)');
	$client->run('COMMIT');
	return;
}

in_parallel(
	6,
	sub ($i) {
		my $client = $node->session;
		increment($client, "client $i") for 1 .. 30;
		return 1;
	});
is($node->value('SELECT n FROM counter'), 180, 'every increment is there');

done_testing();
