# A step of the wall clock ends no lease early, unless it is across a restart and beyond the skew.
use v5.36;

use Tenure::Leases qw(acquire renew holder held_until statistic start_waiting hang_up);
use Tenure::Test;
use Tenure::WallClock qw(preload_clock step_clock);
use Test::More;

my $DAY = 86_400;
my $SKEW = 600;
my $TTL = 300;

preload_clock();
my $node = new_node('main', conf => "tenure.max_clock_skew = '$SKEW s'");
$node->value(q{SELECT tenure.create_namespace('memory', durable => false)});

sub wall_clock ()
{
	return $node->value('SELECT extract(epoch FROM clock_timestamp())');
}

# Returns the lease's token, and the time until which its owner holds it.
sub take ($key)
{
	my $sent = now();
	return (acquire($node, $key, 'a', "$TTL s"), $sent + $TTL);
}

sub crash_across ($step)
{
	$node->stop('immediate');
	step_clock($step);
	$node->start;
	return;
}

for my $step ($DAY, -$DAY)
{
	subtest "a step of $step s while the server runs" => sub {
		my $key = "running $step";
		my ($token, $promised) = take($key);
		my $latest = now() + $TTL;
		my $waiter = start_waiting($node, q{SELECT tenure.acquire($1, 'b', '1h', '1h')}, $key);
		my ($wall, $commits) = (wall_clock(), statistic($node, 'commits'));
		step_clock($step);
		cmp_ok(abs(wall_clock() - $wall - $step), '<', $TTL, 'the server sees it');

		$node->value('SELECT tenure.flush_expired()');
		is(holder($node, $key), "a $token", 'the lease is held');
		cmp_ok(held_until($node, $key), '>=', $promised, 'no shorter');
		cmp_ok(held_until($node, $key), '<', $latest + $TTL, 'and no longer');
		ok(!$waiter->ready, 'a waiter goes on waiting');
		hang_up($waiter);

		ok($node->poll('SELECT commits > $1 FROM tenure.stats', $commits), 'the step is recorded');
		$node->crash;
		cmp_ok(held_until($node, $key), '>=', $promised, 'so a crash does not count it as time');
	};
}

subtest 'a step ahead across a crash, within the skew' => sub {
	my ($token, $promised) = take('within');
	my $sent = now();
	acquire($node, 'job', 'a', '1min', 'memory');
	crash_across($SKEW - 10);
	is(holder($node, 'within'), "a $token", 'the lease is held');
	cmp_ok(held_until($node, 'within'), '>=', $promised, 'for as long as was promised');
	my $pause = $node->value(<<~'SQL') // 0;
		SELECT extract(epoch FROM paused_until - now()) FROM tenure.namespaces WHERE name = 'memory'
		SQL
	cmp_ok(now() + $pause, '>=', $sent + 60, 'a pause outlasts a lease that was not durable');
};

subtest 'a step back across a crash, beyond the skew' => sub {
	my ($token, $promised) = take('back');
	crash_across(-$DAY);
	cmp_ok(held_until($node, 'back'), '>=', $promised, 'the lease is no shorter');
	cmp_ok(held_until($node, 'back'), '<', now() + $TTL + $SKEW + 1, 'nor longer by the step');
	ok(renew($node, 'back', 'a', '50ms'), 'it can be renewed');
	cmp_ok($node->value(q{SELECT tenure.acquire('back', 'b', '1h', '1min')}),
		'>', $token, 'and expires');
};

subtest 'a step ahead across a crash, beyond the skew' => sub {
	my ($token) = take('beyond');
	crash_across($DAY);
	is(renew($node, 'beyond', 'a', '1h'), 0, 'the lease ends early');
	is($node->session->sqlstate(q{SELECT tenure.fence('beyond', $1)}, $token),
		'55T01', 'its token fails a fence');
	cmp_ok(acquire($node, 'beyond', 'b', '1h'), '>', $token, 'and the next is greater');
};

done_testing();
