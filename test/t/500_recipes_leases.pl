# The lease recipes of docs/recipes.md, as printed.
use v5.36;

use Tenure::Docs qw(code_blocks run_script);
use Tenure::Test;
use Test::More;

my $node = new_node('main');
my $admin = $node->session;
run_script($node, code_blocks('recipes', 'Trying them'));

sub failure_of ($script, %variables)
{
	return eval { run_script($node, $script, %variables); 'no error' } // $@;
}

# Stands for the passing of a TTL.
sub expire ($key)
{
	$admin->run(q{SELECT tenure.renew($1, owner, '1ms') FROM tenure.inspect($1)}, $key);
	$admin->poll('SELECT count(*) = 0 FROM tenure.inspect($1)', $key);
	return;
}

# What a script reads if it starts to wait while the holder is about to add 1.
sub read_behind_a_holder ($script)
{
	my $token = $admin->value(q{SELECT tenure.acquire('account:7', 'holder', '10min')});
	my $reader = spawn(sub { run_script($node, $script, me => 'reader') });
	$admin->poll('SELECT count(*) FROM tenure.waiters');
	$admin->run('UPDATE accounts SET balance = balance + 1 WHERE id = 7');
	$admin->run(q{SELECT tenure.release('account:7', 'holder', $1)}, $token);
	return $reader->result;
}

subtest 'a snapshot from before the grant misses the last holder\'s write' => sub {
	my ($stale) = code_blocks('recipes', 'What a transaction does not cover');
	is(read_behind_a_holder($stale), 0, 'at REPEATABLE READ');
	is(read_behind_a_holder($stale =~ s/REPEATABLE READ/SERIALIZABLE/r), 1, 'at SERIALIZABLE');
	is(read_behind_a_holder($stale =~ s/\A(.*\n)(.*\n)/$2$1/r), 3, 'not with the acquire first');
	is(read_behind_a_holder($stale =~ s/REPEATABLE READ/READ COMMITTED/r),
		4, 'nor at READ COMMITTED');
};

subtest 'a rollback undoes no call' => sub {
	run_script($node, <<~'SQL');
		SELECT tenure.acquire('released', 'me', '10min');
		BEGIN;
		INSERT INTO nightly_reports VALUES ('rolled back');
		SELECT tenure.acquire('kept', 'me', '10min'), tenure.release('released', 'me');
		SELECT tenure.key_incr('counter', 1, '10min'), tenure.accept_add('cache', '{1}');
		ROLLBACK;
		SQL
	is($admin->value(q{SELECT owner FROM tenure.inspect('kept')}), 'me', 'an acquire');
	is($admin->value(q{SELECT owner FROM tenure.inspect('released')}), undef, 'a release');
	is($admin->value(q{SELECT tenure.key_get('counter')}), 1, 'a key write');
	is_deeply($admin->value(q{SELECT tenure.accept_consume('cache')}), [1], 'a cache call');
};

subtest 'leader election' => sub {
	my ($campaign, $write, $step_down, $hand_over) = code_blocks('recipes', 'Leader election');
	my @tokens = in_parallel(4, sub ($i) { run_script($node, $campaign, me => "node$i") });
	is(scalar(grep { $_ } @tokens), 1, 'one of four leads');
	my %first = $admin->row(q{SELECT owner AS me, token FROM tenure.inspect('leader')})->%*;
	is(run_script($node, $campaign, %first), $first{token}, 'and keeps its token');
	run_script($node, $write, %first);

	expire('leader');
	my %second = (me => 'second', token => run_script($node, $campaign, me => 'second'));
	like(failure_of($write, %first), qr/55T01/, 'a deposed leader cannot write');
	run_script($node, $write, %second);
	is_deeply(
		$admin->value('SELECT array_agg(leader) FROM decisions'),
		[ $first{me}, 'second' ],
		'each wrote in its own term');

	my $token = run_script($node, $hand_over, %second, successor => 'third');
	is(run_script($node, $campaign, %second), q{}, 'after a handover the old leader follows');
	is(run_script($node, $campaign, me => 'third'), $token, 'and the successor has the token');
	run_script($node, $step_down, me => 'third', token => $token);
	cmp_ok(run_script($node, $campaign, %second), '>', $token, 'stepping down frees the key');
};

subtest 'a cron job runs once' => sub {
	my ($job) = code_blocks('recipes', 'A cron job that runs once');
	my $runs = 'SELECT count(*) FROM nightly_reports';
	in_parallel(4, sub ($i) { run_script($node, $job, me => "host$i") });
	is($admin->value($runs), 1, 'on four hosts at once');
	run_script($node, $job, me => 'late');
	is($admin->value($runs), 1, 'and not again on a late one');
	cmp_ok($admin->value(q{SELECT remaining_ms FROM tenure.inspect('cron:report')}),
		'<=', 300_000, 'the key is kept for hold_at_least, not for the TTL');
};

subtest 'a lock for each entity' => sub {
	my ($trigger, $deposit) = code_blocks('recipes', 'A lock for each entity');
	my $balance = 'SELECT balance FROM accounts WHERE id = 8';
	run_script($node, $trigger);
	is($admin->sqlstate('UPDATE accounts SET balance = 1'), '55T01', 'a fence is required');
	in_parallel(4, sub ($i) { run_script($node, $deposit x 25, me => $i, id => 8, amount => 1) });
	is($admin->value($balance), 100, 'no deposit is lost');

	my $blocker = $node->session;
	$blocker->run('BEGIN; LOCK accounts IN SHARE MODE');
	my $stalled = spawn(sub { failure_of($deposit, me => 'stalled', id => 8, amount => 1) });
	$admin->poll('SELECT count(*) FROM pg_locks WHERE NOT granted');
	expire('account:8');
	$blocker->run('COMMIT');
	like($stalled->result, qr/55T01/, 'a client that stalls past its TTL fails at COMMIT');
	is($admin->value($balance), 100, 'and has written nothing');
};

subtest 'a concurrency limit' => sub {
	my ($enter, $leave) = code_blocks('recipes', 'A concurrency limit');
	my @tokens = in_parallel(3, sub ($i) { run_script($node, $enter, me => $i) });
	is(scalar(grep { $_ } @tokens), 3, 'three enter');
	my $fourth = spawn(sub { run_script($node, $enter, me => 4) });
	is($admin->poll('SELECT owner FROM tenure.waiters'), 4, 'the fourth waits');
	run_script($node, $leave, me => 1, token => $tokens[0]);
	ok($fourth->result, 'and enters when one leaves');
	is($admin->value(q{SELECT count(*) FROM tenure.inspect('exports')}), 3, 'there are three');
};

subtest 'presence' => sub {
	my ($join, $heartbeat, $list) = code_blocks('recipes', 'Presence');
	my $deadline = q{SELECT expires_at FROM tenure.key_inspect('online:a')};
	run_script($node, $join, me => $_, address => "room $_") for qw(a b);
	is(run_script($node, $list), "online:a|room a\nonline:b|room b", 'members are listed');
	my $before = $admin->value($deadline);
	is(run_script($node, $heartbeat, me => 'a'), 't', 'a heartbeat');
	ok($admin->value("SELECT ($deadline) > \$1::timestamptz + '1ms'", $before),
		'extends the details');
	expire('member:b');
	is(run_script($node, $list), 'online:a|room a', 'a silent member vanishes');
	is(run_script($node, $heartbeat, me => 'b'), 'f', 'learns of it');
	run_script($node, $join, me => 'b', address => 'hall');
	like(run_script($node, $list), qr/^online:b\|hall$/m, 'and joins again');
};

done_testing();
