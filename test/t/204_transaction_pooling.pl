# A lease belongs to no connection, so it works through a transaction pooler.
use v5.36;

use Tenure::Leases qw(acquire renew release holder);
use Tenure::Test;
use Test::More;

my $node = new_node('main');
my $bouncer = $node->pgbouncer(server_reset_query => 'DISCARD ALL', server_reset_query_always => 1);
my $client = $node->session(port => $bouncer->port);
my (%backends, @occupiers);

# Runs a step, then keeps its server connection busy, so that the next step needs another.
sub on_new_backend ($step)
{
	$client->run('BEGIN');
	my $pid = $client->value('SELECT pg_backend_pid()');
	my $result = $step->();
	$client->run('COMMIT');
	$backends{$pid}++;
	$node->poll(
		q{SELECT query = 'DISCARD ALL' AND state = 'idle' FROM pg_stat_activity WHERE pid = $1},
		$pid);
	until (@occupiers && $occupiers[-1]->value('SELECT pg_backend_pid()') == $pid)
	{
		push @occupiers, $node->session(port => $bouncer->port);
		$occupiers[-1]->run('BEGIN');
	}
	return $result;
}

my $token = on_new_backend(sub { acquire($client, 'job', 'a', '1h') });
is(holder($node, 'job'), "a $token", 'the lease outlasts DISCARD ALL');
is(acquire($occupiers[-1], 'job', 'b', '1h'), undef, 'and is not for the next user of the backend');
ok(on_new_backend(sub { renew($client, 'job', 'a', '1h') }), 'renew');
ok(on_new_backend(sub { release($client, 'job', 'a') }), 'release');
is(holder($node, 'job'), undef, 'the key is free');
is(scalar keys %backends, 3, 'the three calls ran on three server connections');

done_testing();
