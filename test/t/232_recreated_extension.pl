# An extension that is dropped and created again inherits nothing, but its tokens go on rising.
use v5.36;

use Tenure::Leases qw(acquire freeze_worker worker_waiting_for await_exit);
use Tenure::Test;
use Test::More;

my $node = new_node('main');
my $recreate = 'DROP EXTENSION pg_tenure; CREATE EXTENSION pg_tenure';

# For a moment after a load, tokens are ahead of the wall clock.
acquire($node, 'first', 'a', '1h');
$node->restart;
my $admin = $node->session;
my $token = acquire($admin, 'job', 'a', '1h');
for my $round (1 .. 3)
{
	$admin->run($recreate);
	my $next = acquire($admin, 'job', 'a', '1h');
	cmp_ok($next, '>', $token, "tokens rise across DROP and CREATE EXTENSION, round $round");
	$token = $next;
}

sub queue_a_record ()
{
	return $node->session->run(
		q{SET synchronous_commit = off; SELECT tenure.key_set('old', 'v', '1h')});
}

subtest 'a worker that was waiting for the old table' => sub {
	$admin->run('BEGIN; LOCK TABLE tenure.journal');
	queue_a_record();
	my $worker = worker_waiting_for($node, 'relation');
	$admin->run("$recreate; COMMIT");
	await_exit($worker);
	is($admin->value('SELECT count(*) FROM tenure.journal'), 0, 'writes nothing into the new one');
	ok(acquire($admin, 'job', 'b', '1h'), 'whose store starts empty');
};

subtest 'a worker that is told to exit with a backlog' => sub {
	my $worker = freeze_worker($node);
	queue_a_record();

	# With rows in it, the new journal looks like one that the old worker could append to.
	$admin->run(<<~"SQL");
		CREATE TABLE saved AS TABLE tenure.journal;
		$recreate;
		INSERT INTO tenure.journal TABLE saved;
		SQL
	kill $_, $worker for qw(TERM CONT);
	await_exit($worker);
	is($admin->value('SELECT count(*) FROM (TABLE tenure.journal EXCEPT TABLE saved) AS added'),
		0, 'writes nothing into the new journal');
};

done_testing();
