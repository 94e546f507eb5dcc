# A dump restored into another encoding has the same characters, and the same bytes for bytea.
use v5.36;

use PostgreSQL::Test::Utils ();
use Tenure::Leases qw(acquire holder);
use Tenure::Test;
use Test::More;

my $node = new_node('main', extension => 0);
my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump';
my $word = "caf\x{e9}";

sub open_database ($name)
{
	return $node->session(dbname => $name, client_encoding => 'UTF8');
}

sub create_in ($name, $encoding)
{
	$node->session->run("CREATE DATABASE $name ENCODING '$encoding' TEMPLATE template0");
	return;
}

sub copy ($from, $to, $encoding)
{
	create_in($to, $encoding);
	$node->command_ok([ 'pg_dump', '--format=custom', "--file=$dump", $from ], "dump $from");
	$node->command_ok([ 'pg_restore', '--exit-on-error', "--dbname=$to", $dump ], "restore $to");
	return open_database($to);
}

create_in('original', 'LATIN1');
my $session = open_database('original');
$session->run('CREATE EXTENSION pg_tenure');
$session->run('SELECT tenure.create_namespace($1)', $word);
my $token = acquire($session, "lease $word", "owner $word", '1h', $word);
$session->run(<<~'SQL', $word, $token);
	SELECT tenure.key_set('text ' || $1, repeat($1, 5000), '1h', $1),
		tenure.key_attach('text ' || $1, 'lease ' || $1, $2, $1),
		tenure.key_set_bytes('bytes', '\xe9ff00', '1h', $1)
	SQL

sub has_everything ($client, $name)
{
	is(holder($client, "lease $word", $word), "owner $word $token", "$name: the lease");
	is( $client->value('SELECT tenure.key_get($1, $2)', "text $word", $word),
		$word x 5000,
		'the attached key');
	is($client->value(q{SELECT encode(tenure.key_get_bytes('bytes', $1), 'hex')}, $word),
		'e9ff00', 'the bytes');
	return;
}

has_everything(copy(qw(original wider UTF8)), 'LATIN1 to UTF8');
$node->crash;
has_everything(open_database('wider'), 'after a crash');
has_everything(copy(qw(wider narrower LATIN1)), 'and back');

open_database('wider')->run(q{SELECT tenure.key_set('k', $1, '1h')}, "\x{65e5}");
is(copy(qw(wider lossy LATIN1))->sqlstate(q{SELECT tenure.key_get('k')}),
	'22P05', 'a character that the encoding lacks is an error');

open_database('original')->run(q{SELECT tenure.key_set($1, '', '1h')}, $word x 256);
my $overlong = copy(qw(original overlong UTF8));
is($overlong->sqlstate(q{SELECT tenure.key_get('k')}), 'XX001', 'so is a key that grows too long');
like($overlong->error, qr/too long in this database's encoding/, 'with the reason');

done_testing();
