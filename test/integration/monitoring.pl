# The exporter as docs/monitoring.md runs it, and the suggested alerts.
use v5.36;

use HTTP::Tiny;
use IPC::Run qw(run);
use List::Util qw(uniq);
use PostgreSQL::Test::Utils qw(command_ok slurp_file);
use Tenure::Docs qw(code_blocks run_script);
use Tenure::Loopback qw(loopback_only_ok);
use Tenure::Test;
use Test::More;

my ($role, $command) = code_blocks('monitoring', 'The exporter');
my $node = new_node('main');
my $admin = $node->session;
run_script($node, $role);

sub start_exporter ($server)
{
	my $port = free_port();
	my $source = 'postgresql://exporter@127.0.0.1:' . $server->port . '/postgres?sslmode=disable';
	return start_daemon(
		'exporter_' . $server->name,
		[ qw(env --chdir=examples/prometheus), split q{ }, $command =~ s/:9187/:$port/r ],
		env => { DATA_SOURCE_NAME => $source },
		port => $port);
}

sub page ($exporter)
{
	my $http = HTTP::Tiny->new(http_proxy => undef, proxy => undef);
	return $http->get('http://127.0.0.1:' . $exporter->port . '/metrics')->{content};
}

sub scrape ($exporter)
{
	return { page($exporter) =~ /^pg_tenure_(\w+)\{datname="postgres",.*\} (\S+)$/mg };
}

my $exporter = start_exporter($node);
$admin->run(<<~'SQL');
	SELECT tenure.acquire_many('{a,b,c}', 'me', '10min');
	SELECT tenure.acquire('a', 'rival', '10min');
	SELECT tenure.key_set('key', 'value', '10min');
	SQL

subtest 'a pg_monitor role exports the statistics' => sub {
	my $metrics = scrape($exporter);
	my %expected = (
		entries => 4,
		leases => 3,
		keys => 1,
		grants_total => 3,
		conflicts_total => 1,
		worker_up => 1,
		worker_failing => 0);
	is_deeply({ $metrics->%{ keys %expected } }, \%expected, 'with their values');
	is_deeply([ grep { $metrics->{$_} !~ /^\d/ } keys %$metrics ], [], 'all are numbers');
	is( keys %$metrics,
		scalar keys $admin->row('SELECT * FROM tenure.stats')->%*,
		'there is one for each column');
	my @alerted = uniq slurp_file('examples/prometheus/alerts.yml') =~ /\bpg_tenure_(\w+)/g;
	is_deeply([ grep { exists $metrics->{$_} } @alerted ], \@alerted, 'the alerts name real ones');

	my $ours = join q{}, grep { /\bpg_tenure_/ } split /^/, page($exporter);
	ok(run([qw(promtool check metrics)], \$ours), 'they follow the naming conventions');
	is($node->session(user => 'exporter')->value('SELECT count(*) FROM tenure.leases'),
		0, 'the role sees no lease');
	loopback_only_ok($exporter->pid, 'the exporter');
};

subtest 'a stalled journal shows while it lasts' => sub {
	my $blocker = $node->session;
	$blocker->run('BEGIN; LOCK tenure.journal IN SHARE MODE');
	my $caller = $node->session->start(q{SELECT tenure.acquire('d', 'me', '10min')});
	ok(poll_until('lag', sub { scrape($exporter)->{journal_lag_seconds} > 2 }), 'the lag grows');
	$blocker->run('COMMIT');
	$caller->result;
	ok(poll_until('no lag', sub { scrape($exporter)->{journal_lag_seconds} == 0 }), 'and goes');
};

subtest 'a failing worker shows while it lasts' => sub {
	$admin->run('ALTER TABLE tenure.journal RENAME TO away');
	isnt($admin->sqlstate(q{SELECT tenure.acquire('e', 'me', '10min')}), '00000', 'a call fails');
	ok(poll_until('failing', sub { scrape($exporter)->{worker_failing} }), 'the metric says so');
	$admin->run('ALTER TABLE tenure.away RENAME TO journal');
	ok(poll_until('recovery', sub { scrape($exporter)->{worker_failing} eq '0' }), 'and clears');
};

subtest 'a standby reports once it is promoted' => sub {
	my $standby = $node->standby('standby');
	my $second = start_exporter($standby);
	is_deeply(scrape($second), {}, 'no metrics before');
	is((page($second) =~ /^pg_exporter_last_scrape_error (\d)/m)[0], 0, 'and no error');
	$standby->promote;
	is(scrape($second)->{paused_namespaces}, 1, 'then the pause shows');
};

command_ok([qw(promtool test rules test/integration/alerts_test.yml)],
	'each alert fires for its fault alone');

done_testing();
