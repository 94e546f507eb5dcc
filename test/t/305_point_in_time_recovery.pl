# Recovery to an earlier point brings back its leases, pauses, and never repeats a token.
use v5.36;

use Tenure::Leases qw(acquire holder);
use Tenure::Test;
use Test::More;

my $primary = new_node('primary', init => { has_archiving => 1 });
my $session = $primary->session;
$primary->backup('base');
$session->run(q{SELECT tenure.create_namespace('brief')});
acquire($session, 'earlier', 'a', '3s', 'brief');
my $kept = acquire($session, 'kept', 'a', '1h');
$session->run(q{SELECT tenure.key_set('k', 'before', '1h')});
$session->run(q{SELECT pg_create_restore_point('target')});

$session->run(q{SELECT tenure.key_set('k', 'after', '1h')});
my $undone = acquire($session, 'undone', 'a', '1h');
my $segment = $session->value('SELECT pg_walfile_name(pg_switch_wal())');
$session->poll('SELECT last_archived_wal >= $1 FROM pg_stat_archiver', $segment);

my $recovered = Tenure::Node->new('recovered');
$recovered->init_from_backup($primary, 'base', has_restoring => 1, standby => 0);
$recovered->append_conf('postgresql.conf', <<~'CONF');
	archive_mode = off
	recovery_target_name = 'target'
	recovery_target_action = promote
	CONF
my $sent = now();
my $last = acquire($session, 'job', 'a', '3s', 'brief');
$primary->stop('immediate');
$recovered->start;
$recovered->poll('SELECT NOT pg_is_in_recovery()');

$session = $recovered->session;
is(holder($session, 'kept'), "a $kept", 'a lease from before the target is held');
is($session->value(q{SELECT tenure.key_get('k')}), 'before', 'a key has its value of then');
is($session->sqlstate(q{SELECT tenure.fence('undone', $1)}, $undone),
	'55T01', 'a later token fails a fence');
is(acquire($session, 'undone', 'b', '1h'), undef, 'and its key is not granted at once');
my $next = $session->value(q{SELECT tenure.acquire('job', 'b', '1h', '50s', 'brief')});
cmp_ok(now() - $sent, '>=', 3, 'a waiter outwaits a brief lease from after the target');
cmp_ok($next, '>', $last, 'and gets a greater token');

done_testing();
