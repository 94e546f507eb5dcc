# A fence with release_at_end frees its key however the transaction ends.
use v5.36;

use Tenure::Leases qw(acquire holder start_waiting hang_up);
use Tenure::Test;
use Test::More;

my $node = new_node('main');
my $admin = $node->session;

sub cancel ($session)
{
	$session->start('SELECT pg_sleep(3600)');
	$admin->poll(q{SELECT wait_event = 'PgSleep' FROM pg_stat_activity WHERE pid = $1},
		$session->pid);
	$admin->run('SELECT pg_cancel_backend($1)', $session->pid);
	return $session->result_sqlstate;
}

# After an error the client sends no ROLLBACK: the key must not wait for one.
my %endings = (
	'a commit' => sub ($session) { $session->run('COMMIT') },
	'a rollback' => sub ($session) { $session->run('ROLLBACK') },
	'an error' => sub ($session) { is($session->sqlstate('SELECT 1 / 0'), '22012', 'an error') },
	'a cancel' => sub ($session) { is(cancel($session), '57014', 'a cancel') },
	'a lost connection' => sub ($session) { hang_up($session) },
	'a termination' =>
	  sub ($session) { $admin->run('SELECT pg_terminate_backend($1)', $session->pid) },
	'an idle timeout' =>
	  sub ($session) { $session->run(q{SET idle_in_transaction_session_timeout = '10ms'}) });

for my $ending (sort keys %endings)
{
	my $session = $node->session;
	my $token = acquire($session, $ending, 'a', '1h');
	$session->run('BEGIN');
	$session->run('SELECT tenure.fence($1, $2, release_at_end => true)', $ending, $token);
	my $waiter = start_waiting($node, q{SELECT tenure.acquire($1, 'b', '1h', '1h')}, $ending);
	is(holder($admin, $ending), "a $token", 'the key is held during the transaction');
	$endings{$ending}->($session);
	cmp_ok($waiter->result, '>', $token, "and goes to the waiter after $ending");
}

done_testing();
