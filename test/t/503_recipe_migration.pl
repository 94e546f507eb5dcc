# The migration lock of docs/recipes.md, as printed.
use v5.36;

use PostgreSQL::Test::Utils qw(append_to_file);
use Tenure::Docs qw(client_env code_blocks);
use Tenure::Test;
use Test::More;

my ($recipe) = code_blocks('recipes', 'A migration lock');
my $node = new_node('main');
my $admin = $node->session;
$admin->run('CREATE TABLE orders (id int); CREATE TABLE steps (n serial, step text)');

sub migrate ($name, $script, $migration)
{
	my $directory = PostgreSQL::Test::Utils::tempdir();
	append_to_file("$directory/migration.sql", $migration);
	return start_daemon(
		$name,
		[ 'env', "--chdir=$directory", 'sh', '-c', $script ],
		env => { client_env($node) });
}

# Starts two hosts. The first begins its index once the second is waiting.
sub start_two_hosts ($index, $script)
{
	my $migration = <<~"SQL";
		INSERT INTO steps (step) VALUES ('begin');
		SELECT pg_advisory_xact_lock(1);
		CREATE INDEX CONCURRENTLY IF NOT EXISTS $index ON orders (id);
		INSERT INTO steps (step) VALUES ('end');
		SQL
	$admin->run('SELECT pg_advisory_lock(1)');
	my @hosts = map { migrate("${index}_$_", $script, $migration) } 1 .. 2;
	$admin->poll('SELECT count(*) FROM tenure.waiters');
	$admin->run('SELECT pg_advisory_unlock(1)');
	return @hosts;
}

subtest 'a waiter lets the holder\'s CREATE INDEX CONCURRENTLY finish' => sub {
	is($_->finish, 0, 'a host finishes') for start_two_hosts('short_turns', $recipe);
	is( $admin->value(q{SELECT string_agg(step, ' ' ORDER BY n) FROM steps}),
		'begin end begin end',
		'one after the other');
	ok($admin->value(q{SELECT indisvalid FROM pg_index WHERE indrelid = 'orders'::regclass}),
		'the index is valid');
};

subtest 'a failed migration frees the lock' => sub {
	isnt(migrate('failing', $recipe, 'SELECT 1 / 0')->finish, 0, 'the script fails');
	is($admin->value('SELECT count(*) FROM tenure.leases'), 0, 'and holds nothing');
};

subtest 'one long wait holds the index up' => sub {
	my ($one, $other) = start_two_hosts('long_wait', $recipe =~ s/wait => '1s'/wait => '1h'/r);
	my $waiter = $admin->poll(<<~'SQL');
		SELECT w.pid FROM tenure.waiters w, pg_stat_progress_create_index p
		WHERE p.current_locker_pid = w.pid AND p.phase = 'waiting for old snapshots'
		SQL
	$admin->run('SELECT pg_cancel_backend($1)', $waiter);
	is(scalar(grep { $_->finish == 0 } $one, $other), 1, 'until the waiter is cancelled');
};

done_testing();
