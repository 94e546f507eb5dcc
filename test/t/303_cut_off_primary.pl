# A primary that is cut off from its synchronous standby stops vouching for leases.
use v5.36;

use Tenure::Leases qw(acquire start_waiting start_renewing);
use Tenure::Test;
use Test::More;

my $TTL = 4;
my $primary = new_node('primary', conf => 'tenure.synchronous_failover = on');
my $standby = $primary->standby('standby', synchronous => 1);
my $admin = $primary->session;
$admin->run(q{SELECT tenure.create_namespace('memory', durable => false)});

# The old primary keeps running, and these clients keep renewing for as long as it answers.
my (%tokens, %renewers);
for my $namespace (qw(default memory))
{
	$tokens{$namespace} = acquire($admin, 'leader', 'a', "$TTL s", $namespace);
	$renewers{$namespace} = start_renewing($primary, 'leader', 'a', $TTL, $namespace);
}
$admin->poll('SELECT renewals > 20 FROM tenure.stats');
$standby->promote;

my %rivals;
for my $namespace (keys %tokens)
{
	$rivals{$namespace} = spawn(
		sub {
			my $token = $standby->value(q{SELECT tenure.acquire('leader', 'b', '1min', '1min', $1)},
				$namespace);
			return { token => $token, at => now() };
		});
}
my $newcomer = start_waiting($primary, q{SELECT tenure.acquire('new', 'a', '1h')});
$_->finish for values %rivals;
ok(!$newcomer->ready, 'the old primary makes no new grant');
is($admin->sqlstate(q{SELECT tenure.fence('leader', $1)}, $tokens{default}),
	'55T01', 'or passes a fence');
cmp_ok($admin->value('SELECT journal_lag_ms FROM tenure.stats'),
	'>', 1000, 'its statistics show why');

$primary->stop('immediate');
for my $namespace (sort keys %tokens)
{
	my $rival = $rivals{$namespace}->result;
	cmp_ok($rival->{token}, '>', $tokens{$namespace},
		"$namespace: a rival wins on the new primary");
	cmp_ok($rival->{at}, '>=', $renewers{$namespace}->result, 'after the last renewal has run out');
}

done_testing();
