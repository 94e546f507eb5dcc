# A holder that is frozen with its socket open loses its lease at the deadline, and not before.
use v5.36;

use Tenure::Leases qw(acquire renew holder);
use Tenure::Test;
use Test::More;

my $node = new_node('main');
my $holder = $node->session;
$holder->run('CREATE TABLE work (owner text)');

my $token = acquire($holder, 'job', 'holder', '1h');
$holder->run(q{BEGIN; INSERT INTO work VALUES ('holder')});
$holder->run(q{SELECT tenure.fence('job', $1)}, $token);
my $sent = now();
renew($holder, 'job', 'holder', '2s');

# The client says nothing more, and its backend stands still too.
kill 'STOP', $holder->pid;
my $next = eval { $node->value(q{SELECT tenure.acquire('job', 'rival', '1h', '1min')}) };
my $waited = now() - $sent;
kill 'CONT', $holder->pid;

cmp_ok($next, '>', $token, 'a rival wins, in spite of the open socket and the fence');
cmp_ok($waited, '>=', 2, 'not before the deadline');
is(renew($holder, 'job', 'holder', '1h'), 0, 'the holder wakes and cannot renew');
is($holder->sqlstate('COMMIT'), '55T01', 'or commit');
is($node->value('SELECT count(*) FROM work'), 0, 'so nothing that it wrote is left');
is(holder($node, 'job'), "rival $next", 'the rival keeps the lease');

done_testing();
