# A store of minimal size refuses the next key, evicts nothing, and has room at the deadline.
use v5.36;

use Tenure::Leases qw(acquire renew release all_leases holds_all statistic configure);
use Tenure::Test;
use Test::More;

# Cleanup is out of the picture, so the calls have to find room for themselves.
my $node = new_node('main', conf => "tenure.max_memory = 64kB\ntenure.cleanup_interval = '1h'");
my $session = $node->session;
my $take = q{SELECT tenure.acquire($1, 'a', '1h')};

my %granted;
for my $key ('k0000' .. 'k9999')
{
	my $token = eval { $session->value($take, $key) } or last;
	$granted{$key} = "a $token";
}
cmp_ok(scalar keys %granted, '>', 100, 'the smallest store takes some leases');
is($session->sqlstate($take, 'extra'), '53400', 'and then refuses the next');
like($session->error, qr/HINT: .*tenure\.max_memory/, 'naming the setting');
is_deeply(all_leases($session), \%granted, 'nothing was evicted, and the refusal left nothing');
cmp_ok(statistic($session, 'used_bytes'), '<=', 64 * 1024, 'the limit holds');

is(acquire($session, 'k0000', 'b', '1h'), undef, 'a taken key is still just taken');
ok(renew($session, 'k0000', 'a', '2h'), 'renew works');
my $token = $session->value(q{SELECT tenure.transfer('k0001', 'a', 'b', '1h')});
ok($token, 'transfer works');
$granted{k0001} = "b $token";
ok(release($session, 'k0002', 'a'), 'release works');
ok(acquire($session, 'k0002', 'c', '1h'), 'and makes room');
delete @granted{qw(k0002 k0003)};

my $sent = now();
renew($session, 'k0003', 'a', '1s');
poll_until('room', sub { $session->sqlstate($take, 'extra') eq '00000' });
cmp_ok(now() - $sent, '>=', 1, 'there is room again at a deadline, and not before');
holds_all($session, \%granted, 'the other leases are untouched');

$node->crash;
holds_all($node, \%granted, 'a full store comes back from a crash');
is($node->session->sqlstate($take, 'other'), '53400', 'as full as it was');

configure($node, 'tenure.max_memory = 1MB');
$node->poll('SELECT max_bytes = 1048576 FROM tenure.stats');
ok($node->value($take, 'other'), 'a reload makes more room');

done_testing();
