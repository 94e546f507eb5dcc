# A caller that the worker would wait for gets an error, never a hang.
use v5.36;

use Tenure::Leases qw(acquire holder stall_journal start_waiting);
use Tenure::Test;
use Test::More;

my $node = new_node('main', conf => "statement_timeout = '1min'");
my $take = q{SELECT tenure.acquire('job', 'a', '1h')};
my $token = acquire($node, 'kept', 'a', '1h');

sub is_refused ($session, $name)
{
	is($session->sqlstate($take), '40P01', $name);
	like($session->error, qr/worker is waiting for a lock/, 'the error says why');
	$session->run('ROLLBACK');
	is(holder($session, 'job'), undef, 'the caller holds nothing');
	return;
}

is_refused(stall_journal($node), 'the caller has locked the journal');

my $reader = $node->session;
$reader->run('BEGIN; SELECT count(*) FROM tenure.journal');
my $vacuum = start_waiting($node, 'VACUUM FULL tenure.journal');
is_refused($reader, 'the worker is queued behind a command that waits for the caller');
is($vacuum->result_sqlstate, '00000', 'and that command finishes');

$node->restart;
my $first = $node->session;
$first->run('BEGIN; LOCK TABLE tenure.journal');
is_refused($first, 'the caller keeps the worker from loading');
is(holder($node, 'kept'), "a $token", 'no lease is lost');

$node->session->run('CREATE DATABASE fresh');
my $creator = $node->session(dbname => 'fresh');
$creator->run('BEGIN; CREATE EXTENSION pg_tenure');
is($creator->sqlstate($take), '55000', 'the caller has not committed CREATE EXTENSION');
like($creator->error, qr/Commit first/, 'and is told to');
$creator->run('ROLLBACK');
$creator->run('CREATE EXTENSION pg_tenure');
ok($creator->value($take), 'which works');

done_testing();
