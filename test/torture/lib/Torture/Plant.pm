# Faults to plant in the extension, each with the check that must catch it.
package Torture::Plant;

use v5.36;

use Carp qw(croak);
use Exporter qw(import);
use PostgreSQL::Test::Utils qw(append_to_file slurp_file system_or_bail);

our @EXPORT_OK = qw(patched_source plant plant_names);

# The check, the file, and the text to replace, which must occur exactly once.
my %PLANTS = (
	'no-horizon' => [
		durability => 'src/journal/horizon.c',
		'return require(&store->journal.horizon, now - HORIZON_WINDOW, HORIZON_WINDOW);' =>
		  'return 0;'
	],
	'no-pin' => [
		fencing => 'src/rules/fence.c',
		'fence_await_pins(pin_all, NULL);' => '{ fence_await_pins(pin_all, NULL); '
		  . 'for (Stake *s = last_fenced; s != NULL; s = s->fenced_before) settle(s, false); }'
	],
	'early-acknowledgement' => [
		durability => 'src/journal/writer.c',
		"\t\trows_begin_transaction();" =>
		  'if (!first_commit) { pg_atomic_write_u64(&journal->committed_epoch, epoch); '
		  . 'journal_wake_callers(); } rows_begin_transaction();'
	],
	'no-pause' => [
		exclusion => 'src/worker/load.c',
		'Moment *until = &ns->def.paused_until;' => 'Moment unused = 0, *until = &unused;'
	],
	'wall-clock-tokens' => [
		tokens => 'src/rules/holder.c',
		'partition->last_token = Max(partition->last_token + 1, ' =>
		  'partition->last_token = Max(1, '
	],);

sub plant_names ()
{
	my @names = sort keys %PLANTS;
	return @names;
}

# Returns the file's text with the fault in it. Dies if the plant no longer fits.
sub patched_source ($name)
{
	my (undef, $file, $old, $new) = @{ $PLANTS{$name} // croak "there is no plant $name" };
	my $source = slurp_file($file);
	my $matches = $source =~ s/\Q$old\E/$new/g;
	croak "$name needs this exactly once in $file: $old" if $matches != 1;
	return $source;
}

# Builds a patched copy of the tree, and installs it into the staged server. Returns the check.
sub plant ($name)
{
	my $source = patched_source($name);
	my ($check, $file) = @{ $PLANTS{$name} };
	my $copy = PostgreSQL::Test::Utils::tempdir();

	system_or_bail('cp', '-aT', q{.}, $copy);
	unlink "$copy/$file";
	append_to_file("$copy/$file", $source);
	system_or_bail(
		'make', '-C', $copy, 'install',
		"PG_CONFIG=$ENV{TENURE_PG_CONFIG}",
		"DESTDIR=$ENV{TENURE_DESTDIR}",
		'COPT=-Werror=implicit-function-declaration');
	return $check;
}

1;
