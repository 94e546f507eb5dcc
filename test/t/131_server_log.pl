# What overrides a holder is logged, and a user's text cannot forge or format a line of the log.
use v5.36;

use PostgreSQL::Test::Utils qw(slurp_file);
use Tenure::Leases qw(acquire release);
use Tenure::Test;
use Test::More;

my $node = new_node('main', conf => "log_line_prefix = ''\nlog_min_error_statement = panic");
my $text = qq{%s%n"\\\r\nLOG:  forged\e[0m};
my $quoted = q{"%s%n\\"\\\\\\r\\nLOG:  forged\\u001b[0m"};

my $session = $node->session;
my $role = $session->value('SELECT quote_ident($1)', $text);
$session->run("CREATE ROLE $role SUPERUSER; SET ROLE $role");
$session->run(q{SELECT tenure.create_namespace($1, durable => false, max_ttl => '1h')}, $text);

sub logged ($code)
{
	my $offset = -s $node->logfile;
	$code->();
	return slurp_file($node->logfile, $offset);
}

sub logged_by ($sql, @values)
{
	return logged(sub { $session->sqlstate($sql, @values) });
}

is(logged(sub { acquire($session, 'k', 'a', '1h'); release($session, 'k', 'a') }),
	q{}, 'ordinary calls log nothing');

my $token = acquire($session, $text, $text, '1h', $text);
is(logged_by('SELECT tenure.force_release($1, $1)', $text), <<~"LOG", 'a force release');
	LOG:  pg_tenure: role $quoted force-released lease $quoted in namespace $quoted
	DETAIL:  Its token was $token.
	LOG
is(logged_by('SELECT tenure.force_release($1, $1)', $text), q{}, 'but not one of a free key');
is(logged_by('SELECT tenure.fence($1, 1, false, $1)', $text), <<~"LOG", 'an error quotes alike');
	ERROR:  lease $quoted is lost
	DETAIL:  Token 1 does not hold it in namespace $quoted.
	LOG

my $load = logged(
	sub {
		$node->restart;
		$session = $node->session;
		$session->run('TABLE tenure.namespaces');
	});
like(
	$load,
	qr/^LOG:  pg_tenure: namespace \Q$quoted\E grants no leases for 3\d{6} ms\nDETAIL: .* restart/m,
	'a pause, with its length and reason');
unlike($load, qr/namespace "default"/, 'but not for a namespace that goes on');

is( logged_by('SELECT tenure.reset()'),
	qq{LOG:  pg_tenure: role "postgres" reset the store\n},
	'a reset');
is( logged_by('SELECT tenure.drop_namespace($1)', $text),
	qq{LOG:  pg_tenure: role "postgres" dropped namespace $quoted\n},
	'a drop');

done_testing();
