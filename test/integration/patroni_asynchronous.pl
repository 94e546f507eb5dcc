# A crash and a failover under Patroni, with the asynchronous settings of docs/patroni.md.
use v5.36;

use Tenure::Patroni;
use Test::More;

my $cluster = Tenure::Patroni->new('Asynchronous', 2);
$cluster->check_sockets;

my $old = $cluster->session;
$old->run(q{SELECT tenure.create_namespace('short')});
my $short = $old->value(q{SELECT tenure.acquire('k', 'a', '5s', namespace => 'short')});
my $long = $old->value(q{SELECT tenure.acquire('long', 'a', '1h')});
my $brief = $old->value(q{SELECT tenure.acquire('brief', 'a', '60s')});
$old->run(q{SELECT tenure.key_set('key', 'value', '1h')});
$cluster->await_standbys(1);
$cluster->kill_member($cluster->primary);

my $new = $cluster->session;
is($new->value(q{SELECT tenure.acquire('fresh', 'b', '5s')}), undef, 'grants are paused');
is($new->sqlstate(q{SELECT tenure.fence('brief', $1)}, $brief), '55T01', 'a brief lease is void');
ok($new->value(q{SELECT tenure.renew('long', 'a', '1h', $1)}, $long), 'a long one is kept');
is($new->value(q{SELECT tenure.key_get('key')}), 'value', 'and so is a key');

my $token = $new->value(q{SELECT tenure.acquire('k', 'b', '5s', '2min', namespace => 'short')});
cmp_ok($token, '>', $short, 'a waiter is served after the pause, with a greater token');
ok($new->value(q{SELECT clock_timestamp() > loaded_at + '5s' FROM tenure.stats}),
	'which outlasts the TTL');
ok($new->value(q{SELECT paused_until > now() FROM tenure.namespaces WHERE name = 'default'}),
	'a namespace with longer leases is still paused');

$new->run('SELECT tenure.reset()');
$brief = $new->value(q{SELECT tenure.acquire('brief', 'b', '60s')});
$cluster->crash_postgres;
is($cluster->session->sqlstate(q{SELECT tenure.fence('brief', $1)}, $brief),
	'55T01', 'Patroni\'s restart of a crashed primary voids a brief lease too');

done_testing();
