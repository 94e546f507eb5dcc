# With tenure.synchronous_failover, leases carry over to a promoted standby with no pause.
use v5.36;

use Tenure::Leases
  qw(acquire renew holder held_until holds_all sleep_until start_load finish_load start_renewing);
use Tenure::Test;
use Test::More;

my $TTL = 6;
my $primary = new_node('primary', conf => 'tenure.synchronous_failover = on');
my $standby = $primary->standby('standby', synchronous => 1);
my $session = $primary->session;
$session->run(q{SELECT tenure.create_namespace('memory', durable => false)});
$session->run(q{SELECT tenure.key_set('k', 'v', '1h')});
acquire($session, 'job', 'a', '1min', 'memory');

# Renewed in memory for longer than its TTL and the margins of a load.
my $token = acquire($session, 'leader', 'a', "$TTL s");
my $renewer = start_renewing($primary, 'leader', 'a', $TTL);
sleep_until(now() + $TTL + 3.5);
my $load = start_load($primary);
$primary->stop('immediate');
$standby->promote;

$session = $standby->session;
is(holder($session, 'leader'), "a $token", 'the leader keeps its lease and token');
cmp_ok(held_until($session, 'leader'), '>=', $renewer->result, 'for as long as was promised');
ok(renew($session, 'leader', 'a', '1h'), 'it can renew');
is($session->sqlstate(q{SELECT tenure.fence('leader', $1)}, $token), '00000', 'and fence');
is(acquire($session, 'leader', 'b', '1h'), undef, 'a rival is refused');
holds_all($session, (finish_load($load))[0], 'every acknowledged grant is held');
is($session->value(q{SELECT tenure.key_get('k')}), 'v', 'a key survives');
ok(acquire($session, 'new', 'b', '1h'), 'a free key is granted at once');
cmp_ok($session->value(q{SELECT tenure.transfer('leader', 'a', 'b', '1h')}),
	'>', $token, 'tokens rise');
is(acquire($session, 'job', 'b', '1min', 'memory'), undef,
	'a namespace that is not durable pauses');

done_testing();
