# Installs the extension from each form that it ships in, and runs the README's first SQL example.
use v5.36;

use Cwd qw(getcwd);
use JSON::PP qw(decode_json);
use PostgreSQL::Test::Utils;
use Tenure::Test;
use Test::More;

my $tree = getcwd();
my $destdir = $ENV{TENURE_DESTDIR};
my @server = ("PG_CONFIG=$ENV{TENURE_PG_CONFIG}", "DESTDIR=$destdir");
my ($version) = slurp_file('pg_tenure.control') =~ /^default_version = '(.+)'/m;
my ($example) = slurp_file('README.md') =~ /^```sql\n(.+?)^```/ms or die 'no example in README.md';
my $node = new_node('main', extension => 0);

sub install_and_try ($database, $install)
{
	return subtest "from the $database" => sub {
		system_or_bail('make', '-C', $tree, 'uninstall', @server);
		$node->session->run("CREATE DATABASE $database");
		my $session = $node->session(dbname => $database);
		isnt($session->sqlstate('CREATE EXTENSION pg_tenure'), '00000', 'not there at first');

		$install->(PostgreSQL::Test::Utils::tempdir());

		$session->run('CREATE EXTENSION pg_tenure') if $example !~ /CREATE EXTENSION/i;
		my ($status, undef, $errors) = $node->psql($database, $example);
		is($status, 0, "the README's example runs") or diag($errors);
		ok($session->value('SELECT grants FROM tenure.stats'), 'and was granted a lease');
		is($session->value(q{SELECT extversion FROM pg_extension WHERE extname = 'pg_tenure'}),
			$version, 'the version is that of the control file');
	};
}

sub from_archive ($directory)
{
	command_ok([qw(make dist)], 'make dist');
	system_or_bail('tar', '-xf', "build/pg_tenure-$version.tar.gz", '-C', $directory);
	my $source = "$directory/pg_tenure-$version";
	my $meta = decode_json(slurp_file("$source/META.json"));
	my $provided = $meta->{provides}{pg_tenure};
	is_deeply([ $meta->{version}, $provided->{version} ], [ ($version) x 2 ], 'META.json version');
	ok(-f "$source/$provided->{$_}", "META.json's $_ exists") for qw(file docfile);
	return command_ok([ 'make', '-C', $source, 'install', @server ], 'make install');
}

sub from_package ($directory)
{
	command_ok([qw(make deb)], 'make deb');
	my $major = $node->pg_version->major;
	my ($package) = glob "build/postgresql-$major-tenure_$version-1_*.deb";
	command_like([ 'dpkg-deb', '--field', $package, 'Depends' ],
		qr/\bpostgresql-$major\b/, 'it depends on its server');
	command_like([ 'dpkg-deb', '--contents', $package ], qr{/\Q$_\E$}m, "it has $_")
	  for qw(docs/reference.md examples/prometheus/queries.yml);
	command_ok([ qw(lintian --fail-on error --suppress-tags bogus-mail-host), $package ],
		'lintian');
	return command_ok([ 'dpkg-deb', '--extract', $package, $destdir ], 'it unpacks');
}

sub from_repository ($directory)
{
	system_or_bail('git', 'clone', "file://$tree", $directory);
	command_ok([ 'make', '-C', $directory, @server ], 'make');
	command_ok([ 'make', '-C', $directory, 'install', @server ], 'make install');
	$node->command_ok([ 'make', '-C', $directory, 'installcheck', @server ], 'make installcheck');
	return is((run_command([ 'git', '-C', $directory, qw(status --short) ]))[0],
		q{}, 'git ignores all that they made');
}

# The staged tree has no history, and `make dist` packs a commit.
system_or_bail(qw(git init));
system_or_bail(qw(git add --all));
system_or_bail(qw(git -c user.name=test -c user.email=test@example.invalid commit -m test));

install_and_try(archive => \&from_archive);
install_and_try(package => \&from_package);
install_and_try(repository => \&from_repository);
done_testing();
