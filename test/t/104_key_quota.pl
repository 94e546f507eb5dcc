# Racing writers cannot pass a limit, evict anything, or take the room that leases need.
use v5.36;

use Tenure::Leases qw(acquire statistic);
use Tenure::Test;
use Test::More;

my ($limit, $quota) = (1024 * 1024, 200_000);
my $node = new_node('main', conf => "tenure.max_memory = 1MB\ntenure.cleanup_interval = '1h'");
my $session = $node->session;
$session->run(q{SELECT tenure.create_namespace('small', max_memory => $1)}, $quota);
my $set = q{SELECT tenure.key_set($1, repeat('v', $2), '1h', $3)};

# Each writer goes on with smaller values until nothing fits. Returns the keys that were set.
sub fill ($namespace)
{
	my @keys = map { @$_ } in_parallel(
		4,
		sub ($writer) {
			my $client = $node->session;
			my @accepted;
			for my $size (5000, 200, 0)
			{
				while (1)
				{
					my $key = "$writer:" . @accepted;
					my $state = $client->sqlstate($set, $key, $size, $namespace);
					last if $state eq '53400';
					die $client->error if $state ne '00000';
					push @accepted, $key;
				}
			}
			return \@accepted;
		});
	return [ sort @keys ];
}

sub keys_in ($namespace)
{
	return $session->value(q{SELECT array_agg(key ORDER BY key) FROM tenure.key_scan('', NULL, $1)},
		$namespace);
}

sub is_full ($namespace, $hint)
{
	is($session->sqlstate($set, 'extra', 1000, $namespace), '53400', "$namespace refuses a key");
	like($session->error, $hint, 'and says what to raise');
	is( $session->sqlstate(
			q{SELECT tenure.accept_add('c', ARRAY(SELECT generate_series(1, 999)), '1h', $1)},
			$namespace),
		'53400',
		'it refuses a cache too');
	return;
}

sub has_room_for_leases ($namespace)
{
	return is((grep { acquire($session, "lease$_", 'a', '1h', $namespace) } 1 .. 100),
		100, 'but grants leases');
}

my %accepted = (small => fill('small'));
my $used = $session->value(q{SELECT used_bytes FROM tenure.namespaces WHERE name = 'small'});
ok($used > $quota * 0.85 && $used <= $quota * 7 / 8, "keys take 7/8 of a quota: $used");
is_full(small => qr/HINT: .*alter_namespace/);
has_room_for_leases('small');

$accepted{default} = fill('default');
$used = statistic($session, 'used_bytes');
ok($used > $limit * 0.85 && $used <= $limit * 7 / 8, "and 7/8 of the store: $used");
is_full(default => qr/HINT: .*tenure\.max_memory/);
has_room_for_leases('default');
is_deeply(keys_in($_), $accepted{$_}, "$_ has every accepted key") for sort keys %accepted;

$node->crash;
$session = $node->session;
is_deeply(keys_in($_), $accepted{$_}, "$_ has them after a crash") for sort keys %accepted;
is_full(small => qr/HINT: .*alter_namespace/);

$session->run(<<~'SQL');
	SELECT tenure.key_expire(key, '1ms', 'small') FROM tenure.key_scan('', NULL, 'small');
	SELECT pg_sleep(0.002);
	SQL
ok($session->value($set, 'extra', 100_000, 'default'),
	q{a call that needs room reclaims another namespace's expired keys});

done_testing();
