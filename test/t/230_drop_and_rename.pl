# The worker never stands in the way of DROP, a rename or a template copy.
use v5.36;

use Tenure::Leases qw(acquire holder holds_all all_leases create_database start_waiting);
use Tenure::Test;
use Test::More;

# The server itself gives up on a database that is in use after five seconds.
my $node = new_node('main', conf => "statement_timeout = '1min'");
my $admin = $node->session;

sub workers_in ($database)
{
	return $admin->value(<<~'SQL', $database);
		SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'pg_tenure worker' AND datname = $1
		SQL
}

# Leaves a database with a live lease, so with a worker, and with no client.
sub use_database ($name, $key)
{
	my $session = $node->session(dbname => $name);
	my $token = acquire($session, $key, 'a', '1h');
	$session->disconnect;
	is(workers_in($name), 1, "$name has a worker");
	return ($key => "a $token");
}

create_database($node, 'first')->disconnect;
my %leases = use_database('first', 'renamed');
is($admin->sqlstate('ALTER DATABASE first RENAME TO second'), '00000', 'a rename');
holds_all($node->session(dbname => 'second'), \%leases, 'keeps the leases');

%leases = (%leases, use_database('second', 'copied'));
is($admin->sqlstate('CREATE DATABASE copy TEMPLATE second'), '00000', 'a template copy');
holds_all($node->session(dbname => $_), \%leases, "$_ has the leases") for qw(second copy);
my $copy = $node->session(dbname => 'copy');
my $token = $copy->value(q{SELECT tenure.transfer('copied', 'a', 'b', '1h')});
cmp_ok($token, '>', $leases{copied} =~ s/^a //r, 'tokens rise in the copy');
is(holder($node->session(dbname => 'second'), 'copied'), $leases{copied}, 'which shares nothing');

use_database('second', 'dropped');
is($admin->sqlstate('DROP DATABASE second'), '00000', 'DROP DATABASE');
is_deeply(all_leases(create_database($node, 'second')), {}, 'a new one of that name is empty');

$copy->start(q{SELECT tenure.acquire('copied', 'c', '1h', '1h')});
$node->wait_until_blocked($copy);
is($admin->sqlstate('DROP DATABASE copy WITH (FORCE)'), '00000', 'DROP DATABASE with a waiter');

subtest 'an owner that is no superuser can force a drop' => sub {
	$admin->run('CREATE ROLE tenant LOGIN');
	create_database($node, 'rented')->disconnect;
	use_database('rented', 'job');
	$admin->run('ALTER DATABASE rented OWNER TO tenant');

	# The worker notices a new owner within a moment.
	my $tenant = $node->session(user => 'tenant');
	my $drop = 'DROP DATABASE rented WITH (FORCE)';
	ok(poll_until('the drop', sub { $tenant->sqlstate($drop) eq '00000' }), $drop);
};

subtest 'DROP EXTENSION' => sub {
	my $bystander = $node->session;
	my $old = acquire($bystander, 'job', 'a', '1h');
	$admin->run('BEGIN; DROP EXTENSION pg_tenure; ROLLBACK');
	is(holder($bystander, 'job'), "a $old", 'rolled back, it changes nothing');

	my $waiter = start_waiting($node, q{SELECT tenure.acquire('job', 'b', '1h', '1h')});
	is($admin->sqlstate('DROP EXTENSION pg_tenure'), '00000', 'it does not wait for a waiter');
	like($waiter->result_sqlstate, qr/^(?!00000|57014|XX|08)/, 'who gets an error');
	ok(poll_until('the worker to leave', sub { !workers_in('postgres') }), 'the worker leaves');

	$admin->run('CREATE EXTENSION pg_tenure');
	is_deeply(all_leases($bystander), {}, 'a new extension is empty, also for an old session');
	cmp_ok(acquire($bystander, 'job', 'b', '1h'), '>', $old, 'and its tokens are greater');
};

done_testing();
