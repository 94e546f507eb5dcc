# A clean shutdown loses nothing of what is written behind: releases, expiries and waived writes.
use v5.36;

use Tenure::Leases qw(acquire renew release all_leases freeze_worker);
use Tenure::Test;
use Test::More;

# Cleanup is out of the picture, and a lease that came back would stay for the skew.
my $node =
  new_node('main', conf => "tenure.cleanup_interval = '1h'\ntenure.max_clock_skew = '10min'");
my $session = $node->session;
my %tokens = map { $_ => acquire($session, $_, 'a', '1min') } qw(kept released expired);
renew($session, 'expired', 'a', '1ms');

# The worker gets no chance to write these until it has been told to exit.
my $worker = freeze_worker($node);
release($session, 'released', 'a');
$session->run(q{SET synchronous_commit = off; SELECT tenure.key_set('waived', 'v', '1h')});
my $thaw = spawn(
	sub {
		$node->wait_for_log(qr/terminating connection due to administrator command/);
		kill 'CONT', $worker;
	});
$node->restart;
$thaw->result;

my $leases = all_leases($node);
is($leases->{kept}, "a $tokens{kept}", 'a held lease comes back');
is($leases->{$_}, undef, "one that was $_ does not") for qw(released expired);
is($node->value(q{SELECT tenure.key_get('waived')}), 'v', 'a write that waived its commit is kept');

done_testing();
