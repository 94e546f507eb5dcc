# A dump taken under load restores its leases and keys, and tokens go on rising.
use v5.36;

use PostgreSQL::Test::Utils ();
use Tenure::Leases
  qw(acquire all_leases holds_all create_database worker_waiting_for start_load finish_load);
use Tenure::Test;
use Test::More;

my $source = new_node('source');
my $target = new_node('target', extension => 0);
my $directory = PostgreSQL::Test::Utils::tempdir();
my $session = $source->session;

# The role has another OID in each cluster.
$target->session->run('CREATE ROLE outsider LOGIN; CREATE ROLE team LOGIN');
$session->run(<<~'SQL');
	CREATE ROLE team LOGIN;
	GRANT USAGE ON SCHEMA tenure TO PUBLIC;
	SELECT tenure.create_namespace('private', role => 'team'),
		tenure.create_namespace('memory', durable => false);
	SQL
$session->run(q{SELECT tenure.key_set('k', repeat('x', 100000), '1h', 'private')});
acquire($session, 'job', 'a', '1min', 'memory');

# Rewriting a large value keeps compaction going, so rows are deleted while the dump reads them.
my $churn = spawn(
	sub {
		my $writer = $source->session;
		$writer->run(q{SELECT tenure.key_set('churn', repeat('x', 200000), '1h'), pg_sleep(0.01)})
		  while 1;
	});
my $load = start_load($source);
$session->poll('SELECT compactions > 0 FROM tenure.stats');
my $before = all_leases($session);
delete $before->{job};
$source->command_ok([ qw(pg_dump --format=custom --file), "$directory/dump", 'postgres' ],
	'pg_dump');
my ($acknowledged, $error) = finish_load($load);
$churn->stop;
is($error, undef, 'the load is undisturbed');
my ($latest) = sort { $acknowledged->{$b} cmp $acknowledged->{$a} } keys %$acknowledged;

for my $case (
	[ $target, 'restored', '--jobs=2' ],
	[ $source, 'restored', '--jobs=2' ],
	[ $target, 'at_once', '--single-transaction' ])
{
	my ($node, $database, $option) = @$case;
	$node->session->run("CREATE DATABASE $database");
	$node->command_ok(
		[ qw(pg_restore --exit-on-error), $option, "--dbname=$database", "$directory/dump" ],
		"a restore with $option into the " . $node->name . ' cluster');
	my $restored = $node->session(dbname => $database);
	holds_all($restored, $before, 'has every lease from before the dump');
	holds_all($session, all_leases($restored), 'and none that was not granted');
	$restored->run('SELECT tenure.force_release($1)', $latest);
	cmp_ok(
		acquire($restored, $latest, 'b', '1h'),
		'>',
		$acknowledged->{$latest} =~ s/.* //r,
		'its tokens are greater than those granted after the dump');
	is(acquire($restored, 'job', 'b', '1s', 'memory'),
		undef, 'a namespace that is not durable is paused');
	is( $node->session(dbname => $database, user => 'team')
		  ->value(q{SELECT length(tenure.key_get('k', 'private'))}),
		100_000,
		'a role has its namespace and keys');
}
is( $target->session(dbname => 'restored', user => 'outsider')
	  ->sqlstate(q{SELECT tenure.key_get('k', 'private')}),
	'42501',
	'the role that has its old OID does not');

subtest 'a call that comes during a restore waits for it' => sub {
	my $restorer = create_database($target, 'busy');
	$target->command_ok(
		[ qw(pg_restore --data-only --file), "$directory/data.sql", "$directory/dump" ],
		'the rows as a script');
	$restorer->run('SELECT pg_advisory_lock(1)');
	my $restore = spawn(
		sub {
			$target->safe_psql('busy',
				"BEGIN;\n\\i $directory/data.sql\nSELECT pg_advisory_xact_lock(1); COMMIT");
		});
	$restorer->poll(q{SELECT true FROM pg_locks WHERE locktype = 'advisory' AND NOT granted});
	my $rival = $target->session(dbname => 'busy')
	  ->start(q{SELECT tenure.acquire($1, 'b', '1h')}, (keys %$before)[0]);
	worker_waiting_for($target, 'relation');
	$restorer->run('SELECT pg_advisory_unlock(1)');
	$restore->result;
	is($rival->result, undef, 'and finds its key taken');
	holds_all($restorer, $before, 'like all the others');
};

my $used = create_database($target, 'used');
my $token = acquire($used, 'mine', 'a', '1h');
$target->command_fails_like(
	[ qw(pg_restore --data-only --dbname=used), "$directory/dump" ],
	qr/while the store is in use/,
	'a restore into a store that is in use is refused');
$target->crash;
is_deeply(
	all_leases($target->session(dbname => 'used')),
	{ mine => "a $token" },
	'and does no harm');

done_testing();
