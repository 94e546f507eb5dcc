# The index and the timing wheel against plain models: test/property, built with the real sources.
use v5.36;

use Cwd qw(realpath);
use PostgreSQL::Test::Utils qw(run_command system_or_bail);
use Tenure::Test;
use Test::More;
use Text::ParseWords qw(shellwords);

my $SEED = $ENV{SEED} // 1;
my $RUNS = 5;

sub pg_config ($option)
{
	return shellwords((run_command([ $ENV{TENURE_PG_CONFIG}, $option ]))[0]);
}

# With assertions, and with a trap for undefined behaviour, which needs no runtime library.
sub build_module ()
{
	my $module = realpath(PostgreSQL::Test::Utils::tempdir()) . '/property.so';
	system_or_bail(
		(map { pg_config($_) } qw(--cc --cflags --cppflags)),
		(map { "-I$_" } 'src', pg_config('--includedir-server')),
		qw(-DUSE_ASSERT_CHECKING -fsanitize=undefined -fsanitize-undefined-trap-on-error),
		qw(-shared -fPIC src/store/index.c src/store/wheel.c),
		glob('test/property/*.c'),
		"-o$module");
	return $module;
}

my $module = build_module();
my $node = new_node('main', extension => 0);
my $session = $node->session;
my %evidence = (index => 'scans across a resize', wheel => 'expiries');
for my $structure (sort keys %evidence)
{
	$session->run("CREATE FUNCTION check_$structure(int) RETURNS int LANGUAGE c AS '$module'");
	for my $seed ($SEED .. $SEED + $RUNS - 1)
	{
		my $count = eval { $session->value("SELECT check_$structure($seed)") } // 0;
		ok($count > 0, "the $structure follows its model: seed $seed, $count $evidence{$structure}")
		  or diag($@);
	}
}
done_testing();
