# Tokens rise whatever the wall clock does, and within the skew also where the journal lacks some.
use v5.36;

use Tenure::Leases qw(acquire);
use Tenure::Test;
use Tenure::WallClock qw(preload_clock step_clock);
use Test::More;

my $DAY = 86_400;
my $SKEW = 600;

preload_clock();
my $node = new_node('main', conf => "tenure.max_clock_skew = '$SKEW s'");
my $highest = 0;

# The grant is not durable, so the journal does not have its token. A reset ends any pause.
sub next_token ($client)
{
	$client->value(<<~'SQL');
		SELECT tenure.create_namespace('memory', durable => false)
		WHERE NOT EXISTS (SELECT FROM tenure.namespaces WHERE name = 'memory')
		SQL
	$client->value('SELECT tenure.reset()');
	return acquire($client, 'job', 'a', '1s', 'memory');
}

sub token_rises ($client, $name)
{
	my $token = next_token($client);
	cmp_ok($token, '>', $highest, $name);
	$highest = $token;
	return;
}

# Moves the clock past every token so far, so that the next follows it and nothing else.
sub leap_ahead ($client)
{
	step_clock(3 * $DAY);
	return token_rises($client, 'tokens follow a step ahead');
}

leap_ahead($node);
step_clock(-$DAY);
token_rises($node, 'they rise after a step back');
$node->stop('immediate');
step_clock(-$DAY);
$node->start;
token_rises($node, 'and after one across a crash');

leap_ahead($node);
step_clock(-$SKEW / 2);
$node->session->run('DROP EXTENSION pg_tenure; CREATE EXTENSION pg_tenure');
token_rises($node, 'a new extension allows for the skew');

for my $recovery ('a promoted standby', 'a base backup')
{
	my $name = $recovery =~ tr/ /_/r;
	$node->backup($name);
	leap_ahead($node);
	$node->stop('immediate');

	step_clock(-$SKEW / 2);
	my $promotes = $recovery eq 'a promoted standby';
	my $copy = Tenure::Node->new($name);
	$copy->init_from_backup($node, $name);
	$copy->set_standby_mode if $promotes;
	$copy->start;
	$copy->promote if $promotes;
	token_rises($copy, "so does $recovery that lacks the last tokens");
	$node = $copy;
}

subtest 'a clock that is centuries ahead does not use up the tokens' => sub {
	my $centuries = 300 * 365 * $DAY;
	step_clock($centuries);
	token_rises($node, 'while it is wrong');
	step_clock(-$centuries);
	token_rises($node, 'when it is right again');
	$node->crash;
	token_rises($node, 'after a load');
	cmp_ok($highest, '<', 2**53, 'they stay below 2^53');
};

done_testing();
