# A server started from a base backup that was taken under load has its leases.
use v5.36;

use Tenure::Leases qw(acquire all_leases holds_all start_load finish_load);
use Tenure::Test;
use Test::More;

my $source = new_node('source');
my $load = start_load($source);
my $before = all_leases($source);
$source->backup('base');
my $later = acquire($source, 'later', 'a', '1h');
my ($acknowledged, $error) = finish_load($load);
is($error, undef, 'the load is undisturbed');
$source->stop;

my $copy = Tenure::Node->new('copy');
$copy->init_from_backup($source, 'base');
$copy->start;
holds_all($copy, $before, 'every lease from before the backup is held');
my $restored = all_leases($copy);
is_deeply($restored, { $acknowledged->%{ keys %$restored } }, 'and none that was not granted');
is($copy->session->sqlstate(q{SELECT tenure.fence('later', $1)}, $later),
	'55T01', 'a later token fails a fence');
cmp_ok(acquire($copy, 'later', 'b', '1h'), '>', $later, 'and is not granted again');

done_testing();
