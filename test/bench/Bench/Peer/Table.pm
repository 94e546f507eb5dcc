# Leases and keys in ordinary tables. Each function times one sample, and leaves its table empty.
package Bench::Peer::Table;

use v5.36;

use Bench::Measure qw(expect);
use Bench::Pgbench qw(any_key own_key pgbench query);
use Bench::Postgres qw($FIRST_KEY $OWNER db);

# Takes 'logged' or 'unlogged'. With `lazy_release`, a release does not wait for its commit.
sub new ($class, $kind, %options)
{
	return bless { leases => "${kind}_leases", keys => "${kind}_keys", %options }, $class;
}

sub _fill ($table, $count, $columns)
{
	db()->run("INSERT INTO $table SELECT $FIRST_KEY + generate_series(0, $count - 1), $columns");
	return;
}

sub _updates ($table)
{
	db()->poll(<<~'SQL');
		SELECT count(*) = 0 FROM pg_stat_activity WHERE application_name = 'pgbench'
		SQL
	return db()->value('SELECT pg_stat_get_tuples_updated($1::regclass)', $table);
}

# RETURNING would slow the table down, so the server's count of updated rows is the check.
sub _run ($table, $work, $updates, @script)
{
	my $before = _updates($table);
	my $sample =
	  pgbench(\@script, $work->{clients}, variables => { value => '1' x ($work->{bytes} // 1) });
	expect("rows updated in $table", _updates($table) - $before, $updates * $sample->{done});
	db()->run("TRUNCATE $table");
	return $sample;
}

sub fill_leases ($self, $count, $ttl)
{
	return _fill($self->{leases}, $count, "'$OWNER', 1, now() + '$ttl'");
}

sub _fill_keys ($self, $work)
{
	return _fill($self->{keys}, $work->{keys}, "repeat('1', $work->{bytes}), 1, now() + '1h'");
}

sub _update_lease ($self, $deadline)
{
	return "UPDATE $self->{leases} SET expires_at = $deadline"
	  . ' WHERE key = :key AND owner = :owner AND expires_at > now()';
}

# A released row stays, which keeps its token and makes the next grant a heap-only update.
sub cycle_script ($self)
{
	my $lazily = q{ AND set_config('synchronous_commit', 'off', true) IS NOT NULL};
	return query(
		<<~"SQL"), $self->_update_lease(q{'-infinity'}) . $lazily x !!$self->{lazy_release} . q{;};
		INSERT INTO $self->{leases} AS lease VALUES (:key, :owner, 1, now() + '60s')
		ON CONFLICT (key) DO UPDATE
		SET owner = excluded.owner, token = lease.token + 1, expires_at = excluded.expires_at
		WHERE lease.expires_at <= now() RETURNING token
		SQL
}

sub renew ($self, $work)
{
	$self->fill_leases($work->{keys}, '1h');
	return _run($self->{leases}, $work, 1, any_key($work->{keys}),
		$self->_update_lease(q{now() + '1h'}));
}

sub cycle ($self, $work)
{
	$self->fill_leases($work->{keys}, '0');
	return _run($self->{leases}, $work, 2, own_key(int $work->{keys} / $work->{clients}),
		$self->cycle_script);
}

sub get ($self, $work)
{
	$self->_fill_keys($work);
	return _run(
		$self->{keys}, $work, 0,
		any_key($work->{keys}),
		query("SELECT value FROM $self->{keys} WHERE key = :key AND expires_at > now()"));
}

sub put ($self, $work)
{
	$self->_fill_keys($work);
	return _run($self->{keys}, $work, 1, any_key($work->{keys}), <<~"SQL");
		INSERT INTO $self->{keys} VALUES (:key, :value, NULL, now() + '1h')
		ON CONFLICT (key) DO UPDATE SET value = excluded.value, expires_at = excluded.expires_at
		SQL
}

sub increment ($self, $work)
{
	$self->_fill_keys({ %$work, bytes => 0 });
	return _run($self->{keys}, $work, 1, any_key($work->{keys}), query(<<~"SQL"));
		INSERT INTO $self->{keys} AS old VALUES (:key, NULL, 1, now() + '1h')
		ON CONFLICT (key) DO UPDATE
		SET counter = CASE WHEN old.expires_at > now() THEN old.counter + 1 ELSE 1 END,
			expires_at = CASE WHEN old.expires_at > now() THEN old.expires_at ELSE excluded.expires_at END
		RETURNING counter
		SQL
}

1;
