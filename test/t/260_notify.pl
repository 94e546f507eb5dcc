# The notify channel of a namespace hears of each grant, transfer, release and expiry.
use v5.36;

use JSON::PP;
use Tenure::Leases qw(acquire renew holder stall_journal start_waiting);
use Tenure::Test;
use Test::More;

my $node = new_node('main', start => 0, conf => "tenure.cleanup_interval = '50ms'");
my $has_small_queue = $node->pg_version >= 17;
$node->append_conf('postgresql.conf', 'max_notify_queue_pages = 64') if $has_small_queue;
$node->start;

my ($session, $listener) = map { $node->session } 1, 2;
$session->run('CREATE EXTENSION pg_tenure');
$listener->run('LISTEN "Lease events"');

sub next_event ()
{
	return JSON::PP->new->decode(poll_until('an event', sub { $listener->dbh->pg_notifies })->[2]);
}

for my $ns (qw(durable memory))
{
	$session->run(q{SELECT tenure.create_namespace($1, $1 = 'durable', notify => 'Lease events')},
		$ns);
	my $key = qq{a "quoted"\\\nkey};
	my $hears = sub ($event, $owner, $token) {
		is_deeply(next_event(),
			{ event => $event, namespace => $ns, key => $key, owner => $owner, token => $token },
			"$ns: $event");
	};

	acquire($session, 'in another namespace', 'a', '1min');
	$session->run('BEGIN');
	my $token = acquire($session, $key, 'a', '1min', $ns);
	$session->run('ROLLBACK');
	$hears->(grant => 'a', $token);

	renew($session, $key, 'a', '50s', $ns);
	acquire($session, $key, 'loser', '1min', $ns);
	$token = $session->value(q{SELECT tenure.transfer($1, 'a', 'b', '1min', NULL, $2)}, $key, $ns);
	$hears->(transfer => 'b', $token);

	$session->run(q{SELECT tenure.release($1, 'b', namespace => $2)}, $key, $ns);
	$hears->(release => 'b', $token);

	$token = acquire($session, $key, 'c', '1min', $ns);
	renew($session, $key, 'c', '10ms', $ns);
	$hears->($_ => 'c', $token) for qw(grant expiry);
}

subtest 'no event runs ahead of the journal' => sub {
	my $stall = stall_journal($node);
	my $caller = start_waiting($node, q{SELECT tenure.acquire('k', 'a', '1h', '0', 'durable')});
	$listener->run('SELECT pg_sleep(0.3)');
	is($listener->dbh->pg_notifies, undef, 'nothing is heard before the commit');
	$stall->run('COMMIT');
	is(next_event()->{token}, $caller->result, 'the grant is heard after it');
};

subtest 'a key whose escapes pass the limit of NOTIFY' => sub {
	$session->run(q{SELECT tenure.create_namespace($1, notify => 'Lease events')}, "\1" x 63);
	my $token = acquire($session, "\1" x 1024, "\1" x 256, '1h', "\1" x 63);
	is_deeply(
		{ next_event()->%{qw(key owner token)} },
		{ key => undef, owner => "\1" x 256, token => $token },
		'is left out of its event');
	$session->run('SELECT tenure.drop_namespace($1)', "\1" x 63);
};

subtest 'a reset' => sub {
	$session->run('SELECT tenure.reset()');
	is_deeply(next_event(), { event => 'reset', namespace => $_ }, "is heard for $_")
	  for qw(durable memory);
};

subtest 'a full queue does not stop the journal' => sub {
	plan skip_all => 'the queue has 8 GB before PostgreSQL 17' unless $has_small_queue;
	$listener->run('BEGIN; SET client_min_messages = error');
	$session->run('SET client_min_messages = error');
	my $fill =
	  q{SELECT count(pg_notify('other', repeat('x', $1) || i)) FROM generate_series(1, 2) AS i};
	for my $size (3000, 300, 1)
	{
		1 while $session->sqlstate($fill, $size) eq '00000';
	}
	like($session->error, qr/too many notifications/, 'the queue is full');
	my %tokens = map { $_ => acquire($session, $_, 'a', '1h', 'durable') } map { "full $_" } 1 .. 5;
	is(holder($session, $_, 'durable'), "a $tokens{$_}", "$_ is granted") for sort keys %tokens;

	$listener->run('COMMIT');
	poll_until('room in the queue',
		sub { $session->value('SELECT pg_notification_queue_usage() < 0.9') });
	acquire($session, 'after', 'a', '1h', 'durable');
	ok(poll_until('the event', sub { next_event()->{key} eq 'after' }), 'events resume');
};

done_testing();
