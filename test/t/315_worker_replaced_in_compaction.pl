# A new worker carries on from a compaction that the old one committed, and never told of.
use v5.36;

use Tenure::Leases qw(acquire all_leases stall_commits worker_waiting_for);
use Tenure::Test;
use Test::More;

my $node = new_node('main');
my $session = $node->session;
my %leases = map { $_ => 'a ' . acquire($session, $_, 'a', '1h') } 1 .. 20;
my $churn = q{SELECT tenure.key_set('churn', repeat('x', 200000), '1h')};

# The commit that ends a compaction is the first to delete rows.
$session->run(<<~'SQL');
	CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql
		AS $$BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END$$;
	CREATE TRIGGER pause AFTER DELETE ON tenure.journal EXECUTE FUNCTION pause();
	ALTER TABLE tenure.journal ENABLE ALWAYS TRIGGER pause;
	SELECT pg_advisory_lock(1)
	SQL
my $writer = spawn(
	sub {
		my $client = $node->session;
		1 while eval { $client->value($churn) }
	});
my $worker = worker_waiting_for($session, 'advisory');
my $oldest = $session->value('SELECT min(id) FROM tenure.journal');

my $resume = stall_commits($node);
$session->run('SELECT pg_advisory_unlock(1)');
worker_waiting_for($session, 'SyncRep');
$session->run('SELECT pg_terminate_backend($1, 60000)', $worker);
cmp_ok($session->value('SELECT min(id) FROM tenure.journal'),
	'>', $oldest, 'the old worker has deleted rows');

# The new one's first commit is on disk, and it gets no further.
worker_waiting_for($session, 'SyncRep', $worker);
$node->crash;
$resume->();
$writer->finish;
$session = $node->session;
is_deeply(all_leases($session), \%leases, 'the journal loads, with every lease');

for my $round (1 .. 3)
{
	$oldest = $session->value('SELECT min(id) FROM tenure.journal');
	$session->run('SELECT pg_terminate_backend($1, 60000)', $node->worker_pid);
	ok($session->poll("$churn AND (SELECT min(id) > \$1 FROM tenure.journal)", $oldest),
		"replacement $round compacts too");
}
$node->crash;
is_deeply(all_leases($node), \%leases, 'and loses nothing');

done_testing();
