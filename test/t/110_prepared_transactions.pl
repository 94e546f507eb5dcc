# PREPARE TRANSACTION is refused while a fence or a release is pending, and only then.
use v5.36;

use Tenure::Leases qw(acquire holder);
use Tenure::Test;
use Test::More;

my $node = new_node('main', conf => 'max_prepared_transactions = 1');
my $session = $node->session;
$session->run('CREATE TABLE ledger (entry text)');

my $write = q{INSERT INTO ledger VALUES ('written')};
my $fence = q{SELECT tenure.fence('k', token) FROM tenure.inspect('k')};
my $fence_to_end = q{SELECT tenure.fence('k', token, true) FROM tenure.inspect('k')};
my $release = q{SELECT tenure.release('k', 'a')};

for my $case (
	[ 'a fence', "$write; $fence", '0A000', 'held' ],
	[ 'a pending release', "$write; $release", '0A000', 'free' ],
	[ 'release_at_end', "SAVEPOINT s; $fence_to_end; ROLLBACK TO s; $write", '0A000', 'free' ],
	[ 'a dropped fence', "SAVEPOINT s; $fence; ROLLBACK TO s; $write", '00000', 'held' ],
	[ 'a finished release', "$release; $write", '00000', 'free' ],
	[ 'a key write', qq{$write; SELECT tenure.key_set('k', 'v', '1h')}, '00000', 'held' ])
{
	my ($name, $statements, $state, $lease) = @$case;
	acquire($session, 'k', 'a', '1h');
	$session->run("BEGIN; $statements");
	is($session->sqlstate(q{PREPARE TRANSACTION 'p'}), $state, "after $name, PREPARE gives $state");
	is(holder($node, 'k') ? 'held' : 'free', $lease, "the lease is $lease");
	$session->run(q{COMMIT PREPARED 'p'}) if $state eq '00000';
}
is($session->value('SELECT count(*) FROM ledger'), 3, 'only the prepared transactions wrote');

done_testing();
