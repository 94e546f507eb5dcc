# A dump taken under load restores its leases and keys, and tokens go on rising.
use v5.36;

use PostgreSQL::Test::Utils qw(tempdir);
use Tenure::Leases qw(acquire all_leases holds_all create_database start_load finish_load);
use Tenure::Test;
use Test::More;

my $source = new_node('source');
my $target = new_node('target', extension => 0);
my $directory = tempdir();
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
$source->command_ok([ qw(pg_dump --format=custom --file), "$directory/dump", 'postgres' ], 'pg_dump');
my ($acknowledged, $error) = finish_load($load);
$churn->stop;
is($error, undef, 'the load is undisturbed');
my ($latest) = sort { $acknowledged->{$b} cmp $acknowledged->{$a} } keys %$acknowledged;

for my $case ([ $target, 'another cluster' ], [ $source, 'the same cluster' ])
{
	my ($node, $name) = @$case;
	$node->session->run('CREATE DATABASE restored');
	$node->command_ok([ qw(pg_restore --exit-on-error --jobs=2 --dbname=restored), "$directory/dump" ],
		"a restore into $name");
	my $restored = $node->session(dbname => 'restored');
	holds_all($restored, $before, 'has every lease from before the dump');
	holds_all($session, all_leases($restored), 'and none that was not granted');
	$restored->run('SELECT tenure.force_release($1)', $latest);
	cmp_ok(acquire($restored, $latest, 'b', '1h'), '>', $acknowledged->{$latest} =~ s/.* //r,
		'its tokens are greater than those granted after the dump');
	is(acquire($restored, 'job', 'b', '1s', 'memory'), undef, 'a namespace that is not durable is paused');
	is($node->session(dbname => 'restored', user => 'team')
		  ->value(q{SELECT length(tenure.key_get('k', 'private'))}),
		100_000, 'a role has its namespace and keys');
}
is($target->session(dbname => 'restored', user => 'outsider')
	  ->sqlstate(q{SELECT tenure.key_get('k', 'private')}),
	'42501', 'the role that has its old OID does not');

my $used = create_database($target, 'used');
my $token = acquire($used, 'mine', 'a', '1h');
$target->command_fails_like([ qw(pg_restore --data-only --dbname=used), "$directory/dump" ],
	qr/while the store is in use/, 'a restore into a store that is in use is refused');
$target->crash;
is_deeply(all_leases($target->session(dbname => 'used')), { mine => "a $token" }, 'and does no harm');

done_testing();
