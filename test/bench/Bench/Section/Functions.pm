# Every function and view, under each way of sending a statement.
package Bench::Section::Functions;

use v5.36;

use Bench::Options qw(option);
use Bench::Pgbench qw(call call_where pgbench query);
use Bench::Postgres qw($FIRST_KEY db empty_store fill_leases server);
use Bench::Report qw(rate);
use Carp qw(croak);
use List::Util qw(pairmap pairvalues uniq);

my $ENTRIES = 1000;
my $TEN = q{ARRAY[:key || '0', :key || '1', :key || '2', :key || '3', :key || '4', }
  . q{:key || '5', :key || '6', :key || '7', :key || '8', :key || '9']};
my $IDS = q{'{1,2,3,4,5,6,7,8,9,10}'};

sub _rows ($source, $condition = 'count(*) > 0')
{
	return query("SELECT count(*) FROM $source HAVING $condition");
}

# In a script, NS stands for the namespace. Each client has one lease, key and cache named :key,
# and nothing is named FREE. What a call uses up, another in the same script puts back.
#<<< One row of the table to an entry.
my @ACQUIRE = call(q{tenure.acquire(FREE, :owner, '60s', NS)});
my @RELEASE = call('tenure.release(FREE, :owner, NS)');
my @RELEASE_MANY = call_where("tenure.release_many($TEN, :owner, NS)", 'true = ALL (r)');
my @ACCEPT_ADD = call("tenure.accept_add(FREE, $IDS, NS)");
my @SCRIPTS = (
	select1 => [ call(1) ],
	acquire => [ @ACQUIRE, @RELEASE ],
	acquire_shared => [ call(q{tenure.acquire_shared(FREE, :owner, '60s', NS)}), @RELEASE ],
	acquire_or_renew => [ call(q{tenure.acquire_or_renew(:key, :owner, '60s', NS)}) ],
	renew => [ call(q{tenure.renew(:key, :owner, '60s', NS)}) ],
	transfer => [ call(q{tenure.transfer(:key, :owner, 'next', '60s', NS)}),
		call(q{tenure.transfer(:key, 'next', :owner, '60s', NS)}) ],
	force_release => [ @ACQUIRE, call('tenure.force_release(FREE, NS)') ],
	inspect => [ query('SELECT * FROM tenure.inspect(:key, NS)') ],
	acquire_many => [ call_where("tenure.acquire_many($TEN, :owner, '60s', NS)", '0 < ALL (r)'),
		@RELEASE_MANY ],
	acquire_all => [ call_where("tenure.acquire_all($TEN, :owner, '60s', NS)", '0 < ALL (r)'),
		@RELEASE_MANY ],
	renew_many => [ call_where(q{tenure.renew_many(TAKEN, :owner, '60s', NS)}, 'true = ALL (r)') ],
	fence => [ @ACQUIRE, call('tenure.fence(FREE, :r, true, NS)') ],
	require_fence => [ q{INSERT INTO guarded SELECT 1 WHERE tenure.fence('guard', :guard);} ],
	key_set => [ call(q{tenure.key_set(:key, :value, '1h', NS)}) ],
	key_set_bytes => [ call(q{tenure.key_set_bytes(:key, :value, '1h', NS)}) ],
	key_get => [ call('tenure.key_get(:key, NS)') ],
	key_get_bytes => [ call_where('tenure.key_get_bytes(:key, NS)', 'r IS NOT NULL') ],
	key_delete => [ call(q{tenure.key_add(FREE, :value, '1h', NS)}),
		call('tenure.key_delete(FREE, NS)') ],
	key_take => [ call('tenure.key_take(:key, NS)'),
		call(q{tenure.key_set(:key, :value, '1h', NS)}) ],
	key_swap => [ call(q{tenure.key_swap(:key, :value, :value, '1h', NS)}) ],
	key_incr => [ call(q{tenure.key_incr(:key, 1, '1h', NS)}) ],
	key_expire => [ call('tenure.key_persist(:key, NS)'),
		call(q{tenure.key_expire(:key, '1h', NS)}) ],
	key_attach => [ call('tenure.key_attach(:key, :key, (tenure.inspect(:key, NS)).token, NS)') ],
	key_inspect => [ query('SELECT * FROM tenure.key_inspect(:key, NS)') ],
	key_scan => [ _rows(q{tenure.key_scan('1', NS)}, "count(*) = $ENTRIES") ],
	key_set_many => [ call("tenure.key_set_many($TEN, $IDS, '1h', NS)") ],
	key_get_many => [ call_where('tenure.key_get_many(TAKEN, NS)', q{'' <> ALL (r)}) ],
	rate_limit => [ call(q{tenure.rate_limit(FREE, 1000000, '1s', NS) = 0}) ],
	accept_consume => [ @ACCEPT_ADD,
		call_where('tenure.accept_consume(FREE, NS)', 'cardinality(r) = 10') ],
	accept_take_matching => [ @ACCEPT_ADD,
		call_where("tenure.accept_take_matching(FREE, $IDS, NS)", 'cardinality(r) = 10') ],
	namespace => [ call('tenure.create_namespace(FREE)'),
		call(q{tenure.alter_namespace(FREE, max_ttl => '1h')}), call('tenure.drop_namespace(FREE)') ],
	flush_expired => [ call('tenure.flush_expired() = 0') ],
	reset => [ call('tenure.reset()') ],
	reset_stats => [ call('tenure.reset_stats()') ],
	(map { $_ => [ _rows("tenure.$_", "count(*) >= $ENTRIES") ] } qw(leases keys accept_caches)),
	waiters => [ _rows('tenure.waiters', 'count(*) = 0') ],
	(map { $_ => [ _rows("tenure.$_") ] } qw(namespaces stats partitions)));
#>>>

sub _names ($script)
{
	my $text = join q{ }, @$script;
	return uniq $text =~ /tenure[.](\w+)/g, $text =~ /INTO guarded/ ? 'require_fence' : ();
}

sub _check_coverage ()
{
	my $missing = db()->value(<<~'SQL', [ map { _names($_) } pairvalues @SCRIPTS ]);
		SELECT string_agg(name, ', ')
		FROM pg_proc, regexp_replace(proname, '^read_', '') AS name
		WHERE pronamespace = 'tenure'::regnamespace AND name <> ALL ($1) AND name <> 'guard_journal'
		SQL
	croak "no row times $missing" if $missing;
	return;
}

sub _sample ($script, $namespace, %with)
{
	fill_leases($ENTRIES, '60s', $namespace);
	db()->run(<<~"SQL");
		SELECT tenure.key_set_many(keys, array_fill('$FIRST_KEY'::text, '{$ENTRIES}'), '1h', '$namespace'),
			ARRAY(SELECT tenure.accept_add(unnest(keys), $IDS, '1h', '$namespace'))
		FROM key_batches($FIRST_KEY, $ENTRIES) AS keys;
		TRUNCATE guarded
		SQL
	my $guard = db()->value(q{SELECT tenure.acquire('guard', 'owner', '1h')});
	my %words = (
		NS => "namespace => '$namespace'",
		FREE => q{'free' || :key},
		TAKEN => q['{] . join(q{,}, $FIRST_KEY .. $FIRST_KEY + 9) . q[}']);
	my $sample = pgbench(
		[
			"\\set key $FIRST_KEY + :client_id",
			map { s/\b(NS|FREE|TAKEN)\b/$words{$1}/gr } @$script
		],
		option('clients')->[-1],
		variables => { value => $FIRST_KEY, guard => $guard },
		%with);
	empty_store();
	return rate($sample);
}

sub _time ($script)
{
	state $checked = _check_coverage();
	state $bouncer = server()->pgbouncer(default_pool_size => 16);
	my $has_namespace = grep { /\bNS\b/ } @$script;
	return [
		join(' + ', map { "`$_`" } _names($script)) || '`SELECT 1`',
		_sample($script, 'memory'),
		_sample($script, 'memory', protocol => 'simple'),
		_sample($script, 'memory', protocol => 'simple', port => $bouncer->port),
		$has_namespace ? _sample($script, 'default') : ()
	];
}

sub sections ($class)
{
	my sub row ($script)
	{
		return sub { _time($script) };
	}
	return {
		name => 'functions',
		group => 'wide',
		header => [ 'Calls', 'Prepared', 'Simple', 'PgBouncer, simple', 'Prepared, durable' ],
		rows => [ pairmap { $a => row($b) } @SCRIPTS ]
	};
}

1;
