# A key that lives throughout a scan is returned exactly once, while the index grows and shrinks
# and entries move.
use v5.36;

use List::Util qw(min);
use Tenure::Leases qw(acquire statistic);
use Tenure::Test;
use Test::More;

my ($stable, $wave) = (20_000, 100_000);
my $node = new_node('main', conf => "tenure.cleanup_interval = '10ms'\nstatement_timeout = '2min'");
my $session = $node->session;
$session->run('SET synchronous_commit = off');
$session->run(<<~'SQL', $stable, acquire($session, 'lease', 'a', '1h'));
	SELECT CASE WHEN tenure.key_set('stable' || i, '', '1h') AND i % 100 = 0
		THEN tenure.key_attach('stable' || i, 'lease', $2) END
	FROM generate_series(1, $1::int) AS i
	SQL

# Repeats the statements until the key "stop" is set.
sub churn (@statements)
{
	return spawn(
		sub {
			my $client = $node->session;
			$client->run('SET synchronous_commit = off');
			until ($client->value(q{SELECT tenure.key_get('stop')}))
			{
				$client->run($_) for @statements;
			}
			return 1;
		});
}

my @churners = (
	churn(
		map { "SELECT count(tenure.$_) FROM generate_series(1, $wave) AS i" }
		  q{key_set('wave' || i, '', '1h')},
		q{key_delete('wave' || i)}),
	churn(<<~"SQL"));
		SELECT count(tenure.key_set('stable' || i, repeat('v', (random() * 300)::int), '1h')),
			count(tenure.key_set('brief' || i, '', '5ms')), pg_sleep(0.01)
		FROM generate_series(1, $stable, 13) AS i
		SQL

# Scans go on until enough of them have seen the number of entries go each way.
for my $source (q{tenure.key_scan('stable')}, 'tenure.keys')
{
	my ($grew, $shrank, @wrong) = (0, 0);
	my $scan = sub {
		my $before = statistic($session, 'entries');
		my $seen = $session->value(<<~"SQL");
			SELECT count(*) || ' of ' || count(DISTINCT key) FROM $source WHERE key ^@ 'stable'
			SQL
		my $change = statistic($session, 'entries') - $before;
		$grew++ if $change > $wave / 20;
		$shrank++ if $change < -$wave / 20;
		push @wrong, $seen if $seen ne "$stable of $stable";
		$_->running or $_->result for @churners;
		return min($grew, $shrank) >= 30;
	};
	poll_until('scans during growth and shrinkage', $scan);
	is_deeply(\@wrong, [], "$source has each lasting key once");
}
$session->run(q{SELECT tenure.key_set('stop', '1', '1h')});
$_->result for @churners;

done_testing();
