# A waiter that gives up, in whatever way, leaves the queue and holds nothing.
use v5.36;

use Tenure::Leases qw(acquire release holder start_waiting hang_up);
use Tenure::Test;
use Test::More;

my $node = new_node('main');
my $admin = $node->session;
my $wait = q{SELECT tenure.acquire($1, $2, '1h', '1h')};

my %exits = (
	cancelled => sub ($waiter) { kill 'INT', $waiter->pid },
	terminated => sub ($waiter) { kill 'TERM', $waiter->pid },
	disconnected => \&hang_up);

for my $exit (sort keys %exits)
{
	acquire($admin, $exit, 'a', '1h');
	my ($first, $second) = map { start_waiting($node, $wait, $exit, $_) } qw(first second);
	$exits{$exit}->($first);
	$admin->poll('SELECT count(*) = 1 FROM tenure.waiters');
	release($admin, $exit, 'a');
	my $token = $second->result;
	is(holder($admin, $exit), "second $token", "a $exit waiter is passed over");

	# Here the key is free and the wake-up has gone to the one that leaves.
	($first, $second) = map { start_waiting($node, $wait, $exit, $_) } qw(third fourth);
	kill 'STOP', $first->pid;
	release($admin, $exit, 'second');
	$exits{$exit}->($first);
	kill 'CONT', $first->pid;
	$token = $second->result;
	is(holder($admin, $exit), "fourth $token", 'also when its turn had come');
}

my $token = acquire($admin, 'busy', 'a', '1h');
my $session = $node->session;
my $sent = now();
is($session->value(q{SELECT tenure.acquire('busy', 'b', '1h', '300ms')}), undef, 'a wait runs out');
cmp_ok(now() - $sent, '>=', 0.3, 'after its whole time');
is($admin->value('SELECT count(*) FROM tenure.waiters'), 0, 'and leaves the queue');

is( $session->sqlstate(
		q{SET statement_timeout = '300ms'; SELECT tenure.acquire('busy', 'b', '1h', '1h')}),
	'57014',
	'statement_timeout ends a wait');
is($admin->value('SELECT count(*) FROM tenure.waiters'), 0, 'which leaves the queue');

my $waiter = start_waiting($node, $wait, 'busy', 'killed');
$node->kill_backend($waiter->pid);
is($node->value('SELECT count(*) FROM tenure.waiters'), 0, 'a killed waiter is gone');
is(holder($node, 'busy'), "a $token", 'and the holder is not');

$waiter = start_waiting($node, $wait, 'busy', 'b');
$node->value('SELECT tenure.reset()');
cmp_ok($waiter->result, '>', $token, 'a reset wakes a waiter');

$admin = $node->session;
$admin->run(q{SELECT tenure.create_namespace('doomed')});
acquire($admin, 'busy', 'a', '1h', 'doomed');
$waiter = start_waiting($node, q{SELECT tenure.acquire('busy', 'b', '1h', '1h', 'doomed')});
$admin->run(q{SELECT tenure.drop_namespace('doomed')});
is($waiter->result_sqlstate, '42704', 'the drop of its namespace gives it an error');

$waiter = start_waiting($node, $wait, 'busy', 'c');
ok($node->stop('fast'), 'a waiter does not hold up a shutdown');

done_testing();
