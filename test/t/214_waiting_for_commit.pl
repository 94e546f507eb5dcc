# No answer runs ahead of the journal, and a call that gives up on its commit holds nothing.
use v5.36;

use Tenure::Leases qw(acquire holder all_leases statistic stall_journal start_waiting);
use Tenure::Test;
use Test::More;

my $node = new_node('main');
my $session = $node->session;
my $keys = q{ARRAY(SELECT 'batch' || i FROM generate_series(1, 1000) AS i)};

subtest 'changes, and answers that depend on them, wait' => sub {
	acquire($session, $_, 'a', '1h') for qw(transferred renewed forced released);
	my $stall = stall_journal($node);
	my @calls = map { start_waiting($node, "SELECT $_") } q{tenure.acquire('new', 'a', '1h')},
	  q{token FROM tenure.inspect('new')}, q{tenure.acquire_or_renew('new', 'a', '1h')},
	  q{tenure.transfer('transferred', 'a', 'b', '1h')}, q{tenure.renew('renewed', 'a', '2h')},
	  q{tenure.force_release('forced')}, q{tenure.release('released', 'a')},
	  q{tenure.key_add('k', 'v', '1h')}, q{NOT tenure.key_add('k', 'w', '1h')},
	  q{tenure.key_get('k')};
	cmp_ok(statistic($session, 'journal_backlog_bytes'), '>', 0, 'the statistics still answer');
	is((grep { $_->ready } @calls), 0, 'no call has');
	$stall->run('COMMIT');
	is((grep { $_->result } @calls), 10, 'until the commit');
};

subtest 'a grant that expires during the wait is not reported' => sub {
	my $stall = stall_journal($node);
	my $slow = start_waiting($node, q{SELECT tenure.acquire('brief', 'a', '1ms')});
	$session->run('SELECT pg_sleep(0.01)');
	$stall->run('COMMIT');
	is($slow->result, undef, 'the call returns NULL');
};

for my $call (
	q{tenure.acquire('one', 'a', '1h')},
	q{tenure.acquire_shared('one', 'a', '1h')},
	qq{tenure.acquire_many($keys, 'a', '1h')},
	qq{tenure.acquire_all($keys, 'a', '1h')})
{
	$session->run('SELECT tenure.reset(), tenure.flush_expired()');
	for my $ending ('pg_cancel_backend($1)', 'pg_terminate_backend($1, 60000)')
	{
		my $stall = stall_journal($node);
		my $caller = start_waiting($node, "SELECT $call");
		$session->run("SELECT $ending", $caller->pid);
		isnt($caller->result_sqlstate, '00000', "$ending ends $call");
		$stall->run('COMMIT');
		is_deeply(all_leases($session), {}, 'which holds nothing');
	}
}
acquire($session, 'later', 'a', '1h');
$node->crash;
$session = $node->session;
is_deeply([ keys %{ all_leases($session) } ], ['later'], 'nor after a crash');

subtest 'a cancelled grant stays if another call has reported it' => sub {
	my $elect = q{SELECT tenure.acquire_or_renew('retried', 'a', '1h')};
	my $stall = stall_journal($node);
	my ($first, $retry) = map { start_waiting($node, $elect) } 1, 2;
	$session->run('SELECT pg_cancel_backend($1)', $first->pid);
	is($first->result_sqlstate, '57014', 'the first call is cancelled');
	$stall->run('COMMIT');
	my $token = $retry->result // 'no token';
	is(holder($session, 'retried'), "a $token", 'its retry holds the lease');
};

subtest 'a batch waits for one commit' => sub {
	for my $call (
		qq{tenure.acquire_many($keys, 'a', '1h')},
		qq{tenure.renew_many($keys, 'a', '2h')},
		qq{tenure.release_many($keys, 'a')},
		qq{tenure.acquire_all($keys, 'a', '1h')})
	{
		my $count = 'SELECT grants + renewals + releases FROM tenure.stats';
		my $before = $session->value($count);
		my $stall = stall_journal($node);
		my $commits = statistic($session, 'commits');
		my $caller = start_waiting($node, "SELECT cardinality(array_remove($call, NULL))");
		is($session->value($count) - $before, 1000, "$call is done before any commit");
		$stall->run('COMMIT');
		is($caller->result, 1000, 'and answers after');

		# The worker may have begun one commit before the batch was complete.
		cmp_ok(statistic($session, 'commits') - $commits, '<=', 3, 'with no commit for each key');
	}
};

done_testing();
