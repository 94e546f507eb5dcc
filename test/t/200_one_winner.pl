# Of 24 clients that race for a key, exactly one wins.
use v5.36;

use Tenure::Leases qw(acquire holder);
use Tenure::Test;
use Test::More;

my $node = new_node('main');
my $gate = $node->session;
my @clients = map { $node->session } 1 .. 24;
$gate->run(q{SELECT tenure.create_namespace('memory', durable => false, max_ttl => '1h')});

# Lets every client make a call at the same moment. Returns "OWNER TOKEN" for each winner.
sub race ($call, @values)
{
	$gate->run('SELECT pg_advisory_lock(1)');
	$_->start("SELECT $call FROM pg_advisory_xact_lock_shared(1)", $_->pid, @values) for @clients;
	$gate->poll(q{SELECT count(*) = 24 FROM pg_locks WHERE objid = 1 AND NOT granted});
	$gate->run('SELECT pg_advisory_unlock(1)');
	my %tokens = map { $_->pid => $_->result } @clients;
	my @winners = sort { $tokens{$a} <=> $tokens{$b} } grep { $tokens{$_} } keys %tokens;
	return map { "$_ $tokens{$_}" } @winners;
}

sub has_winners ($count, $call, $key, $namespace)
{
	my @winners = race($call, $key, $namespace);
	is(scalar @winners, $count, "$namespace, $key: $count won");
	is(holder($gate, $key, $namespace), join(q{, }, @winners), 'and nobody else holds it');
	return;
}

for my $namespace (qw(default memory))
{
	my $acquire = q{tenure.acquire($2, $1, '1h', namespace => $3)};
	has_winners(1, $acquire, "free key $_", $namespace) for 1 .. 5;

	acquire($gate, 'expired key', 'old', '10ms', $namespace);
	poll_until('the deadline', sub { !holder($gate, 'expired key', $namespace) });
	has_winners(1, $acquire, 'expired key', $namespace);

	has_winners(1, q{tenure.acquire_or_renew($2, $1, '1h', $3)}, 'election', $namespace);
	has_winners(1, q{(tenure.acquire_many(ARRAY[$2], $1, '1h', NULL, $3))[1]}, 'many', $namespace);
	has_winners(3, q{tenure.acquire_shared($2, $1, '1h', 3, '0', $3)}, 'semaphore', $namespace);

	acquire($gate, 'transfer', 'old', '1h', $namespace);
	has_winners(1, q{tenure.transfer($2, 'old', $1, '1h', NULL, $3)}, 'transfer', $namespace);
}

done_testing();
