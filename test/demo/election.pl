# `make demo`: three client processes elect a leader while things go wrong around them. Each line
# is printed by the process that it happened to, and the demo fails if a promise is broken.
use v5.36;

use FindBin;
use lib $FindBin::Bin;

use Candidate;
use Tenure::Test;

my @names = qw(node-a node-b node-c);

# The skew is added to the lease at a restart, which a busy machine needs more than the TTL for.
my $node = new_node('demo', conf => "fsync = on\ntenure.max_clock_skew = '1min'");
my $started = now();
my %process;

sub timeline ($who, $text)
{
	return report(sprintf '%7.2f s  %-7s %s', now() - $started, $who, $text);
}

sub lease ()
{
	return $node->session->row(q{SELECT owner, token FROM tenure.inspect('leader')});
}

# Returns the lease once its holder, under a token above this one, has committed a new row.
sub working_leader ($above = 0)
{
	my $since = $node->value('SELECT clock_timestamp()');
	$node->poll(<<~'SQL', $above, $since);
		SELECT count(*) > 1 FROM ledger JOIN tenure.inspect('leader') USING (token)
		WHERE token > $1 AND written_at > $2
		SQL
	return lease();
}

sub elect ()
{
	report("\nThree clients race for the lease \"leader\", with a TTL of $Candidate::TTL.");
	for my $i (keys @names)
	{
		my $candidate = Candidate->new(
			name => $names[$i],
			successor => $names[ ($i + 1) % @names ],
			node => $node,
			timeline => \&timeline);
		$process{ $names[$i] } = spawn(sub { $candidate->run });
	}
	return working_leader();
}

sub hand_over ($lease)
{
	report("\nThe leader hands over. The lease is never free.");
	$process{ $lease->{owner} }->signal('USR1');
	return working_leader($lease->{token});
}

sub kill_leader ($lease)
{
	report("\nThe leader dies. Another takes over when its lease runs out.");
	$process{ $lease->{owner} }->stop('KILL');
	timeline('demo', "has killed $lease->{owner} (SIGKILL)");
	return working_leader($lease->{token});
}

sub crash_server ($lease)
{
	report("\nThe server crashes. The lease comes through with its owner and token.");
	timeline('demo', 'kills the server (SIGKILL), and starts it again');
	$node->kill_postmaster;
	my $after = working_leader();
	die "the lease did not survive the crash\n" if $after->{token} != $lease->{token};
	return $after;
}

sub stall_leader ($lease)
{
	report("\nThe leader stalls in a transaction. Its late COMMIT is refused.");
	$process{ $lease->{owner} }->signal('USR2');
	my $next = working_leader($lease->{token});
	$process{ $lease->{owner} }->signal('CONT');
	$node->poll(<<~'SQL');
		SELECT count(*) = 0 FROM pg_stat_activity WHERE state = 'idle in transaction'
		SQL
	working_leader();
	die "the stalled leader's row was committed\n"
	  if $node->value('SELECT bool_or(stalled) FROM ledger');
	return $next;
}

sub show_ledger ()
{
	report("\nWhat the leaders committed. The stalled row is not there.");
	return report(
		$node->safe_psql('postgres', <<~'SQL', extra_params => ['--pset=format=aligned']));
		\pset tuples_only off
		\pset footer off
		SELECT token, writer, count(*) AS rows, count(*) FILTER (WHERE stalled) AS stalled_rows
		FROM ledger GROUP BY token, writer ORDER BY token
		SQL
}

$node->session->run(<<~'SQL');
	CREATE TABLE ledger (writer text, token bigint, stalled boolean,
	                     written_at timestamptz DEFAULT now())
	SQL
report('A throwaway PostgreSQL ' . $node->pg_version . ' is running, with pg_tenure.');
stall_leader(crash_server(kill_leader(hand_over(elect()))));
$_->stop for values %process;
show_ledger();
