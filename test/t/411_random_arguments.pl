# Every function in the catalog, called with a seeded mix of plausible and wild arguments.
use v5.36;

use lib 'test/property/lib';

use List::Util qw(shuffle uniq);
use Property::Arguments qw(random_arguments);
use Tenure::Test;
use Test::More;

my $SEED = $ENV{SEED} // 1;
my $CALLS_PER_ARGUMENT = 25;
my %REFUSALS = map { $_ => 1 } qw(22003 22004 22021 22023 39P01 42704 42710 53400 54000 55T01);

my $node = new_node('main');
my $session = $node->session;
$session->run(q{SELECT tenure.create_namespace('volatile', false, max_ttl => '24h')});
$session->run(q{SELECT tenure.create_namespace('tight', max_memory => 20000)});

my $functions = $session->rows(<<~'SQL');
	SELECT proname AS name, pronargs - pronargdefaults AS required, proargnames AS names,
		array(SELECT format_type(t, NULL) FROM unnest(proargtypes) AS t) AS types,
		prorettype = 'trigger'::regtype AS is_trigger
	FROM pg_proc WHERE pronamespace = 'tenure'::regnamespace ORDER BY proname
	SQL

# The milliseconds that each entry and namespace has left, by a description of it.
my $contents = $session->dbh->prepare(<<~'SQL');
	SELECT concat_ws(' ', 'lease', namespace, key, owner, token, shared, released), remaining_ms
	FROM tenure.leases
	UNION ALL
	SELECT concat_ws(' ', 'key', namespace, key, lease, token, hash), remaining_ms
	FROM tenure.keys, md5(tenure.key_get_bytes(key, namespace)) AS hash WHERE hash IS NOT NULL
	UNION ALL
	SELECT concat_ws(' ', 'cache', namespace, cache, ids), remaining_ms FROM tenure.accept_caches
	UNION ALL
	SELECT (name, durable, role, max_ttl, max_memory, notify)::text, NULL FROM tenure.namespaces
	SQL

sub snapshot ()
{
	my $started = now();
	my %left =
	  map { $_->[0] => $_->[1] // 'Inf' } @{ $session->dbh->selectall_arrayref($contents) };
	return { started => $started, ended => now(), left => \%left };
}

# What differs between two snapshots in a way that the passing of time does not explain.
sub changes ($before, $after)
{
	my $elapsed_ms = 1000 * ($after->{ended} - $before->{started}) + 1;
	return grep {
		my ($old, $new) = ($before->{left}{$_}, $after->{left}{$_} // 0);
		!defined $old || $new > $old || $new < $old - $elapsed_ms;
	} uniq map { keys %{ $_->{left} } } $before, $after;
}

sub live_leases ()
{
	return $session->rows('SELECT * FROM tenure.leases WHERE NOT released ORDER BY token');
}

srand $SEED;
my (%outcomes, @unexpected, @changed);
my $before = snapshot();
for my $function (shuffle map { ($_) x (3 + $CALLS_PER_ARGUMENT * @{ $_->{types} }) } @$functions)
{
	my $call = "tenure.$function->{name}(" . random_arguments($function, live_leases()) . ')';
	my $state = $session->sqlstate("SELECT count(*) FROM (SELECT $call OFFSET 0) AS result");
	die "$call ended the session: " . $session->error unless $session->dbh->ping;
	my $after = snapshot();
	$outcomes{ $function->{name} }{$state}++;
	if ($state ne '00000')
	{
		push @unexpected, $session->error unless $REFUSALS{$state};
		push @changed, map { "$call raised $state and changed $_" } changes($before, $after);
	}
	$before = $after;
}

is_deeply(\@unexpected, [], "each error is a documented refusal, with seed $SEED");
is_deeply(\@changed, [], 'no refused call changed anything');
for my $function (@$functions)
{
	my %states = %{ $outcomes{ $function->{name} } };
	note(join q{ }, $function->{name}, map { "$_=$states{$_}" } sort keys %states);
	ok(delete $states{'00000'}, "$function->{name} accepted a call") if !$function->{is_trigger};
	ok(%states, "$function->{name} refused a call")
	  if $function->{is_trigger} || @{ $function->{types} };
}

my $definitions = 'SELECT name, durable, role, max_ttl, max_memory, notify FROM tenure.namespaces';
my $namespaces = $session->rows($definitions);
$node->crash;
is_deeply($node->session->rows($definitions), $namespaces, 'the journal of all this loads');
done_testing();
