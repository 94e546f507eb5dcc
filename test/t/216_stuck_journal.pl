# Writes that waive their commit take only so much memory while the journal is stuck.
use v5.36;

use Tenure::Leases qw(answer_or_wait statistic stall_journal);
use Tenure::Test;
use Test::More;

my $VALUE_BYTES = 100_000;
my $BOUND = 1024 * 1024 + 2 * $VALUE_BYTES;

my $node = new_node('main');
my ($session, $writer) = map { $node->session } 1, 2;
my $write = qq{tenure.key_set('k', rpad(\$1::text, $VALUE_BYTES), '1h')};
$session->run(q{SELECT tenure.create_namespace('memory', durable => false)});
$writer->run('SET synchronous_commit = off');

my $stall = stall_journal($node);
my $written = 0;
while ($written < 100)
{
	$writer->start("SELECT $write", $written + 1);
	answer_or_wait($session, $writer);
	last unless $writer->ready;
	$written += $writer->result;
}
cmp_ok($written, '>', 1, 'the first writes do not wait');
cmp_ok(statistic($session, 'journal_backlog_bytes'), '<', $BOUND, 'a later one does');

my $impatient = $node->session;
$impatient->run(q{SET synchronous_commit = off; SET statement_timeout = '20ms'});
my @states = map { $impatient->sqlstate("SELECT $write", 0) } 1 .. 20;
is_deeply(\@states, [ ('57014') x 20 ], 'writers that give up');
cmp_ok(statistic($session, 'journal_backlog_bytes'), '<', $BOUND, 'have added nothing');
is($session->value(q{SELECT tenure.key_get('k')::int}), $written, 'and changed nothing');

is($session->value(<<~'SQL'), 1000, 'keys that are not durable are not held up, in any partition');
	SELECT count(tenure.key_set(i::text, '', '1h', 'memory')) FROM generate_series(1, 1000) AS i
	SQL

$stall->run('COMMIT');
ok($writer->result, 'the waiting write goes on when the journal does');
$session->poll('SELECT journal_backlog_bytes = 0 FROM tenure.stats');
$node->crash;
is($node->value(q{SELECT tenure.key_get('k')::int}), $written + 1, 'and reaches it');

done_testing();
