# The postmaster's death ends the worker's wait for a standby, and that acknowledges nothing.
use v5.36;

use Tenure::Leases qw(acquire holder start_waiting worker_waiting_for await_exit);
use Tenure::Test;
use Test::More;

my $primary = new_node('primary', conf => 'tenure.synchronous_failover = on');
my $standby = $primary->standby('standby', synchronous => 1);
my $token = acquire($primary, 'replicated', 'a', '1h');
$standby->stop;

my $caller = start_waiting($primary, q{SELECT tenure.acquire('job', 'a', '1h')});
my $worker = worker_waiting_for($primary, 'SyncRep');

# The caller would see the death too, so it is kept from looking until the worker is done.
kill 'STOP', $caller->pid;
my $postmaster = $primary->postmaster_pid;
$primary->kill9;
await_exit($worker);
kill 'CONT', $caller->pid;
is(eval { $caller->result } // 'none', 'none', 'the caller gets no token');

$standby->start;
$standby->promote;
is(holder($standby, 'job'), undef, 'rightly, as the standby does not have the grant');
is(holder($standby, 'replicated'), "a $token", 'it has the one that was acknowledged');

# A start removes the shared memory that the dead server has left.
poll_until('the postmaster to be reaped', sub { !kill 0, $postmaster });
poll_until('the old primary to start', sub { $primary->start(fail_ok => 1) });
$primary->stop;

done_testing();
