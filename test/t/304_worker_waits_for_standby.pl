# A worker that is cancelled or terminated while it waits for the standby acknowledges nothing.
use v5.36;

use Tenure::Leases qw(acquire holder sleep_until start_waiting worker_waiting_for);
use Tenure::Test;
use Test::More;

my $primary = new_node('primary', conf => 'tenure.synchronous_failover = on');
my $standby = $primary->standby('standby', synchronous => 1);
my $admin = $primary->session;
acquire($admin, 'first', 'a', '1h');

sub still_waits ($caller, $name)
{
	sleep_until(now() + 0.5);
	return ok(!$caller->ready, $name);
}

$standby->stop;
my $caller = start_waiting($primary, q{SELECT tenure.acquire('job', 'a', '1h')});
my $worker = worker_waiting_for($admin, 'SyncRep');
$admin->run('SELECT pg_cancel_backend($1)', $worker);
still_waits($caller, 'a cancel does not acknowledge the grant');
is(worker_waiting_for($admin, 'SyncRep'), $worker, 'the worker goes on waiting');

for my $round (1, 2)
{
	$admin->run('SELECT pg_terminate_backend($1)', $worker);
	$worker = worker_waiting_for($admin, 'SyncRep', $worker);
	still_waits($caller, "nor does termination $round");
}
my $reader = start_waiting($primary, q{SELECT token FROM tenure.inspect('job')});

$standby->start;
my $token = $caller->result;
is($reader->result, $token, 'the answers come when the standby is back');
$primary->stop('immediate');
$standby->promote;
is(holder($standby, 'job'), "a $token", 'and the standby has the grant, once');

done_testing();
