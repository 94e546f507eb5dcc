# Keys and values are bytes in the database's encoding, and only valid text is returned as text.
use v5.36;

use Tenure::Test;
use Test::More;

my $node = new_node('main');

# In hex: a character, a character that starts alike, and bytes that are not text.
my %samples = (
	UTF8 => [ 'e697a5', 'e697a6', [qw(00 e697 ff c080)] ],
	EUC_JP => [ 'c6fc', 'c6fd', [qw(00 c6 c641 8fb0)] ],
	LATIN1 => [ 'e9', 'c9', ['00'] ],
	SQL_ASCII => [ 'ff', '80', ['00'] ]);

sub open_database ($encoding)
{
	return $node->session(dbname => lc $encoding, client_encoding => $encoding);
}

sub test_text ($session, $char, $other)
{
	my $fits = int(1024 / (length($char) / 2));
	$session->run(q{SELECT tenure.key_set(t($1), t($1 || $2), '1h')}, @$_)
	  for [ $char, $other ], [ $other, $char ];
	is($session->value('SELECT hex(tenure.key_get(t($1)))', $char), "$char$other", 'text');
	is($session->value(q{SELECT encode(tenure.key_get_bytes(t($1)), 'hex')}, $other),
		"$other$char", 'is stored unconverted');
	is_deeply($session->value('SELECT array_agg(hex(key)) FROM tenure.key_scan(t($1))', $char),
		[$char], 'a prefix matches byte for byte');
	ok($session->value(q{SELECT tenure.acquire(t($1), t($2), '1h')}, $char x $fits, $other),
		'the longest key is accepted');
	is($session->sqlstate(q{SELECT tenure.key_set(t($1), '', '1h')}, $char x ($fits + 1)),
		'54000', 'the limit counts bytes');
	is($session->sqlstate(q{SELECT tenure.key_get('k', 'x' || t($1))}, $char x 200),
		'42704', 'an error can quote a long name');
	return;
}

sub test_bytes ($session, $char, $invalid)
{
	my $set = q{SELECT tenure.key_set_bytes('bytes', decode($1, 'hex'), '1h')};
	$session->run($set, $char x 20_000);
	is($session->value(q{SELECT hex(tenure.key_get('bytes')) = $1}, $char x 20_000),
		1, 'bytes that are text read as text, across pages');
	for my $bytes (@$invalid)
	{
		$session->run($set, $char x 20_000 . $bytes);
		is($session->sqlstate("SELECT tenure.$_"), '22021', "$_ refuses $bytes")
		  for q{key_get('bytes')}, q{key_take('bytes')}, q{key_get_many('{bytes}')};
		ok($session->value(q{SELECT value IS NULL FROM tenure.key_scan('bytes')}),
			'a scan shows the key with no value');
	}
	return;
}

my $contents = <<~'SQL';
	SELECT ARRAY(
		SELECT concat_ws(' ', hex(key), hex(value), md5(tenure.key_get_bytes(key)))
		FROM tenure.key_scan('')
		UNION ALL SELECT concat_ws(' ', hex(key), hex(owner), token) FROM tenure.leases ORDER BY 1)
	SQL
my %before;
for my $encoding (sort keys %samples)
{
	my ($char, $other, $invalid) = @{ $samples{$encoding} };
	$node->session->run("CREATE DATABASE $encoding ENCODING '$encoding' TEMPLATE template0");
	my $session = open_database($encoding);
	$session->run(<<~"SQL");
		CREATE EXTENSION pg_tenure;
		CREATE FUNCTION t(text) RETURNS text RETURN convert_from(decode(\$1, 'hex'), '$encoding');
		CREATE FUNCTION hex(text) RETURNS text RETURN encode(convert_to(\$1, '$encoding'), 'hex');
		SQL
	subtest $encoding => sub {
		test_text($session, $char, $other);
		test_bytes($session, $char, $invalid);
	};
	$before{$encoding} = $session->value($contents);
}

$node->crash;
is_deeply(open_database($_)->value($contents), $before{$_}, "$_ is the same after a crash")
  for sort keys %samples;

my $client = $node->session(dbname => 'euc_jp', client_encoding => 'UTF8');
is($client->value('SELECT hex(tenure.key_get($1))', "\x{65e5}"),
	'c6fcc6fd', 'a client in another encoding names the same key');

done_testing();
