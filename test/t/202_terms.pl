# A token stands for one term of one owner, and a retry within that term gets it again.
use v5.36;

use Tenure::Leases qw(acquire renew holder);
use Tenure::Test;
use Test::More;

my $node = new_node('main');
my $session = $node->session;

sub expire ($key, $owner)
{
	renew($session, $key, $owner, '1ms');
	return poll_until('the deadline', sub { !holder($session, $key) });
}

subtest 'the token of an earlier term does nothing in a later one' => sub {
	my $first = acquire($session, 'leader', 'a', '1h');
	expire('leader', 'a');
	my $second = acquire($session, 'leader', 'b', '1h');
	expire('leader', 'b');
	my $third = acquire($session, 'leader', 'a', '1h');
	ok($first < $second && $second < $third, 'tokens rise');

	is($session->value(q{SELECT tenure.renew('leader', 'a', '1ms', $1)}, $first), 0, 'renew');
	is($session->value(q{SELECT tenure.release('leader', 'a', $1)}, $first), 0, 'release');
	is($session->value(q{SELECT tenure.transfer('leader', 'a', $2, '1h', $1)}, $first, $_),
		undef, "transfer to $_")
	  for qw(a b);
	is($session->sqlstate(q{SELECT tenure.fence('leader', $1, true)}, $first), '55T01', 'fence');
	is(holder($session, 'leader'), "a $third", 'the later term goes on');
};

subtest 'a retry after a lost reply gets the same token' => sub {
	my $elect = q{SELECT tenure.acquire_or_renew('queue', $1, '1h')};
	my $unheard = $node->session->start($elect, 'a');
	my $token = $session->poll(q{SELECT token FROM tenure.inspect('queue')});
	$session->run('SELECT pg_terminate_backend($1, 60000)', $unheard->pid);

	is($node->value($elect, 'a'), $token, 'on another connection');
	is($node->value($elect, 'b'), undef, 'while a rival loses');
	$node->crash;
	is($node->value($elect, 'a'), $token, 'and after a crash');
};

done_testing();
