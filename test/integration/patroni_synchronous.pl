# A failover under Patroni, with the synchronous settings of docs/patroni.md.
use v5.36;

use List::Util qw(uniq);
use Tenure::Docs qw(code_blocks);
use Tenure::Patroni;
use Tenure::Test;
use Test::More;

my $cluster = Tenure::Patroni->new('Synchronous', 3);
$cluster->await_synchronous_standby;
$cluster->check_sockets;

my ($command) = code_blocks('patroni', 'Clients');
$command =~ s/db\d/127.0.0.1/g;
$command =~ s{python3 }{/usr/bin/python3 examples/python/};
my $client = start_daemon(
	'client',
	[ 'env', split q{ }, $command ],
	env => { PGPORT => join(q{,}, $cluster->ports), PGDATABASE => 'postgres' });
my $token = poll_until('the client to lead', sub { ($client->output =~ /token (\d+),/)[0] });

my $old = $cluster->session;
my $last_token = $old->value(q{SELECT tenure.acquire('last', 'a', '60s')});
$old->run(q{SELECT tenure.key_set('key', 'value', '1h')});
$cluster->kill_member($cluster->primary);

my $new = $cluster->session;
is($new->value(q{SELECT tenure.acquire('last', 'rival', '60s')}), undef, 'a rival is refused');
ok($new->value(q{SELECT tenure.renew('last', 'a', '60s', $1)}, $last_token), 'the holder renews');
ok($new->value(q{SELECT tenure.fence('last', $1)}, $last_token), 'and fences with its old token');
is($new->value(q{SELECT tenure.key_get('key')}), 'value', 'a key is kept');
cmp_ok($new->value(q{SELECT tenure.acquire('fresh', 'a', '60s')}),
	'>', $last_token, 'a free key is granted with no pause');

# The client's time left jumps up when it has renewed on the new primary.
my $offset = length $client->output;
poll_until('the client to renew', sub { substr($client->output, $offset) =~ /, 5[5-9]\d{3} ms/ });
is_deeply([ uniq $client->output =~ /token (\d+),/g ], [$token], 'the client keeps its token');
like($client->output, qr/^error/m, 'it noticed the failover');
unlike($client->output, qr/^leader.*^follower/ms, 'and led throughout');
$client->stop;

$cluster->kill_member($cluster->await_synchronous_standby);
$new->run(q{SET statement_timeout = '8s'});
is($new->sqlstate(q{SELECT tenure.acquire('alone', 'a', '60s')}),
	'57014', 'with no standby left, nothing is granted');

done_testing();
