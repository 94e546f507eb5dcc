# The SQL of each kind of call.
package Torture::Calls;

use v5.36;

use Exporter qw(import);

our @EXPORT_OK = qw(all_ops is_batch statement_for);

# Called once for each key k, with its argument a. In ttl and extra, numbers are seconds.
my %FOR_EACH_KEY = (
	acquire => 'tenure.acquire(k, owner, ttl, extra::interval, ns)',
	acquire_shared => 'tenure.acquire_shared(k, owner, ttl, a::bigint, extra::interval, ns)',
	acquire_or_renew => 'tenure.acquire_or_renew(k, owner, ttl, ns)',
	renew => 'tenure.renew(k, owner, ttl, a::bigint, ns)',
	transfer => 'tenure.transfer(k, owner, extra, ttl, a::bigint, ns)',
	release => 'tenure.release(k, owner, a::bigint, extra::interval, ns)',
	force_release => 'tenure.force_release(k, ns)',
	inspect => '(SELECT remaining_ms FROM tenure.inspect(k, ns) i '
	  . 'WHERE i.owner = p.owner AND i.token = a::bigint)',
	fence => q{tenure.fence(k, a::bigint, extra = 'release_at_end', ns)},
	key_set => 'tenure.key_set(k, a, ttl, ns)',
	key_set_bytes => 'tenure.key_set_bytes(k, a::bytea, ttl, ns)',
	key_add => 'tenure.key_add(k, a, ttl, ns)',
	key_swap => 'tenure.key_swap(k, extra, a, ttl, ns)',
	key_get => 'tenure.key_get(k, ns)',
	key_get_bytes => q{encode(tenure.key_get_bytes(k, ns), 'escape')},
	key_scan => '(SELECT value FROM tenure.key_scan(k, NULL, ns))',
	key_inspect => '(SELECT bytes FROM tenure.key_inspect(k, ns))',
	key_take => 'tenure.key_take(k, ns)',
	key_delete => 'tenure.key_delete(k, NULL, ns)',
	key_expire => 'tenure.key_expire(k, ttl, ns)',
	key_persist => 'tenure.key_persist(k, ns)',
	key_incr => 'tenure.key_incr(k, 1, ttl, ns)',
	key_attach => q{tenure.key_set(k, repeat('x', a::int), ttl, ns) AND }
	  . 'tenure.key_attach(k, k, coalesce(tenure.acquire_or_renew(k, owner, ttl, ns), 1), ns)',
	rate_limit => 'tenure.rate_limit(k, 5, ttl, 1, ns)',
	accept_add => 'tenure.accept_add(k, array(SELECT generate_series(1, a::bigint)), ttl, ns)',
	accept_consume => 'cardinality(tenure.accept_consume(k, ns))',
	accept_take_matching => 'cardinality(tenure.accept_take_matching(k, ARRAY[a::bigint], ns))',
	flush_expired => 'tenure.flush_expired()',
	reset_stats => 'tenure.reset_stats()',
	create_namespace => 'tenure.create_namespace(k, a::int % 2 = 0)',
	alter_namespace => 'tenure.alter_namespace(k, max_memory => a::bigint * 1000000)',
	drop_namespace => 'tenure.drop_namespace(k)',
	views => join(' + ',
		map { "(SELECT count(*) FROM tenure.$_)" }
		  qw(leases waiters keys accept_caches namespaces stats partitions)),);

# Called once for all keys.
my %BATCH = (
	acquire_many => 'tenure.acquire_many(keys, owner, ttl, extra::bigint, ns)',
	acquire_all => 'tenure.acquire_all(keys, owner, ttl, extra::interval, ns)',
	renew_many => 'tenure.renew_many(keys, owner, ttl, ns)',
	release_many => 'tenure.release_many(keys, owner, ns)',
	key_set_many => 'ARRAY[tenure.key_set_many(keys, arguments, ttl, ns)]',
	key_get_many => 'tenure.key_get_many(keys, ns)',);

my $PARAMETERS = '(SELECT $1::text[], $2::text[], $3::text, $4::text, $5::interval, $6::text) '
  . 'AS p (keys, arguments, ns, owner, ttl, extra)';

sub all_ops ()
{
	return (keys %FOR_EACH_KEY, keys %BATCH);
}

sub is_batch ($op)
{
	return exists $BATCH{$op};
}

# A statement that returns the results as one text.
sub statement_for ($op)
{
	return "SELECT array_to_string($BATCH{$op}, ',', '-') FROM $PARAMETERS" if is_batch($op);
	return "SELECT array_to_string(array_agg($FOR_EACH_KEY{$op}), ',', '-') "
	  . "FROM $PARAMETERS, unnest(keys, arguments) AS u (k, a)";
}

1;
