# The election clients in examples/, directly and through PgBouncer in transaction mode.
use v5.36;

use List::Util qw(max);
use Tenure::Docs qw(client_env);
use Tenure::Drivers qw(driver_command);
use Tenure::Test;
use Test::More;

my $TTL_MS = 2000;
my $DELAY_MS = 500;

my $node = new_node('main');
my $admin = $node->session;
my $bouncer = $node->pgbouncer(
	server_round_robin => 1,
	server_reset_query => 'DISCARD ALL',
	server_reset_query_always => 1);

# The real call, but the test can hold up its arrival (lock 1) and delay its reply (lock 2).
$admin->run(<<~"SQL");
	CREATE TABLE calls (key text);
	ALTER FUNCTION tenure.acquire_or_renew RENAME TO real_acquire_or_renew;
	CREATE FUNCTION tenure.acquire_or_renew(key text, owner text, ttl interval) RETURNS bigint
	LANGUAGE plpgsql AS \$\$
	DECLARE
		token bigint;
	BEGIN
		PERFORM pg_advisory_xact_lock_shared(1);
		token := tenure.real_acquire_or_renew(key, owner, ttl);
		INSERT INTO calls VALUES (key);
		IF NOT pg_try_advisory_xact_lock_shared(2) THEN
			PERFORM pg_sleep($DELAY_MS / 1000.0);
		END IF;
		RETURN token;
	END
	\$\$;
	SQL

# Waits for output that comes after this call, and returns the match.
sub await ($client, $pattern)
{
	my $offset = length $client->output;
	return poll_until(
		"a client to print $pattern",
		sub {
			die $client->output unless $client->running;
			return (substr($client->output, $offset) =~ $pattern)[0];
		});
}

sub await_token ($client)
{
	return await($client, qr/^leader: token (\d+),/m);
}

sub await_calls ($key, $count)
{
	$admin->run('DELETE FROM calls');
	$admin->poll('SELECT count(*) >= $2 FROM calls WHERE key = $1', $key, $count);
	return;
}

sub held_token ($key)
{
	return $admin->value('SELECT token FROM tenure.inspect($1)', $key);
}

# With a TTL that no delay on this machine reaches.
sub test_election ($start, $key)
{
	my $first = $start->('first', $key, 600_000);
	my $token = await_token($first);
	is($token, held_token($key), 'the first client leads');
	my $second = $start->('second', $key, 600_000);
	await($second, qr/^(follower)$/m);

	# Both drivers that prepare statements do so at about the fifth call.
	await_calls($key, 12);
	unlike($first->output, qr/^error/m, 'it renews without an error');
	unlike($second->output, qr/^(error|leader)/m, 'while the second follows');

	$admin->run(<<~'SQL');
		SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity
		WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()
		SQL
	await_calls($key, 3);
	is(await_token($first), $token, 'the term outlasts its connection');
	unlike($first->output, qr/^leader.*^follower/ms, 'without a gap');

	$first->stop;
	cmp_ok(await_token($second), '>', $token, 'when the first resigns, the second leads');
	$second->stop;
	is(held_token($key), undef, 'and frees the key in its turn');
	return;
}

sub test_deadline ($start, $key)
{
	$admin->run('SELECT pg_advisory_lock(2)');
	my $client = $start->('slow', $key, $TTL_MS);
	await_token($client);
	await_calls($key, 1);
	await_token($client);
	cmp_ok(
		max($client->output =~ /(-?\d+) ms left/g),
		'<=',
		$TTL_MS - $DELAY_MS,
		'the deadline counts from when the call was sent');
	$admin->run('SELECT pg_advisory_unlock(2)');

	$admin->run('SELECT pg_advisory_lock(1)');
	my $token = $admin->value(q{SELECT tenure.acquire($1, 'rival', '10min', '1min')}, $key);
	my $offset = length $client->output;
	await($client, qr/^(\w+.*\n){5}/m);

	# One line may have been on its way.
	unlike(substr($client->output, $offset),
		qr/^leader.*^leader/ms, 'while its call hangs, it has stopped before a rival wins');
	$admin->run(q{SELECT pg_advisory_unlock(1), tenure.release($1, 'rival')}, $key);
	cmp_ok(await_token($client), '>', $token, 'and later it leads again');
	$client->stop;
	return;
}

for my $file (qw(python/election.py node/election.mjs java/Election.java))
{
	my @command = driver_command("examples/$file");
	for my $route ([ direct => $node ], [ pgbouncer => $bouncer ])
	{
		my $name = ($file =~ s{/.*}{}r) . "_$route->[0]";
		my $start = sub ($role, @arguments) {
			return start_daemon(
				"${name}_$role",
				[ @command, @arguments ],
				env => { client_env($route->[1]) });
		};
		subtest "$name: an election" => sub { test_election($start, "$name election") };
		subtest "$name: the deadline" => sub { test_deadline($start, "$name deadline") };
	}
}

done_testing();
