# Each key call is atomic: clients that race on the same keys lose nothing and share nothing.
use v5.36;

use List::Util qw(sum0);
use Tenure::Test;
use Test::More;

my ($clients, $rounds) = (8, 300);
my $node = new_node('main');
my $admin = $node->session;
$admin->run(q{SELECT tenure.create_namespace('fast', durable => false)});

# Starts the clients together, and returns the lists that they return as one.
sub race ($code)
{
	state $races = 0;
	my $gate = 'gate' . ++$races;
	return map { @$_ } in_parallel(
		$clients,
		sub ($client) {
			my $session = $node->session;
			$session->run(q{SELECT tenure.key_incr($1, 1, '1h')}, $gate);
			$session->poll('SELECT tenure.key_get($1) = $2', $gate, $clients);
			return [ $code->($session, $client) ];
		});
}

sub ascending (@numbers)
{
	return [ sort { $a <=> $b } @numbers ];
}

sub test_incr ($namespace)
{
	my $incr = q{SELECT tenure.key_incr('count', 1, '1h', $1)};
	my @counts = race(
		sub ($session, $client) {
			map { $session->value($incr, $namespace) } 1 .. $rounds;
		});
	is_deeply(ascending(@counts), [ 1 .. $clients * $rounds ], 'key_incr gives each number once');
	return;
}

sub test_add_and_take ($namespace)
{
	my $add = q{SELECT tenure.key_add('once' || $1, $2, '1h', $3)};
	my @added = race(
		sub ($session, $client) {
			map { "$_ $client" }
			  grep { $session->value($add, $_, "$_ $client", $namespace) } 1 .. $rounds;
		});
	is_deeply(ascending(map { (split)[0] } @added), [ 1 .. $rounds ], 'one key_add wins each key');

	my $take = q{SELECT tenure.key_take('once' || $1, $2)};
	my @taken = race(
		sub ($session, $client) {
			map { $session->value($take, $_, $namespace) // () } 1 .. $rounds;
		});
	is_deeply([ sort @taken ], [ sort @added ], q{and one key_take gets the winner's value});
	return;
}

# The list outgrows several size classes, so the entry moves while others read it.
sub test_swap ($namespace)
{
	my $get = q{SELECT tenure.key_get('list', $1)};
	my $swap = q{SELECT tenure.key_swap('list', $1, $2, '1h', $3)};
	$admin->run(q{SELECT tenure.key_set('list', '', '1h', $1)}, $namespace);
	my @appended = race(
		sub ($session, $client) {
			grep {
				my $list = $session->value($get, $namespace);
				$session->value($swap, $list, "$list $_", $namespace);
			} map { $client * $rounds + $_ } 1 .. $rounds;
		});
	cmp_ok(scalar @appended, '>=', $rounds, 'a key_swap fails only because another succeeded');
	is_deeply(ascending(split q{ }, $admin->value($get, $namespace)),
		ascending(@appended), 'the value has the change of each that succeeded, and no other');
	return;
}

sub test_batches ($namespace)
{
	my @keys = map { "batch$_" } 1 .. 100;
	my $set = q{SELECT tenure.key_set_many($1, array_fill($2::text, '{100}'), '1h', $3)};
	my $get = 'SELECT count(DISTINCT value) - 1 FROM unnest(tenure.key_get_many($1, $2)) AS value';
	my @torn = race(
		sub ($session, $client) {
			map {
				$session->run($set, \@keys, "$client:$_", $namespace);
				abs $session->value($get, \@keys, $namespace);
			} 1 .. 50;
		});
	is(sum0(@torn), 0, 'key_get_many never sees part of a key_set_many');
	return;
}

for my $namespace (qw(default fast))
{
	subtest $namespace => sub {
		$_->($namespace) for \&test_incr, \&test_add_and_take, \&test_swap, \&test_batches;
	};
}

my $contents = q{SELECT array_agg(key || '=' || value ORDER BY key) FROM tenure.key_scan('')};
my $before = $admin->value($contents);
$node->crash;
is_deeply($node->value($contents), $before, 'the journal has the writes in the same order');

done_testing();
