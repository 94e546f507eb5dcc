# Acknowledged leases keep their owner and token through every kind of crash.
use v5.36;

use Tenure::Leases qw(acquire renew release holder holds_all start_load finish_load);
use Tenure::Test;
use Test::More;

my $node = new_node('main');

my %faults = (
	'a killed backend' => sub { $node->kill_backend },
	'a killed worker' => sub { $node->kill_backend($node->worker_pid) },
	'a killed postmaster' => sub { $node->kill_postmaster },
	'an immediate stop' => sub { $node->crash },
	'a restart' => sub { $node->restart },
	'a terminated worker' =>
	  sub { $node->value('SELECT pg_terminate_backend($1, 60000)', $node->worker_pid) });

my %acknowledged;
for my $fault (sort keys %faults)
{
	subtest "after $fault" => sub {
		my $session = $node->session;
		my %before =
		  map { $_ => acquire($session, "$fault: $_", 'a', '1h') } qw(transferred released forced);
		my $transferred =
		  $session->value(q{SELECT tenure.transfer($1, 'a', 'b', '1h')}, "$fault: transferred");
		my @readers =
		  map { "$_ " . $session->value(q{SELECT tenure.acquire_shared($1, $2, '1h')}, $fault, $_) }
		  qw(a b);
		release($session, "$fault: released", 'a');
		$session->run('SELECT tenure.force_release($1)', "$fault: forced");
		$session->run('BEGIN; SET LOCAL synchronous_commit = off');
		my $uncommitted = acquire($session, "$fault: uncommitted", 'a', '1h');

		my $load = start_load($node);
		$faults{$fault}->();
		%acknowledged = (%acknowledged, %{ (finish_load($load))[0] });

		$session = $node->session;
		holds_all($session, \%acknowledged, 'every acknowledged grant is held');
		is(holder($session, "$fault: transferred"), "b $transferred", 'a transfer stands');
		is(holder($session, $fault), join(q{, }, @readers), 'so do shared leases');
		is( holder($session, "$fault: uncommitted"),
			"a $uncommitted",
			'and a grant in an open transaction');
		is(acquire($session, "$fault: transferred", 'a', '1h'), undef, 'a rival is refused');
		ok(renew($session, "$fault: transferred", 'b', '1h'), 'the holder renews');
		cmp_ok(acquire($session, "$fault: $_", 'b', '1h'),
			'>', $before{$_}, "a key that was $_ is free, under a greater token")
		  for qw(released forced);
	};
}

done_testing();
