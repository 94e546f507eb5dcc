# No call shows a key write that a crash could take back. Keys that are not durable never wait.
use v5.36;

use Tenure::Leases qw(stall_journal start_waiting);
use Tenure::Test;
use Test::More;

my $node = new_node('main', conf => "statement_timeout = '1min'");
my $session = $node->session;
my $contents = q{SELECT string_agg(key || '=' || value, ' ' ORDER BY key) FROM tenure.key_scan('')};

my @readers = (
	q{tenure.key_get('k')},
	q{tenure.key_get_bytes('k')},
	q{tenure.key_get_many('{k}')},
	q{count(*) FROM tenure.key_inspect('k')},
	q{count(*) FROM tenure.key_scan('k')},
	q{count(*) FROM tenure.keys},
	q{tenure.key_swap('k', 'other', 'v', '1h')},
	q{tenure.key_delete('k', 'other')});

# Returns the readers that answer while the journal is stalled, and the sessions of the others.
sub answering ()
{
	my @waiting;
	my @answered = grep {
		!eval { push @waiting, start_waiting($node, "SELECT $_") }
	} @readers;
	return (\@answered, @waiting);
}

for my $write (
	q{key_set('k', '2', '1h')},
	q{key_set_many('{k}', '{2}', '1h')},
	q{key_swap('k', '1', '2', '1h')},
	q{key_incr('k', 1, '1h')},
	q{key_persist('k')},
	q{key_expire('k', '1ms')},
	q{key_take('k')},
	q{key_delete('k')},
	'reset()')
{
	$session->run(q{SELECT tenure.key_set('k', '1', '1h')});
	my $stall = stall_journal($node);
	my $writer = start_waiting($node, "SELECT tenure.$write");
	my ($answered, @waiting) = answering();
	is_deeply($answered, [], "no reader answers before $write is committed");
	$stall->run('COMMIT');
	$_->result for $writer, @waiting;
}

subtest 'a crash takes back what nobody has seen' => sub {
	$session->run(q{SELECT tenure.key_set('k', '1', '1h')});
	my $stall = stall_journal($node);
	my @calls = map { start_waiting($node, "SELECT tenure.$_") } q{key_incr('k', 1, '1h')},
	  q{key_get('k')};
	$node->crash;
	isnt($_->result_sqlstate, '00000', 'the call has no answer') for @calls;
	$session = $node->session;
	is($session->value($contents), 'k=1', 'and the write is gone');
};

subtest 'calls that promise nothing durable go on while the journal is stuck' => sub {
	$session->run(q{SELECT tenure.create_namespace('fast', durable => false)});
	my $stall = stall_journal($node);
	my $writer = start_waiting($node, q{SELECT tenure.key_set('k', '2', '1h')});

	# This is beyond the horizon, after which even a renewal waits.
	$session->poll('SELECT journal_lag_ms > 2100 FROM tenure.stats');
	ok($session->value(q{SELECT tenure.key_set('k', 'v', '1h', 'fast')}), 'a write, not durable');
	is($session->value("SELECT $_"), 'v', $_)
	  for q{tenure.key_get('k', 'fast')}, q{value FROM tenure.key_scan('', NULL, 'fast')};

	my $hasty = $node->session;
	$hasty->run('SET synchronous_commit = off');
	ok($hasty->value(q{SELECT tenure.key_set('waived', 'v', '1h')}), 'a write that waives it');
	ok(!$writer->ready, 'the journal was stuck throughout');
	$stall->run('COMMIT');
	$writer->result;
	$session->poll('SELECT journal_backlog_bytes = 0 FROM tenure.stats');
	$node->crash;
	is($node->value($contents), 'k=2 waived=v', 'the waived write is journalled all the same');
};

done_testing();
