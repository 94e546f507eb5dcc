# A lease that has only been renewed in memory, for longer than its TTL, survives a crash.
use v5.36;

use Tenure::Leases qw(acquire holder held_until statistic sleep_until start_renewing);
use Tenure::Test;
use Test::More;

my $TTL = 5;

# Longer than the TTL and the margins that a load adds to a journalled deadline.
my $RENEWING = $TTL + 3.5;

my %faults = (
	killed_backend => sub ($node) { $node->kill_backend },
	killed_worker => sub ($node) { $node->kill_backend($node->worker_pid) },
	immediate_stop => sub ($node) { $node->crash });
my $node = new_node('main');

for my $key (sort keys %faults)
{
	my $token = acquire($node, $key, 'a', "$TTL s");
	my $granted = now();
	my $renewer = start_renewing($node, $key, 'a', $TTL);
	sleep_until($granted + $RENEWING);
	is($node->value(<<~'SQL', $key), 1, "$key: only the grant is in the journal");
		SELECT count(*) FROM tenure.journal WHERE position(convert_to($1, 'UTF8') IN data) > 0
		SQL

	$faults{$key}->($node);
	is(holder($node, $key), "a $token", 'the lease keeps its owner and token');
	cmp_ok(held_until($node, $key), '>=', $renewer->result, 'for as long as was promised');
}

$node->value('SELECT tenure.reset()');
acquire($node, 'idle', 'a', '1h');
my $commits = statistic($node, 'commits');
sleep_until(now() + 2.5);
is(statistic($node, 'commits'), $commits, 'with no renewals, nothing is written');

done_testing();
