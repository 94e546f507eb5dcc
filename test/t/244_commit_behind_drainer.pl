# A call that waits for a pinned grant keeps new pins out, so a stream of commits cannot starve it.
use v5.36;

use Tenure::Leases qw(acquire answer_or_wait await_exit start_waiting);
use Tenure::Test;
use Test::More;

my $node = new_node('main', conf => "statement_timeout = '30s'");
my $admin = $node->session;

sub begin_fenced (@keys)
{
	my $session = $node->session;
	$session->run('BEGIN');
	$session->run('SELECT tenure.fence($1, token) FROM tenure.inspect($1)', $_) for @keys;
	return $session;
}

# Holds one commit after its check, as fence_pinned.spec does. The call queues behind that, and a
# second commit behind the call. That one pins "other" before it comes to "key".
sub line_up ($call)
{
	$admin->run('SELECT tenure.reset()');
	acquire($admin, $_, 'a', '1h') for qw(key other);
	my %line = (
		gate => $node->session,
		first => begin_fenced('key'),
		second => begin_fenced(qw(key other)));
	$line{first}->run('CREATE TEMPORARY TABLE brake () ON COMMIT DROP');
	$line{gate}->run('BEGIN; LOCK TABLE pg_seclabel IN SHARE MODE');
	$node->wait_until_blocked($line{first}->start('COMMIT'));
	$line{caller} = start_waiting($node, "SELECT tenure.$call");
	answer_or_wait($admin, $line{second}->start('COMMIT'));
	ok(!$line{second}->ready, 'a later commit waits');
	return \%line;
}

for my $call (q{transfer('key', 'a', 'b', '1h')}, q{force_release('key')}, 'reset()')
{
	subtest "$call goes first" => sub {
		my $line = line_up($call);
		$line->{gate}->run('COMMIT');
		is($line->{first}->result_sqlstate, '00000', 'the first commit succeeds');
		ok($line->{caller}->result, 'then the call');
		is($line->{second}->result_sqlstate, '55T01', 'and the later commit fails');
	};

	subtest "$call is cancelled" => sub {
		my $line = line_up($call);
		$admin->run('SELECT pg_cancel_backend($1)', $line->{caller}->pid);
		is($line->{caller}->result_sqlstate, '57014', 'the call ends');
		is($line->{second}->result_sqlstate, '00000', 'and the later commit succeeds');
		$line->{gate}->run('COMMIT');
		is($line->{first}->result_sqlstate, '00000', 'as does the first');
	};
}

subtest 'a commit that waits' => sub {
	my $line = line_up(q{force_release('key')});
	is($admin->sqlstate(q{SELECT tenure.release('other', 'a')}), '00000', 'keeps no pin');
	$line->{gate}->run('COMMIT');
	is_deeply([ map { $_->result_sqlstate } $line->@{qw(first caller second)} ],
		[qw(00000 00000 55T01)], 'and fails in its turn');
};

subtest 'a commit after DROP EXTENSION' => sub {
	my $session = $node->session;
	my $token = acquire($session, 'dropped', 'a', '1h');
	$session->run('BEGIN');
	$session->run(q{SELECT tenure.fence('dropped', $1)}, $token);
	my $worker = $node->worker_pid;
	$admin->run('DROP EXTENSION pg_tenure');
	await_exit($worker);
	is($session->sqlstate('COMMIT'), '55T01', 'fails');
};

done_testing();
