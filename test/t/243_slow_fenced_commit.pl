# A fenced commit that has passed its check is visible before the next grant, however slow it is.
use v5.36;

use Tenure::Leases qw(acquire renew stall_commits sleep_until start_waiting);
use Tenure::Test;
use Test::More;

my $node = new_node('main', conf => "tenure.cleanup_interval = '10ms'");
my $admin = $node->session;
$admin->run('CREATE TABLE work (key text)');

# Leaves a fenced commit waiting for a standby that does not exist, so not yet visible.
sub start_commit ($key, $ttl)
{
	my $writer = $node->session;
	my $token = acquire($writer, $key, 'a', '1min');
	renew($writer, $key, 'a', $ttl);
	my $resume = stall_commits($node);
	$writer->run('BEGIN');
	$writer->run('INSERT INTO work SELECT $1 FROM tenure.fence($1, $2)', $key, $token);
	$writer->start('COMMIT');
	is($node->wait_until_blocked($writer), 'SyncRep', "$key: the commit is under way");
	return ($writer, $resume);
}

sub changes ()
{
	return $admin->value('SELECT grants + transfers + releases + expirations FROM tenure.stats');
}

my %rivals = (
	expiry => q{tenure.acquire($1, 'b', '1h', '1h')},
	transfer => q{tenure.transfer($1, 'a', 'b', '1h')},
	release => q{tenure.release($1, 'a')},
	force_release => q{tenure.force_release($1)});

for my $key (sort keys %rivals)
{
	my ($writer, $resume) = start_commit($key, $key eq 'expiry' ? '5s' : '1min');
	my $before = changes();
	my $rival = start_waiting($node, "SELECT $rivals{$key}", $key);
	if ($key eq 'expiry')
	{
		sleep_until(now() + 5.1);
		$admin->run('SELECT tenure.flush_expired()');
	}
	is(changes(), $before, 'the grant stays, and no other is made');
	ok(!$rival->ready, 'the rival waits');

	$resume->();
	is($writer->result_sqlstate, '00000', 'the commit succeeds');
	ok($rival->result, 'and then the rival does');
	is($admin->value('SELECT count(*) FROM work WHERE key = $1', $key), 1,
		'with the write visible');
}

done_testing();
