# A million entries vanish at their deadline, and renewals are served while they are reclaimed.
use v5.36;

use Tenure::Leases qw(acquire renew statistic configure);
use Tenure::Test;
use Test::More;

my $node = new_node('main', conf => "tenure.cleanup_interval = '1h'");
my $session = $node->session;
$session->run(q{SELECT tenure.create_namespace('memory', durable => false, max_ttl => '24h')});
my $keys = 'ARRAY(SELECT i::text FROM generate_series(1, 1000000) AS i)';

acquire($session, 'leader', 'a', '1min');
$session->run(qq{SELECT cardinality(tenure.acquire_many($keys, 'a', '24h', NULL, 'memory'))});
is(statistic($session, 'leases'), 1_000_001, 'a million leases are live');

$session->run(qq{SELECT cardinality(tenure.renew_many($keys, 'a', '1ms', 'memory'))});
$session->run('SELECT pg_sleep(0.01)');
is($session->value('SELECT count(*) FROM tenure.leases'), 1, 'at their deadline they are gone');
my $due = statistic($session, 'leases');
cmp_ok($due, '>', 500_000, 'although cleanup has not got to them');
configure($node, "tenure.cleanup_interval = '10ms'");

# A renewal counts if cleanup was under way before it and was not over after it.
my ($between, $lost, $left) = (0, 0);
poll_until(
	'cleanup',
	sub {
		my $before = statistic($session, 'leases');
		$lost += !renew($session, 'leader', 'a', '1min');
		$left = statistic($session, 'leases');
		$between += $before < $due && $left > 1;
		return $left == 1;
	});
is($lost, 0, 'every renewal works');
cmp_ok($between, '>', 0, 'also in the middle of the cleanup');
is(statistic($session, 'expirations'), 1_000_000, 'the million have expired');
is($session->value('SELECT count(*) FROM tenure.partitions WHERE visited > 256 * slices'),
	0, 'no lock was held for more than a slice of them');

done_testing();
