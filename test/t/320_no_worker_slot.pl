# With no worker slot free, a call fails clearly, and service resumes by itself.
use v5.36;

use Tenure::Leases qw(acquire renew holder create_database);
use Tenure::Test;
use Test::More;

my $node =
  new_node('main', conf => "max_worker_processes = 1\nmax_logical_replication_workers = 0");
my $take = q{SELECT tenure.acquire('job', 'a', '1h')};
my $first = create_database($node, 'first');
my $second = $node->session;

my $token = $first->value($take);
is($second->sqlstate($take), '53400', 'a second database finds no slot');
like($second->error, qr/HINT: .*max_worker_processes/, 'the hint names the setting');
ok(renew($first, 'job', 'a', '2h'), 'the first goes on working');

$node->value('SELECT pg_terminate_backend($1, 60000)', $node->worker_pid(dbname => 'first'));
ok($second->value($take), 'the refused call left nothing, and works once the slot is free');
is($first->sqlstate(q{SELECT tenure.acquire('new', 'a', '1h')}),
	'53400', 'now the first is refused');
is(holder($first, 'job'), "a $token", 'it still shows its lease');

$second->run('SELECT tenure.reset()');
ok( poll_until(
		'a slot',
		sub {
			eval { acquire($first, 'new', 'a', '1h') }
		}),
	'the worker of an empty store gives up its slot');
$node->crash;
is(holder($node->session(dbname => 'first'), 'job'), "a $token", 'nothing is lost');

done_testing();
