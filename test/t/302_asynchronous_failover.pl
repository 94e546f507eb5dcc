# A standby that is promoted without the last WAL grants nothing until the lost leases are over.
use v5.36;

use Tenure::Leases qw(acquire renew holder start_renewing);
use Tenure::Test;
use Test::More;

my $TTL = 5;
my $primary = new_node('primary');
my $standby = $primary->standby('standby');
my $session = $primary->session;

# The pause follows the longest TTL of a namespace, so this one is out of it sooner.
$session->run(q{SELECT tenure.create_namespace('brief')});
acquire($session, 'earlier', 'a', "$TTL s", 'brief');
my %tokens = (
	long => acquire($session, 'long', 'a', '1h'),
	handed_over => acquire($session, 'handed_over', 'a', '1min'));
$primary->wait_for_catchup($standby, 'flush', $primary->lsn('flush'));

$standby->stop;
$standby->append_conf('postgresql.conf', "primary_conninfo = ''");
$standby->start;
$tokens{lost_long} = acquire($session, 'lost_long', 'a', '1h');
$session->run(q{SELECT tenure.release('handed_over', 'a')});
acquire($session, 'handed_over', 'b', "$TTL s");
$tokens{lost} = acquire($session, 'lost', 'a', "$TTL s");
my $brief = acquire($session, 'lost', 'a', "$TTL s", 'brief');
my $renewer = start_renewing($primary, 'lost', 'a', $TTL, 'brief');
$session->poll('SELECT renewals > 3 FROM tenure.stats');
$primary->stop('immediate');
$standby->promote;

$session = $standby->session;
is(acquire($session, 'lost', 'b', '1h'), undef, 'a key whose grant was lost is not granted');
ok($session->value('SELECT paused_until FROM tenure.namespaces WHERE name = $1', 'default'),
	'the namespace shows its pause');
is(renew($session, 'handed_over', 'a', '1h'),
	0, 'an owner that gave up a lease does not get it back');
is(holder($session, 'long'), "a $tokens{long}", 'a long lease that was replicated stays');
ok(renew($session, 'long', 'a', '1h'), 'and is renewed during the pause');
is($session->sqlstate('SELECT tenure.fence($1, $2)', $_, $tokens{$_}),
	'55T01', "$_: its token fails a fence")
  for qw(lost lost_long handed_over);
ok($standby->log_contains(qr/The timeline has changed/), 'the pause is logged');

$standby->crash;
is(acquire($standby, 'lost', 'b', '1h'), undef, 'a crash does not end the pause');
is(holder($standby, 'handed_over'), undef, 'or revive a void lease');

my $next = $standby->value(q{SELECT tenure.acquire('lost', 'b', '1h', '50s', 'brief')});
cmp_ok(now(), '>=', $renewer->result, 'a waiter outwaits the lost lease');
cmp_ok($next, '>', $brief, 'and gets a greater token');

done_testing();
