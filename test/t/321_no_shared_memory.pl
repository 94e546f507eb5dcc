# Running out of /dev/shm is a clear error: nothing crashes or is lost, and service resumes.
use v5.36;

use Tenure::NoSpace qw(preload_shim fill_up make_space);
use Tenure::Leases
  qw(acquire renew release all_leases holds_all statistic create_database start_waiting);
use Tenure::Test;
use Test::More;

preload_shim();
my $node = new_node('main', conf => 'dynamic_shared_memory_type = posix');
my $session = $node->session;
my $unused = create_database($node, 'unused');
my $set = q{SELECT tenure.key_set($1, repeat('x', 20000), '1h')};
my $take = q{SELECT tenure.acquire(rpad($1, 1000), 'a', '1h')};

my %leases = map { $_ => 'a ' . acquire($session, $_, 'a', '1h') } qw(renewed transferred released);
$session->run($set, "early $_") for 1 .. 200;
fill_up('/dev/shm');

# The worker borrows pages too, so a refused call may succeed if it is repeated.
my ($keys, $state) = (200);
$keys++ while $keys < 5000 && ($state = $session->sqlstate($set, $keys)) eq '00000';
is($state, '53400', 'keys are refused');
like($session->error, qr{HINT: .*/dev/shm}, 'the hint names the cause');

my $granted = 0;
while (my $token = $granted < 50_000 && eval { $session->value($take, $granted) })
{
	$leases{ sprintf '%-1000s', $granted++ } = "a $token";
}
cmp_ok($granted, '>', 0, 'there was still room for leases');
is($session->dbh->state, '53400', 'until that is used too');

ok(renew($session, 'renewed', 'a', '2h'), 'renew works');
my $token = eval { $session->value(q{SELECT tenure.transfer('transferred', 'a', 'b', '1h')}) };
ok($token, 'transfer works') and $leases{transferred} = "b $token";
ok(release($session, 'released', 'a'), 'release works');
delete $leases{released};
is_deeply(all_leases($node), \%leases, 'a new session sees every lease');
like($unused->sqlstate($take, 'job'), qr/^53/, 'a database with no store yet is refused');

make_space();
ok($session->value($set, 'more'), 'with space, keys are taken again');
ok($unused->value($take, 'job'), 'and a new store is made');
ok(!$node->log_contains(qr/terminated by signal|PANIC/), 'nothing has crashed');

# The first call makes the store, and the lock holds up the load until there is no space.
$node->crash;
my $stall = $node->session;
$stall->run('BEGIN; LOCK TABLE tenure.journal');
$session = start_waiting($node, $take, 'job');
fill_up('/dev/shm');
$stall->run('COMMIT');
is($session->result_sqlstate, '53400', 'a load that does not fit is an error');
like($session->error, qr/no more shared memory/, 'that says why');
make_space();
poll_until('the load', sub { $session->sqlstate($take, 'job') eq '00000' });
holds_all($session, \%leases, 'with space, every lease is loaded');
is(statistic($session, 'keys'), $keys + 1, 'and every key');

done_testing();
