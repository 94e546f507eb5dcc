# The job scheduler of docs/recipes.md, as printed.
use v5.36;

use Tenure::Docs qw(code_blocks run_script);
use Tenure::Test;
use Test::More;

my ($function, $claim, $finish, $naive_claim) = code_blocks('recipes', 'A job scheduler');
my $node = new_node('main');
my $admin = $node->session;
my $leases = 'SELECT count(*) FROM tenure.leases';
run_script($node, code_blocks('recipes', 'Trying them'));

# The check counts its calls, refuses every seventh job, and waits while the test holds a lock.
$admin->run(<<~'SQL');
	CREATE SEQUENCE checks;
	CREATE OR REPLACE FUNCTION can_run(worker text, job bigint) RETURNS boolean LANGUAGE sql AS $$
		SELECT pg_advisory_xact_lock_shared(1), nextval('checks');
		SELECT job % 7 <> 0;
	$$;
	SQL
run_script($node, $function);

sub start_with ($count)
{
	$admin->run('SELECT tenure.reset(); TRUNCATE jobs');
	$admin->run('INSERT INTO jobs SELECT i, i % 5 FROM generate_series(1, $1::int) i', $count);
	$admin->run('ANALYZE jobs');
	return;
}

# Returns each claimed job's token.
sub claim ($me, $settings = q{})
{
	return { split /[|\n]/, run_script($node, $settings . $claim, me => $me) };
}

sub finish ($claims)
{
	run_script($node, join q{},
		map { "\\set job $_\n\\set token $claims->{$_}\n$finish" } keys %$claims);
	return;
}

subtest 'exactly 10 of 10,000 jobs are claimed under any plan' => sub {
	my $parallel =
	  $admin->value(q{SELECT current_setting('server_version_num')::int < 160000})
	  ? 'force_parallel_mode'
	  : 'debug_parallel_query';
	start_with(10_000);
	for my $plan (
		'enable_seqscan = off',
		'enable_indexscan = off',
		'enable_hashjoin = off; SET enable_mergejoin = off',
		'enable_hashjoin = off; SET enable_nestloop = off',
		'enable_nestloop = off; SET enable_mergejoin = off',
		'plan_cache_mode = force_generic_plan',
		"$parallel = on; SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0")
	{
		$admin->run('SELECT tenure.reset()');
		is(keys claim('w', "SET $plan;")->%*, 10, "10 returned with $plan");
		is($admin->value($leases), 10, 'and 10 locked');
	}
};

subtest 'a claim in a WHERE clause locks more than its LIMIT' => sub {
	start_with(50);
	is(scalar(split /\n/, run_script($node, $naive_claim, me => 'w')), 10, '10 returned');
	is($admin->value($leases), 50, 'all locked');
};

subtest 'the cache spares the check' => sub {
	start_with(28);
	my $checks = 'SELECT last_value FROM checks';
	my @sizes = scalar keys claim('w')->%*;
	my $before = $admin->value($checks);
	push @sizes, scalar keys claim('w')->%* for 1 .. 2;
	is_deeply(\@sizes, [ 10, 10, 4 ], 'three calls claim the 24 jobs that pass');
	is($admin->value($checks), $before, 'only the first checks them');
	is_deeply(claim('w'), {}, 'then nothing is left');
	is($admin->value('SELECT count(*) FROM tenure.accept_caches'), 0, 'in the cache either');
};

subtest 'a job that is finished during a claim is not handed out again' => sub {
	start_with(12);
	my $first = claim('first');
	$admin->run('SELECT pg_advisory_lock(1)');
	my $second = spawn(sub { claim('second') });
	$admin->poll('SELECT count(*) FROM pg_locks WHERE NOT granted');
	finish($first);
	$admin->run('SELECT pg_advisory_unlock(1)');
	is_deeply([ grep { $first->{$_} } keys $second->result->%* ], [], 'none comes twice');
};

subtest 'racing workers run each job once' => sub {
	start_with(140);
	my @ran = map { @$_ } in_parallel(
		3,
		sub ($i) {
			my @jobs;
			poll_until(
				'the jobs to be done',
				sub {
					my $claims = claim("w$i");
					finish($claims);
					push @jobs, keys %$claims;
					return $node->value('SELECT count(*) = 120 FROM jobs WHERE done');
				});
			return \@jobs;
		});
	is_deeply([ sort { $a <=> $b } @ran ], [ grep { $_ % 7 } 1 .. 140 ], 'all that pass');
};

subtest 'the jobs of a silent worker go to another' => sub {
	start_with(1);
	my $silent = claim('silent');
	$admin->run(q{SELECT tenure.renew('job:1', 'silent', '1ms')});
	poll_until('the job to be claimed', sub { claim('other')->{1} });
	like(eval { finish($silent) } // $@, qr/55T01/, 'and the first cannot finish them');
};

done_testing();
