# Restarts in a loop do not keep an abandoned lease alive.
use v5.36;

use Tenure::Leases qw(acquire renew holder);
use Tenure::Test;
use Test::More;

my $node = new_node('main');
my $deadline = q{SELECT extract(epoch FROM expires_at) FROM tenure.inspect('abandoned')};

my $token = acquire($node, 'abandoned', 'a', '1min');
my $granted_until = $node->value($deadline);
$node->crash;
my $extended_until = $node->value($deadline);
cmp_ok($extended_until - $granted_until, '>', 2, 'the first load allows for unwritten renewals');

# Enough loads for the journal to be compacted among them.
for my $round (1 .. 7)
{
	acquire($node, "traffic $round", 'b', '1h');
	$round % 2 ? $node->crash : $node->restart;
	cmp_ok(abs($node->value($deadline) - $extended_until), '<', 0.5, "restart $round adds nothing");
}
is(holder($node, 'abandoned'), "a $token", 'and takes nothing away');

renew($node, 'abandoned', 'a', '1s');
my $next = poll_until('the lease to run out among the restarts',
	sub { $node->crash; acquire($node, 'abandoned', 'b', '1h') }, 60);
cmp_ok($next, '>', $token, 'a rival wins although the server keeps restarting');

done_testing();
