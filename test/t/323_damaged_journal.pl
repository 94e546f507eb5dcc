# A damaged, missing or hand-edited journal row gives a clear error, never a crash.
use v5.36;

use Tenure::Leases qw(acquire all_leases);
use Tenure::Test;
use Test::More;

my $node = new_node('main');
my $session = $node->session;
my %leases = map { $_ => 'a ' . acquire($session, $_, 'a', '1h') } qw(one two three);
$session->run(q{SELECT tenure.key_set('k', repeat('x', 30000), '1h')});
$session->run('CREATE TABLE good AS TABLE tenure.journal');

my $row_of_two = q{id = (SELECT min(id) FROM good WHERE position('two' IN data) > 0)};
my $last_row = 'id = (SELECT max(id) FROM good)';
my $update = 'UPDATE tenure.journal SET';
my @damages = (
	[
		'an edited key',
		"$update data = overlay(data PLACING 'six' FROM position('two' IN data)) WHERE $row_of_two"
	],
	[
		'an edited header',
		"$update data = set_bit(data, 300, 1 - get_bit(data, 300)) WHERE $last_row"
	],
	[ 'a shortened row', "$update data = substr(data, 1, length(data) - 1) WHERE $row_of_two" ],
	[ 'an empty row', "$update data = '' WHERE $last_row" ],
	[ 'a renumbered row', "$update id = id + 1 WHERE $last_row" ],
	[
		'a copy of another row',
		"$update data = (SELECT data FROM good WHERE $last_row) WHERE $row_of_two"
	],
	[ 'an added row', q{INSERT INTO tenure.journal VALUES (9223372036854775807, 'hello')} ],
	[ 'a missing first row', 'DELETE FROM tenure.journal WHERE id = (SELECT min(id) FROM good)' ],
	[ 'a missing middle row', "DELETE FROM tenure.journal WHERE $row_of_two" ],
	[ 'a missing end of a commit', "DELETE FROM tenure.journal WHERE $last_row" ],
	[
		'a null',
		"ALTER TABLE tenure.journal ALTER data DROP NOT NULL; $update data = NULL WHERE $row_of_two"
	]);

sub edit ($sql)
{
	return $session->run("SET session_replication_role = replica; $sql");
}

for my $damage (@damages)
{
	my ($name, $sql) = @$damage;
	$node->restart;
	$session = $node->session;
	edit("DELETE FROM tenure.journal; INSERT INTO tenure.journal TABLE good; $sql");
	is($session->sqlstate(q{SELECT tenure.acquire('two', 'b', '1h')}), 'XX001', "$name: no grant");
	like($session->error, qr/row \d+ of tenure\.journal /, 'the error names the row');
}
is($session->sqlstate(q{SELECT * FROM tenure.inspect('two')}),
	'XX001', 'no key is reported as free');

edit('DELETE FROM tenure.journal; INSERT INTO tenure.journal TABLE good');
is_deeply(
	poll_until(
		'the load',
		sub {
			eval { all_leases($session) }
		}),
	\%leases,
	'with the rows put back, the leases load with no restart');

$node->restart;
$session = $node->session;
edit("$update data = '' WHERE $row_of_two");
is($session->sqlstate('TABLE tenure.leases'), 'XX001', 'damaged again');
$session->run('DELETE FROM tenure.journal');
my $token = poll_until(
	'the load',
	sub {
		eval { acquire($session, 'two', 'b', '1h') }
	});
is_deeply(all_leases($session), { two => "b $token" }, 'an emptied journal starts with no state');
cmp_ok($token, '>', $leases{two} =~ s/^a //r, 'and greater tokens');
ok(!$node->log_contains(qr/terminated by signal|PANIC/), 'nothing has crashed');

done_testing();
