# The key recipes of docs/recipes.md, as printed.
use v5.36;

use Tenure::Docs qw(code_blocks run_script);
use Tenure::Test;
use Test::More;

my $node = new_node('main');
my $admin = $node->session;
run_script($node, code_blocks('recipes', 'Trying them'));

subtest 'deduplication' => sub {
	my ($deliver) = code_blocks('recipes', 'Deduplication');
	my $times = 'SELECT count(*) FROM handled WHERE event = $1';
	$admin->run(q{ALTER TABLE handled ADD CONSTRAINT outage CHECK (event <> 'b')});
	in_parallel(4, sub ($i) { run_script($node, $deliver, event => 'a') });
	is(run_script($node, $deliver, event => 'a'), 'done', 'a repeat is acknowledged');
	is($admin->value($times, 'a'), 1, 'five deliveries are handled once');
	cmp_ok($admin->value(q{SELECT remaining_ms FROM tenure.key_inspect('event:a')}),
		'>', 60_000, 'and remembered past the first minute');

	like(eval { run_script($node, $deliver, event => 'b') } // $@, qr/outage/, 'work fails');
	$admin->run('ALTER TABLE handled DROP CONSTRAINT outage');
	is(run_script($node, $deliver, event => 'b'), 'started', 'a repeat is not acknowledged');
	$admin->run(q{SELECT tenure.key_expire('event:b', '1ms')});
	$admin->poll(q{SELECT tenure.key_get('event:b') IS NULL});
	is(run_script($node, $deliver, event => 'b'), 'done', 'until the mark has expired');
	is($admin->value($times, 'b'), 1, 'and the work is done');
};

subtest 'a rate limit' => sub {
	my ($setup, $call) = code_blocks('recipes', 'A rate limit');
	run_script($node, $setup);
	my $started = now();
	my @waits =
	  map { split /\n/ } in_parallel(4, sub ($i) { run_script($node, $call x 30, client => 'a') });
	my $allowed = grep { $_ == 0 } @waits;
	cmp_ok($allowed, '>=', 100, 'the burst is allowed');
	cmp_ok($allowed, '<=', 100 + (now() - $started) / 36, 'and then one call each 36 s');
	is(scalar(grep { $_ > 36_000 } @waits), 0, 'nobody is told to wait longer');
	is(run_script($node, $call, client => 'b'), 0, 'another client has its own limit');
};

done_testing();
