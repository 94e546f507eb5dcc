# Clients that stall past their TTL lose no update under a fence, and do without one.
use v5.36;

use Tenure::Leases qw(release);
use Tenure::Test;
use Test::More;
use Time::HiRes qw(sleep);

my $TTL = 0.1;
my $CLIENTS = 6;
my $DEPOSITS = 20;

my $node = new_node('main');
my $session = $node->session;
$session->run('CREATE TABLE account AS SELECT id, 0 AS balance FROM generate_series(0, 1) AS id');

sub maybe_stall ()
{
	sleep $TTL * (1 + rand) if rand() < 0.1;
	return;
}

# Returns how the transaction ended.
sub deposit ($client, $account, $fenced)
{
	my $key = "account:$account";
	my $token = $client->poll('SELECT tenure.acquire($1, $2, $3, $4)', $key, $$, "$TTL s", '1min');
	my $balance = $client->value('SELECT balance FROM account WHERE id = $1', $account);
	maybe_stall();
	$client->run('BEGIN');
	my $state = $fenced ? $client->sqlstate('SELECT tenure.fence($1, $2)', $key, $token) : '00000';
	if ($state ne '00000')
	{
		$client->run('ROLLBACK');
		return "$state at the fence";
	}
	$client->run('UPDATE account SET balance = $2 WHERE id = $1', $account, $balance + 1);
	maybe_stall();
	$state = $client->sqlstate('COMMIT');
	release($client, $key, $$);
	return "$state at the commit";
}

sub bank_client ($fenced)
{
	my $client = $node->session(application_name => 'bank');
	my %endings = ('00000 at the commit' => 0);
	$endings{ deposit($client, int rand 2, $fenced) }++
	  while $endings{'00000 at the commit'} < $DEPOSITS;
	return \%endings;
}

# Returns the money in the bank, and how many transactions ended in each way.
sub run_bank ($fenced)
{
	$session->run('UPDATE account SET balance = 0');
	my @clients = map {
		spawn(sub { bank_client($fenced) })
	} 1 .. $CLIENTS;
	while (my @running = grep { $_->running } @clients)
	{
		my $backend = $session->value(<<~'SQL');
			SELECT pid FROM pg_stat_activity WHERE application_name = 'bank' ORDER BY random() LIMIT 1
			SQL
		my $victim = $backend && rand() < 0.5 ? $backend : $running[ rand @running ]->pid;
		kill 'STOP', $victim;
		sleep 1.5 * $TTL;
		kill 'CONT', $victim;
		sleep $TTL;
	}
	my %endings;
	for my $result (map { $_->result } @clients)
	{
		$endings{$_} += $result->{$_} for keys %$result;
	}
	note explain \%endings;
	return ($session->value('SELECT sum(balance) FROM account'), \%endings);
}

my ($money, $endings) = run_bank(1);
is($money, $CLIENTS * $DEPOSITS, 'with a fence, every committed deposit is there');
is_deeply(
	[ sort keys %$endings ],
	[ '00000 at the commit', '55T01 at the commit', '55T01 at the fence' ],
	'stalled clients were refused at the fence and at the commit');

($money) = run_bank(0);
cmp_ok($money, '<', $CLIENTS * $DEPOSITS, 'without one, deposits are lost');

done_testing();
