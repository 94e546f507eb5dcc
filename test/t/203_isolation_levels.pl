# Contending calls never raise a serialization failure, at any isolation level.
use v5.36;

use List::Util qw(sum);
use Tenure::Leases qw(statistic);
use Tenure::Test;
use Test::More;

my $node = new_node('main');

# Returns how often it won the key. Any error fails the process.
sub contend ($level, $owner)
{
	my $session = $node->session;
	my $wins = 0;
	for (1 .. 25)
	{
		$session->run("BEGIN ISOLATION LEVEL $level; SELECT count(*) FROM pg_class");
		$session->run(q{SELECT tenure.key_incr($1, 1, '1h')}, $level);
		my $token = $session->value(q{SELECT tenure.acquire($1, $2, '1h', '3min')}, $level, $owner);
		$session->run('SELECT tenure.fence($1, $2)', $level, $token);
		$session->run(q{SELECT tenure.renew($1, $2, '2h')}, $level, $owner);
		$wins += $session->value('SELECT tenure.release($1, $2)', $level, $owner);
		$session->run('COMMIT');
	}
	return $wins;
}

for my $level ('read committed', 'repeatable read', 'serializable')
{
	$node->value('SELECT tenure.reset_stats()');
	is(sum(in_parallel(6, sub ($i) { contend($level, "c$i") })), 150, "$level: every turn works");
	is($node->value('SELECT tenure.key_get($1)', $level), 150, 'and is counted');
	cmp_ok(statistic($node, 'waits'), '>', 0, 'under contention');
}

done_testing();
