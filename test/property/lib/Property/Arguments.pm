# Random arguments as SQL: mostly plausible for their name, so that calls get far, and else wild.
package Property::Arguments;

use v5.36;

use Carp qw(croak);
use Exporter qw(import);

our @EXPORT_OK = qw(random_arguments);

my $WILD_SHARE = 0.2;

sub _pick (@choices)
{
	return $choices[ rand @choices ];
}

sub _quoted (@strings)
{
	return map { q{'} . s/'/''/gr . q{'} } @strings;
}

my @KEYS = _quoted(qw(a b c d));
my @OWNERS = _quoted(qw(x y));
my @VALUES = (_quoted(qw(1 word 9223372036854775807)), q{repeat('v', 30000)});
my @KEY_LISTS = _quoted('{a,b}', '{c,d}', '{d,a}');

my %PLAUSIBLE = (
	(map { $_ => \@KEYS } qw(key lease cache prefix)),
	(map { $_ => \@OWNERS } qw(owner from_owner to_owner)),
	(map { $_ => \@VALUES } qw(value expected)),
	keys => \@KEY_LISTS,
	new_values => [ @KEY_LISTS, q{ARRAY['small', repeat('v', 65000)]} ],
	namespace => [ _quoted(qw(default default volatile tight spare)) ],
	name => [ _quoted('spare') ],
	role => [ 'NULL', _quoted('postgres') ],
	notify => [ 'NULL', _quoted('events') ],
	max_memory => [ 'NULL', 1_000_000 ],
	cost => [1],
	wait => [ _quoted(qw(0 1ms)) ],
	hold_at_least => [ _quoted(qw(0 0 10ms)) ],
	boolean => [qw(true false)],
	bigint => [ 1, 2, 5 ],
	'bigint[]' => [ _quoted('{1,2,3}', '{3,4}') ],
	interval => [ _quoted(qw(1h 2h 3h 1ms)) ],);

# Each length is at a limit, or one past it.
my @TEXTS = (
	_quoted(q{}, q{ }, q{'"\\%s%n}, '-9223372036854775808', '1e3', 'public'),
	q{U&'\00e9\+01f600'}, 'chr(1)', q{repeat(U&'\20ac', 342)},
	map { "repeat('z', $_)" } 63, 64, 256, 257, 1024, 1025, 8192, 1_048_576, 1_048_577);
my @NUMBERS = _quoted(qw(0 -1 10000 10001 2147483648 4294967296 9007199254740992),
	qw(9223372036854775807 -9223372036854775808));
my @BAD_INTERVALS = _quoted(
	'-1us',
	'1 month',
	'-1 year',
	'366 days 1us',
	'2147483647 days',
	'-2147483648 days',
	'2562047788 hours',
	'-2562047788 hours',
	'178000000 years');

my %WILD = (
	text => \@TEXTS,
	bytea => [ _quoted(q{}, '\x00', '\xff', '\x61c3'), map { "repeat('z', 1048576 + $_)" } 0, 1 ],
	boolean => [qw(true false)],
	bigint => \@NUMBERS,
	interval =>
	  [ @BAD_INTERVALS, _quoted('0', '999us', '1ms', '366 days', '1 day -86399 seconds', '25h') ],
	'text[]' => [
		_quoted('{}', '{a}', '{a,a}', '{a,NULL}', '{a,""}', '{{a},{b}}'),
		_quoted('[-2147483648:-2147483647]={a,b}', '[2147483645:2147483646]={a,b}'),
		(map { "array_fill('a'::text, ARRAY[$_])" } 1000, 1001),
		(map { "ARRAY['b', repeat('z', $_)]" } 1024, 1025, 1_048_577),
	],
	'bigint[]' => [
		_quoted('{}', '{1,1}', '{1,NULL}', '{{1},{2}}', '[-5:-4]={0,-1}'),
		'ARRAY[' . join(q{,}, @NUMBERS) . ']',
		'array(SELECT generate_series(1, 20000))',
		'array_fill(1::bigint, ARRAY[1000001])',
	],);

sub _argument ($name, $type, $lease)
{
	my $wild = $WILD{$type} // croak "there are no values of type $type";

	# A long wait is valid, and would stall the test.
	$wild = \@BAD_INTERVALS if $name eq 'wait';
	return _pick('NULL', _pick(@$wild), _pick(@$wild), _pick(@$wild)) if rand() < $WILD_SHARE;

	my $field = { lease => 'key', from_owner => 'owner' }->{$name} // $name;
	my $plausible = _pick(@{ $PLAUSIBLE{$name} // $PLAUSIBLE{$type} // $wild });
	return defined $lease->{$field} ? _quoted($lease->{$field}) : $plausible;
}

# Takes a function (names, types and how many are required), and rows of tenure.leases to refer to.
sub random_arguments ($function, $leases)
{
	my ($names, $types, $required) = @$function{qw(names types required)};
	my $lease = _pick(_pick(@$leases), undef) // {};
	my @given = grep { $_ < $required || rand() < 0.8 } keys @$types;
	return join ', ', map {
		sprintf '%s => (%s)::%s', $names->[$_], _argument($names->[$_], $types->[$_], $lease),
		  $types->[$_]
	} @given;
}

1;
