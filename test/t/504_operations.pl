# The examples of docs/operations.md, and what docs/troubleshooting.md says a database's owner needs.
use v5.36;

use IPC::Run qw(run);
use Tenure::Docs qw(code_blocks run_script);
use Tenure::Test;
use Test::More;

my $node = new_node('main');
my $admin = $node->session;
$admin->run('CREATE ROLE web; CREATE ROLE team LOGIN');

# A database that belongs to "team", with a live lease. Returns a superuser's session in it.
sub team_database ($name)
{
	$admin->run("CREATE DATABASE $name OWNER team");
	my $session = $node->session(dbname => $name);
	$session->run('CREATE EXTENSION pg_tenure');
	$session->run(q{SELECT tenure.acquire('leader', 'a', '1h')});
	return $session;
}

# Which parts of the extension the owner's dump has, or its error.
sub dump_as_owner (@options)
{
	my @command = ('pg_dump', '--username=team', @options, $node->connstr('dumped'));
	my ($dump, $error);
	run(\@command, \undef, \$dump, \$error) or return $error;
	return join q{ }, $dump =~ /^(?|CREATE (EXTENSION) .* pg_tenure|COPY tenure[.](journal))/mg;
}

subtest 'the namespace example can be run again after a rollback' => sub {
	my ($example) = code_blocks('operations', 'Namespaces');
	is(run_script($node, "BEGIN;\n${example}ROLLBACK;"), "t\nt", 'the first run creates it');
	is(run_script($node, $example), 't', 'the second only writes');
};

subtest 'a setting needs the library loaded' => sub {
	my ($example) = code_blocks('operations', 'Settings');
	is($node->session->sqlstate('SHOW tenure.max_memory'), '42704', 'for SHOW');
	is( $node->session->sqlstate(q{ALTER SYSTEM SET tenure.max_memory = '1MB'}),
		$node->pg_version < 17 ? '42704' : '00000',
		'and before 17 for ALTER SYSTEM');
	run_script($node, $example);
	ok($admin->poll(q{SELECT max_bytes = pg_size_bytes('1GB') FROM tenure.stats}),
		'the example takes effect');
};

subtest 'the owner dumps its database' => sub {
	my $session = team_database('dumped');
	like(dump_as_owner(), qr/permission denied for schema tenure/, 'not without a grant');
	is(dump_as_owner('--exclude-table-data=tenure.journal'), 'EXTENSION', 'but without the state');
	is(dump_as_owner('--extension=plpgsql'), q{}, 'or without the extension');

	$session->run('GRANT pg_read_all_data TO team');
	is(dump_as_owner(), 'EXTENSION journal', 'all of it with pg_read_all_data');
	$session->run('REVOKE pg_read_all_data FROM team; GRANT USAGE ON SCHEMA tenure TO team');
	like(dump_as_owner(), qr/permission denied for table journal/, 'not with USAGE alone');
	$session->run('GRANT SELECT ON tenure.journal TO team');
	is(dump_as_owner(), 'EXTENSION journal', 'but with SELECT as well');
};

subtest 'the owner drops its database' => sub {
	my $owner = $node->session(user => 'team');
	for my $options (q{}, 'WITH (FORCE)')
	{
		team_database('dropped')->disconnect;
		is( $node->session(user => 'team', dbname => 'dropped')
			  ->sqlstate('DROP EXTENSION pg_tenure'),
			'42501',
			'it cannot drop the extension');
		$admin->poll(<<~'SQL');
			SELECT count(*) = 0 FROM pg_stat_activity
			WHERE datname = 'dropped' AND backend_type <> 'pg_tenure worker'
			SQL
		is($owner->sqlstate("DROP DATABASE dropped $options"), '00000', "DROP DATABASE $options");
	}
};

done_testing();
