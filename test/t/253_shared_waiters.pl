# Whatever makes room for shared waiters wakes all of those that fit, and no more.
use v5.36;

use Tenure::Leases qw(acquire renew release start_waiting);
use Tenure::Test;
use Test::More;

# Waking must not depend on cleanup.
my $node = new_node('main', conf => "tenure.cleanup_interval = '1h'");
my $session = $node->session;
my $share = q{SELECT tenure.acquire_shared($1, $2, '1h', $3, '1h')};

sub enqueue ($key, $max_holders, @owners)
{
	return map { start_waiting($node, $share, $key, $_, $max_holders) } @owners;
}

sub served (@waiters)
{
	return scalar grep { $_->result } @waiters;
}

my %writer_ends = (
	release => sub ($key) { release($session, $key, 'writer') },
	expiry => sub ($key) { renew($session, $key, 'writer', '50ms') },
	force_release => sub ($key) { $session->run('SELECT tenure.force_release($1)', $key) });
for my $key (sort keys %writer_ends)
{
	acquire($session, $key, 'writer', '1h');
	my @readers = enqueue($key, undef, 1 .. 5);
	$writer_ends{$key}->($key);
	is(served(@readers), 5, "a writer's $key lets every reader in");
}

# An owner has one place at most, so it waits for its own to end, and others wait behind it.
my %place_ends = (
	transfer => q{SELECT tenure.transfer($1, 'a', 'b', '1h')},
	'release with hold_at_least' => q{SELECT tenure.release($1, 'a', hold_at_least => '30min')},
	'release in an open transaction' => q{SELECT pg_current_xact_id(), tenure.release($1, 'a')});
for my $key (sort keys %place_ends)
{
	$session->run($share, $key, 'a', undef);
	my @readers = enqueue($key, undef, qw(a c d));
	$session->run('BEGIN');
	$session->run($place_ends{$key}, $key);
	is(served(@readers), 3, "a $key lets in its owner and those behind");
	$session->run('COMMIT');
}

acquire($session, 'semaphore', 'writer', '1h');
my @waiters = enqueue('semaphore', 3, 1 .. 5);
release($session, 'semaphore', 'writer');
is(served(splice @waiters, 0, 3), 3, 'a semaphore fills its places in order');
is($session->value('SELECT count(*) FROM tenure.waiters'), 2, 'and the rest wait');
release($session, 'semaphore', $_) for 1, 2;
is(served(@waiters), 2, 'for the next places');

my $crowd = <<~'SQL';
	SELECT count(tenure.acquire_shared('crowd', i::text, '1min', namespace => 'memory'))
	FROM generate_series(1, 10000) AS i
	SQL
my $one_more = q{SELECT tenure.acquire_shared('crowd', 'late', '1min', namespace => 'memory')};
$session->run(q{SELECT tenure.create_namespace('memory', durable => false)});
is($session->value($crowd), 10_000, 'a key takes 10,000 holders');
is($session->sqlstate($one_more), '54000', 'and refuses the next');
$session->run(<<~'SQL');
	SELECT count(tenure.renew('crowd', i::text, '1ms', namespace => 'memory'))
	FROM generate_series(1, 10000) AS i;
	SELECT pg_sleep(0.002);
	SQL
ok($session->value($one_more), 'until they have expired');

done_testing();
