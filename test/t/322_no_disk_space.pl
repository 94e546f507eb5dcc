# Running out of disk is a clear error: nothing acknowledged is lost, and service resumes.
use v5.36;

use Tenure::NoSpace qw(preload_shim fill_up make_space);
use Tenure::Leases qw(acquire all_leases holds_all statistic start_load);
use Tenure::Test;
use Test::More;

preload_shim();
my $node = new_node('main', conf => "autovacuum = off\nwal_recycle = off");
my $session = $node->session;

my $load = start_load($node);
fill_up($node->data_dir . '/base');
my ($acknowledged, $error) = @{ $load->result };
like(
	$error,
	qr/worker failed: .*No space left on device/,
	'the journal cannot grow, and a call says so');

# A small row may still fit into a page that has room.
my $batch =
  q{SELECT tenure.acquire_all(ARRAY(SELECT rpad(i::text, 1000) FROM generate_series(1, 50) AS i), 'a', '1h')};
is($session->sqlstate($batch), '53100', 'with the SQLSTATE of a full disk');
like(statistic($session, 'worker_error'), qr/No space left/, 'so do the statistics');

make_space();
ok($session->poll('SELECT worker_error IS NULL FROM tenure.stats'),
	'with space, the worker recovers');
is_deeply(all_leases($session), $acknowledged, 'the failed calls hold nothing, and the others do');
$node->crash;
is_deeply(all_leases($node), $acknowledged, 'also after a crash');

# With no room for WAL, the server itself goes down.
$load = start_load($node);
fill_up($node->data_dir . '/pg_wal');
$node->session->sqlstate('SELECT pg_switch_wal()');
($acknowledged, $error) = @{ $load->result };
$node->wait_for_log(qr/PANIC: .*No space left on device/);
$node->stop('immediate', fail_ok => 1);
make_space();
$node->start;
holds_all($node, $acknowledged, 'no acknowledged grant is lost when the WAL fills the disk');
ok(acquire($node, 'later', 'a', '1h'), 'and grants resume');

done_testing();
