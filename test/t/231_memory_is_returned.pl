# Shared memory stays flat over many connections, databases and DROP EXTENSION cycles.
use v5.36;

use List::Util qw(sum0);
use Tenure::Leases qw(acquire release statistic create_database);
use Tenure::Test;
use Test::More;

# With this type the segments are files in the data directory, apart from any other server's.
my $node = new_node('main', conf => 'dynamic_shared_memory_type = mmap');
my $admin = $node->session;

sub dynamic_bytes ()
{
	return sum0(map { -s || 0 } glob $node->data_dir . '/pg_dynshmem/*');
}

sub fill ($session)
{
	return $session->run(q{SELECT tenure.key_set('big', repeat('x', 1000000), '1h')});
}

sub is_flat ($name, $cycles, $cycle)
{
	my $dynamic = dynamic_bytes();
	$cycle->($_) for 1 .. $cycles;

	# A dropped database's memory goes at the latest when another session attaches.
	my $flat = eval {
		poll_until('the memory', sub { statistic($node, 'entries'); dynamic_bytes() <= $dynamic },
			30);
	};
	ok($flat, "$name: no dynamic memory is left") or diag("$dynamic became " . dynamic_bytes());
	is($admin->value(q{SELECT count(*) FROM pg_shmem_allocations WHERE name LIKE '%tenure%'}),
		1, 'and the fixed memory has one allocation');
	return;
}

my $empty = dynamic_bytes();
fill($admin);
cmp_ok(dynamic_bytes(), '>', $empty + 1_000_000, 'the measure sees a store');

is_flat(
	connections => 100,
	sub ($i) {
		my $session = $node->session;
		acquire($session, "key $i", 'a', '1min');
		release($session, "key $i", 'a');
	});
is_flat(
	databases => 8,
	sub ($i) {
		fill(create_database($node, "db$i"));
		$admin->run("DROP DATABASE db$i");
	});
is_flat(
	extensions => 20,
	sub ($i) {
		$admin->run('DROP EXTENSION pg_tenure');
		$admin->run('CREATE EXTENSION pg_tenure');
		fill($admin);
	});

done_testing();
