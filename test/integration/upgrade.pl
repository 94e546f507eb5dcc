# Leases, keys, namespaces and rising tokens survive pg_upgrade to PostgreSQL 18.
use v5.36;

use PostgreSQL::Test::Utils qw(slurp_file);
use Tenure::Leases qw(acquire renew holder holds_all create_database start_load finish_load);
use Tenure::Test;
use Test::More;

# Both need the same setting, and its default has changed.
my @initdb = (initdb => ['--data-checksums']);
my $old = new_node('old', @initdb);
my $new = new_node('new', @initdb, install_path => $ENV{TENURE_PG18}, start => 0);

my $session = $old->session;
$session->run(<<~'SQL');
	CREATE ROLE team LOGIN;
	CREATE ROLE outsider LOGIN;
	GRANT USAGE ON SCHEMA tenure TO team, outsider;
	SELECT tenure.create_namespace('private', role => 'team'),
		tenure.create_namespace('memory', durable => false, max_ttl => '1h');
	SELECT tenure.key_set('large', repeat('x', 100000), '1h', 'private'),
		tenure.key_set('permanent', 'v', '1h'), tenure.key_persist('permanent'),
		tenure.key_set('attached', 'v', '1h');
	SELECT tenure.acquire('forgotten', 'a', '1h', namespace => 'memory');
	CREATE TABLE reports (body text);
	CREATE TRIGGER fenced AFTER INSERT ON reports FOR EACH ROW
		EXECUTE FUNCTION tenure.require_fence('leader');
	SQL
my $token = acquire($session, 'leader', 'a', '1h');
$session->run(q{SELECT tenure.key_attach('attached', 'leader', $1)}, $token);
my $elsewhere = acquire(create_database($old, 'other'), 'leader', 'b', '1h');
create_database($old, 'unused');

# The old server is stopped under load.
my $load = start_load($old);
$old->stop;
my ($acknowledged) = finish_load($load);

my $directory = PostgreSQL::Test::Utils::tempdir_short();
chdir $directory or die "chdir: $!";
my $upgraded = $new->run_log(
	[
		'pg_upgrade',
		'--no-sync',
		"--socketdir=$directory",
		'--old-bindir=' . $old->config_data('--bindir'),
		'--old-datadir=' . $old->data_dir,
		'--old-port=' . $old->port,
		'--new-datadir=' . $new->data_dir,
		'--new-port=' . $new->port
	]);
chdir $ENV{TESTDIR} or die "chdir: $!";
my $log = join q{}, map { slurp_file($_) } glob $new->data_dir . '/pg_upgrade_output.d/*/log/*';

# Recent minor releases give every column this option, so no table at all reaches an earlier one.
plan skip_all => 'this release of 18 is too old to take a cluster of ' . $old->pg_version
  if $log =~ /unrecognized parameter "pg_attver"/;
ok($upgraded, 'pg_upgrade from ' . $old->pg_version) or die $log;
$new->start;

$session = $new->session;
like($session->value('SHOW server_version'), qr/^18\b/, 'the new server runs');
holds_all($session, { %$acknowledged, leader => "a $token" }, 'every acknowledged grant is held');
is(acquire($session, 'leader', 'b', '1h'), undef, 'a rival is refused');
ok(renew($session, 'leader', 'a', '1h'), 'the holder renews');
is($session->sqlstate(q{INSERT INTO reports VALUES ('x')}), '55T01',
	'a trigger requires its fence');
is($session->sqlstate(q{INSERT INTO reports SELECT 'x' FROM tenure.fence('leader', $1)}, $token),
	'00000', 'and the old token passes');
is_deeply($session->value(q{SELECT tenure.key_get_many('{permanent, attached}')}),
	[qw(v v)], 'keys are kept');

my $read = q{SELECT length(tenure.key_get('large', 'private'))};
is($new->session(user => 'team')->value($read), 100_000, 'a role has its namespace');
is($new->session(user => 'outsider')->sqlstate($read), '42501', 'and another does not');
is(acquire($session, 'forgotten', 'b', '1s', 'memory'),
	undef, 'a namespace that is not durable is paused');
is(holder($new->session(dbname => 'other'), 'leader'),
	"b $elsewhere", 'each database has its own leases');
ok(acquire($new->session(dbname => 'unused'), 'leader', 'c', '1h'), 'also one that had none');

my $next = $session->value(q{SELECT tenure.transfer('leader', 'a', 'b', '1h')});
cmp_ok($next, '>', $token, 'tokens rise');
is($session->value(q{SELECT tenure.key_get('attached')}),
	undef, 'an attached key goes with its grant');
$new->crash;
holds_all($new, { %$acknowledged, leader => "b $next" }, 'old and new rows load together');

done_testing();
