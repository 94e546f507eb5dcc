# An attached key shares the fate of its grant across a crash.
use v5.36;

use Tenure::Leases qw(acquire renew release holder);
use Tenure::Test;
use Test::More;

my $node = new_node('main', conf => "tenure.cleanup_interval = '10ms'");
my $session = $node->session;

# Attaches a key to a lease of the same name.
sub attach ($name, $ttl = '1h', $key_ttl = '1h')
{
	my $token = acquire($session, $name, 'a', $ttl);
	$session->run(q{SELECT tenure.key_set($1, '1', $2)}, $name, $key_ttl);
	$session->value('SELECT tenure.key_attach($1, $1, $2)', $name, $token) or die "$name is lost";
	return $token;
}

sub crash ()
{
	$node->crash;
	$session = $node->session;
	return;
}

sub survivors ()
{
	return $session->value(<<~'SQL');
		SELECT string_agg(concat_ws(':', key, tenure.key_get(key), lease), ' ' ORDER BY key)
		FROM tenure.keys
		SQL
}

sub shares_deadline ($name)
{
	return $session->value(<<~'SQL', $name);
		SELECT k.expires_at - l.expires_at BETWEEN '-1s' AND '1s'
		FROM tenure.key_inspect($1) AS k, tenure.inspect($1) AS l
		SQL
}

attach($_) for qw(held counted detached released transferred forced regranted expired);
$session->run(<<~'SQL');
	SELECT tenure.key_incr('counted', 1, '1h'), tenure.key_persist('detached');
	SELECT tenure.release_many('{detached,released,regranted}', 'a');
	SELECT tenure.transfer('transferred', 'a', 'b', '1h'), tenure.force_release('forced');
	SELECT tenure.acquire('regranted', 'a', '1h'), tenure.renew('expired', 'a', '1ms');
	SQL
$session->poll(q{SELECT tenure.acquire('expired', 'b', '1h')});

my $expected = 'counted:2:counted detached:1 held:1:held';
is(survivors(), $expected, 'only the keys of held grants are left');
for my $round (1, 2)
{
	crash();
	is(survivors(), $expected, "and the same after crash $round");
}
renew($session, 'held', 'a', '5h');
ok(shares_deadline('held'), 'a key still follows renewals');
crash();
ok(shares_deadline('held'), 'which a crash keeps');
release($session, 'held', 'a');
is(survivors(), 'counted:2:counted detached:1', 'and it still vanishes at a release');

subtest 'a lease that was renewed only in memory keeps its key' => sub {
	my $token = attach('brief', '4s');
	my $attached = now();
	poll_until('the journalled deadline to pass',
		sub { renew($session, 'brief', 'a', '4s') or die 'lost'; now() > $attached + 5.5 });

	# A slow restart must not use up what is left of the lease.
	$node->append_conf('postgresql.conf', "tenure.max_clock_skew = '5min'");
	crash();
	is(holder($session, 'brief'), "a $token", 'the lease is back');
	ok(shares_deadline('brief'), 'with its key');
	renew($session, 'brief', 'a', '1ms');
	$session->poll('SELECT keys = 2 FROM tenure.stats');
	is(survivors(), 'counted:2:counted detached:1', 'which is reclaimed when the lease expires');
};

done_testing();
