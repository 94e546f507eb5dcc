# After a crash, a namespace that is not durable grants nothing until its old leases are over.
use v5.36;

use Tenure::Leases qw(acquire renew holder sleep_until start_renewing);
use Tenure::Test;
use Test::More;

my $TTL = 8;
my $node = new_node('main');
my $session = $node->session;
$session->run('SELECT tenure.create_namespace($1, durable => false)', $_) for qw(memory unused);
$session->run(q{SELECT tenure.key_set('k', 'v', '1h', 'memory')});

# Renewals carry the lease past whatever its grant made the journal allow for.
my $token = acquire($session, 'job', 'a', "$TTL s", 'memory');
my $renewer = start_renewing($node, 'job', 'a', $TTL, 'memory');
sleep_until(now() + 4);
$node->kill_backend;
my $held_until = $renewer->result;

my $paused = q{SELECT paused_until FROM tenure.namespaces WHERE name = 'memory'};
$session = $node->session;
ok($session->value($paused), 'the namespace shows its pause');
is(holder($session, 'job', 'memory'), undef, 'it is empty');
is(renew($session, 'job', 'a', "$TTL s", 'memory'), 0, 'so the holder learns of its loss');
is($session->value(qq{SELECT $_}), undef, "it refuses $_")
  for q{tenure.acquire('job', 'b', '1s', namespace => 'memory')},
  q{tenure.acquire('another key', 'b', '1s', namespace => 'memory')},
  q{tenure.acquire_or_renew('job', 'a', '1s', 'memory')},
  q{tenure.acquire_shared('job', 'b', '1s', namespace => 'memory')},
  q{tenure.acquire_all('{job}', 'b', '1s', namespace => 'memory')},
  q{(tenure.acquire_many('{job}', 'b', '1s', namespace => 'memory'))[1]};
ok($session->value(q{SELECT tenure.key_add('k', 'w', '1h', 'memory')}), 'its keys work at once');
ok($session->value(q{SELECT tenure.accept_add('c', '{1}', '1h', 'memory')}), 'so do its caches');
ok(acquire($session, 'job', 'b', '1s', $_), "namespace $_ is not paused") for qw(default unused);
ok($node->log_contains(qr/namespace "memory" grants no leases/), 'the pause is logged');

$node->crash;
my $next = $node->value(q{SELECT tenure.acquire('job', 'b', '1min', '1min', 'memory')});
cmp_ok(now(), '>=', $held_until, 'even after another crash, a waiter outwaits the old lease');
cmp_ok($next, '>', $token, 'and gets a greater token');
is($node->value($paused), undef, 'the pause is over');

done_testing();
