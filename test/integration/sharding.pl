# Keys spread over two servers by PL/Proxy, as docs/sharding.md prints it.
use v5.36;

use Tenure::Docs qw(code_blocks run_script);
use Tenure::Test;
use Test::More;

my ($proxy_setup, $shard_setup) = code_blocks('sharding', 'The proxy');
my ($shard_write, $proxy_write) = code_blocks('sharding', 'What a fence covers');
my ($proxy, @shards) = map { new_node($_, extension => 0) } qw(proxy shard0 shard1);
run_script($_, 'CREATE ROLE app LOGIN') for $proxy, @shards;
run_script($_, $shard_setup . $shard_write) for @shards;
run_script(
	$proxy,
	$proxy_setup . $proxy_write,
	map { ("shard$_" => $shards[$_]->connstr . ' dbname=postgres') } 0, 1);

my $app = $proxy->session(user => 'app');
my $acquire = q{SELECT sharded.acquire($1, $2, '10min')};
my $save = 'SELECT sharded.save($1, $2, $3)';
my @keys = map { "key$_" } 1 .. 40;

sub keys_on ($shard)
{
	return $shard->value('SELECT array_agg(key ORDER BY key) FROM tenure.leases');
}

my @won = map { @$_ } in_parallel(
	4,
	sub ($i) {
		my $client = $proxy->session(user => 'app');
		return [ grep { $client->value($acquire, $_, 'racer') } @keys ];
	});
is_deeply([ sort @won ], [ sort @keys ], 'racing clients win each key once');
my @held = map { keys_on($_) } @shards;
is_deeply([ sort map { @$_ } @held ], [ sort @keys ], 'each key is on one shard');
cmp_ok(scalar @$_, '>', 10, 'a shard has its share') for @held;

subtest 'a batch is split as single calls are' => sub {
	my $rows = $app->rows(q{SELECT * FROM sharded.acquire_many($1, 'batch', '10min')},
		[ @keys, 'new1', 'new2' ]);
	is(scalar @$rows, 42, 'every key is answered');
	is_deeply([ sort map { $_->{key} } grep { $_->{token} } @$rows ],
		[qw(new1 new2)], 'only the free ones are granted');
};

for my $number (0, 1)
{
	subtest "a fenced write on shard $number" => sub {
		my ($shard, $key) = ($shards[$number], $held[$number][0]);
		my $old = $shard->value('SELECT token FROM tenure.inspect($1)', $key);
		ok($app->value(q{SELECT sharded.renew($1, 'racer', '10min', $2)}, $key, $old), 'renew');
		ok($app->value($save, $key, $old, 'first'), 'the holder writes');
		ok($app->value(q{SELECT sharded.release($1, 'racer', $2)}, $key, $old), 'release');
		my $new = $app->value($acquire, $key, 'next');
		ok($app->value($save, $key, $new, 'second'), 'the next holder writes');
		is($app->sqlstate($save, $key, $old, 'stale'), '55T01', 'the old one is refused');
		is($shard->value('SELECT body FROM documents'), 'second', 'and has written nothing');
		is($shards[ 1 - $number ]->session->sqlstate('SELECT tenure.fence($1, $2)', $key, $new),
			'55T01', 'the other shard does not know the lease');
	};
}

subtest 'a fence sent through the proxy does not cover the proxy\'s transaction' => sub {
	run_script($proxy, <<~'SQL');
		CREATE FUNCTION sharded.fence(key text, token bigint) RETURNS boolean
		LANGUAGE plproxy AS $$ CLUSTER 'shards'; RUN ON hashtext(key); TARGET tenure.fence; $$;
		SQL
	my $token = $app->value($acquire, 'loose', 'a');
	$app->run('BEGIN');
	ok($app->value(q{SELECT sharded.fence('loose', $1)}, $token), 'the fence passes');
	$_->value(q{SELECT tenure.force_release('loose')}) for @shards;
	is($app->sqlstate('COMMIT'), '00000', 'and the commit too, without the lease');
};

subtest 'a shard that is down' => sub {
	my ($up, $down) = map { $_->[1] } @held;
	$shards[1]->stop('immediate');
	isnt($app->sqlstate($acquire, $down, 'rival'), '00000', 'fails calls on its keys');
	ok($app->value(q{SELECT sharded.renew($1, 'racer', '10min', NULL)}, $up), 'and no others');
	$shards[1]->start;
	is($app->value($acquire, $down, 'rival'), undef, 'its leases come back with it');
};

done_testing();
