# The faults that `make torture ARGS='--plant all'` plants still fit the source.
use v5.36;

use lib 'test/torture/lib';

use Test::More;
use Torture::Plant qw(patched_source plant_names);

ok(eval { patched_source($_) }, "$_ applies") or diag($@) for plant_names();
done_testing();
