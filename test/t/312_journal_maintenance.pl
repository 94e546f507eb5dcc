# The journal is an ordinary table: it can be vacuumed, rewritten and published while in use.
use v5.36;

use Tenure::Leases qw(holds_all start_load finish_load);
use Tenure::Test;
use Test::More;

my $node = new_node('main', init => { allows_streaming => 'logical' });
my $session = $node->session;
$session->run('CREATE PUBLICATION everything FOR ALL TABLES');
$session->run(q{SELECT pg_create_logical_replication_slot('slot', 'pgoutput')});

# Makes the worker compact, and so delete rows.
sub compact ()
{
	my $oldest = $session->value('SELECT min(id) FROM tenure.journal');
	return $session->poll(<<~'SQL', $oldest);
		SELECT tenure.key_set('churn', repeat('x', 500000), '1h')
			AND (SELECT min(id) > $1 FROM tenure.journal)
		SQL
}

my $load = start_load($node);
for my $command (
	'VACUUM FULL tenure.journal',
	'CLUSTER tenure.journal USING journal_pkey',
	'REINDEX TABLE CONCURRENTLY tenure.journal',
	'VACUUM (FREEZE, ANALYZE) tenure.journal')
{
	is($session->sqlstate($command), '00000', $command);
	ok(compact(), 'the worker goes on writing and deleting');
}
my ($acknowledged, $error) = finish_load($load);
is($error, undef, 'no call has failed');

# The first byte of a message of the replication protocol is its type.
my $messages = $session->value(<<~'SQL');
	SELECT string_agg(DISTINCT chr(get_byte(data, 0)), '')
	FROM pg_logical_slot_get_binary_changes(
		'slot', NULL, NULL, 'proto_version', '1', 'publication_names', 'everything')
	SQL
like($messages, qr/D.*I/, 'the publication carries the deletes and inserts');

$node->crash;
holds_all($node, $acknowledged, 'every lease is there after a crash');

done_testing();
