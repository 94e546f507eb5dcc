# What docs/drivers.md says of each driver's types, transactions and query cache.
use v5.36;

use Tenure::Docs qw(client_env code_blocks);
use Tenure::Drivers qw(driver_command);
use Tenure::Test;
use Test::More;

my $node = new_node('main');

sub output_of ($name, @command)
{
	my $process = start_daemon($name, \@command, env => { client_env($node) });
	$process->finish;
	return $process->output;
}

sub notes ($file)
{
	return output_of($file, driver_command("test/integration/drivers/$file"));
}

is(notes('notes.py'), <<~'OUT', 'psycopg');
	token: int
	transaction: INTRANS
	tokens: NoneType int
	ids: 2
	allowed: 0
	free before commit: False
	free after commit: True
	OUT

is(notes('notes.mjs'), <<~'OUT', 'node-postgres');
	token: string true
	tokens: null string
	ids: 2
	allowed: "0"
	OUT

is(notes('Notes.java'), <<~'OUT', 'JDBC');
	no cast: 42883
	cast: 00000
	lost: 0 null
	tokens: null true
	ids: 2
	second fence: 55T01
	read-only: 25006
	OUT

ok($node->value('SELECT remaining_ms BETWEEN 300000 AND 600000 FROM tenure.inspect($1)', $_),
	"the interval from $_ is ten minutes")
  for qw(py js java);

my ($bypass) = code_blocks('drivers', q{An ORM's query cache});
is(output_of('ruby', 'ruby', '-e', <<~"RUBY"), <<~'OUT', 'the notes bypass a query cache');
	require "active_record"
	ActiveRecord::Base.establish_connection(adapter: "postgresql", database: "postgres")
	database = ActiveRecord::Base.connection
	database.cache do
	  naive = "SELECT tenure.acquire('cached', 'host-1', '10min')"
	  puts "cached calls that win: #{2.times.count { database.select_value(naive) }}"

	  read = "SELECT count(*) FROM tenure.inspect('report')"
	  database.select_value(read)
	  $bypass
	  puts "first call: #{token.class}"
	  puts "second call: #{tenure('acquire(?, ?, ?)', 'report', 'host-1', '30s').class}"
	  puts "an earlier read, repeated: #{database.select_value(read)}"
	end
	RUBY
	cached calls that win: 2
	first call: Integer
	second call: NilClass
	an earlier read, repeated: 1
	OUT

done_testing();
