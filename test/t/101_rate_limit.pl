# rate_limit admits what the generic cell rate algorithm says, alone and under contention.
use v5.36;

use List::Util qw(max min sum0);
use Tenure::Leases qw(sleep_until);
use Tenure::Test;
use Test::More;

my $node = new_node('main');
my $session = $node->session;
$session->run(q{SELECT tenure.create_namespace('fast', durable => false)});

# The server reads the client's clock, at some time between "sent" and "answered".
sub attempt ($client, $key, $max_calls, $per, $cost, $namespace = 'default')
{
	my $sent = now();
	my $wait_ms = $client->value('SELECT tenure.rate_limit($1, $2, $3, $4, $5)',
		$key, $max_calls, "$per s", $cost, $namespace);
	return { sent => $sent, answered => now(), wait => $wait_ms / 1000, cost => $cost };
}

subtest 'each answer is the one that the algorithm gives' => sub {
	my ($max_calls, $per, $rounding) = (10, 0.2, 0.00001);
	my ($earliest, $latest) = (0, 0);    # bounds on the theoretical arrival time
	my (@wrong, $admitted, $refused);
	srand 1;
	until (min($admitted // 0, $refused // 0) >= 60)
	{
		sleep_until(now() + (rand() < 0.01 ? 1.5 * $per : rand 0.01));
		my $call = attempt($session, 'model', $max_calls, $per, (1, 1, 2, 3, $max_calls)[ rand 5 ]);
		my $price = $call->{cost} * $per / $max_calls;
		my $least = max($earliest - $call->{answered}, 0) + $price - $per - $rounding;
		my $most = max($latest - $call->{sent}, 0) + $price - $per + $rounding;
		push @wrong, "$call->{wait} s is not between $least and $most"
		  if $call->{wait} < $least || ($call->{wait} > 0 && $call->{wait} > $most + 0.001);
		if ($call->{wait} > 0)
		{
			$refused++;
			next;
		}
		$admitted++;
		$earliest = max($earliest, $call->{sent}) + $price;
		$latest = max($latest, $call->{answered}) + $price;
	}
	is_deeply(\@wrong, [], "$admitted calls admitted and $refused refused");
};

subtest 'the time to wait is enough' => sub {
	my $call = poll_until(
		'a refusal',
		sub {
			my $next = attempt($session, 'patient', 2, 1, 1);
			return $next->{wait} > 0 && $next;
		});
	sleep_until($call->{answered} + $call->{wait});
	is(attempt($session, 'patient', 2, 1, 1)->{wait}, 0, 'the next call is admitted');
};

for my $namespace (qw(default fast))
{
	my @admitted = in_parallel(
		8,
		sub ($i) {
			my $client = $node->session;
			return
			  scalar grep { attempt($client, 'burst', 500, 3e7, 1, $namespace)->{wait} == 0 }
			  1 .. 150;
		});
	is(sum0(@admitted), 500, "$namespace: racing clients share exactly one burst");
}

subtest 'racing clients never exceed the rate' => sub {
	my ($max_calls, $per) = (20, 0.2);
	my @calls = map { @$_ } in_parallel(
		8,
		sub ($i) {
			my $client = $node->session;
			my @admitted;
			while (@admitted < 25)
			{
				my $call = attempt($client, 'steady', $max_calls, $per, 1, 'fast');
				push @admitted, $call if $call->{wait} == 0;
			}
			return \@admitted;
		});
	@calls = sort { $a->{answered} <=> $b->{answered} } @calls;
	my $excess = 0;
	for my $start (map { $_->{sent} } @calls)
	{
		my $count = 0;
		$excess = max($excess, ++$count - $max_calls * (1 + ($_->{answered} - $start) / $per))
		  for grep { $_->{sent} >= $start } @calls;
	}
	is($excess, 0, 'no stretch of time has more than a burst and its share');
};

$node->crash;
cmp_ok(attempt($node, 'burst', 500, 3e7, 1)->{wait}, '>', 0, 'a used burst stays used in a crash');

done_testing();
