# A short torture run: each kind of fault once, and a synchronous and an asynchronous failover.
use v5.36;

use lib 'test/torture/lib';

use Test::More;
use Torture::Run qw(assert_sound torture);

my ($findings) = torture(name => 'server', seed => 1, faults => 19, calls => 0, promote_every => 9);
assert_sound($findings);
done_testing();
