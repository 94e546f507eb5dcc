# pg_tenure's side of each comparison. Each function times one sample, and leaves the store empty.
package Bench::Peer::Tenure;

use v5.36;

use Bench::Measure qw(expect);
use Bench::Pgbench qw(any_key call call_where own_key pgbench);
use Bench::Postgres qw($FIRST_KEY db empty_store fill_leases);

sub new ($class, $namespace)
{
	return bless { namespace => $namespace }, $class;
}

sub _function ($self, $name, $arguments)
{
	return "tenure.$name($arguments, namespace => '$self->{namespace}')";
}

sub _run ($work, $script, %variables)
{
	my $sample = pgbench($script, $work->{clients},
		variables => { value => '1' x ($work->{bytes} // 1), %variables });
	empty_store();
	return $sample;
}

sub _fill_keys ($self, $work)
{
	my $sql = $self->_function(
		key_set_many => q{keys, array_fill(repeat('1', $3), ARRAY[cardinality(keys)]), '1h'});
	my $stored = db()->value("SELECT sum($sql) FROM key_batches(\$1, \$2) AS keys",
		$FIRST_KEY, @$work{qw(keys bytes)});
	return expect('keys stored', $stored, $work->{keys});
}

sub renew_script ($self, $key = ':key')
{
	return call($self->_function(renew => "$key, :owner, '60s'"));
}

sub cycle_script ($self)
{
	return call($self->_function(acquire => q{:key, :owner, '60s'})),
	  call($self->_function(release => ':key, :owner'));
}

sub renew ($self, $work)
{
	fill_leases($work->{keys}, '60s', $self->{namespace});
	return _run($work, [ any_key($work->{keys}), $self->renew_script ]);
}

sub cycle ($self, $work)
{
	return _run($work, [ own_key(int $work->{keys} / $work->{clients}), $self->cycle_script ]);
}

sub get ($self, $work)
{
	$self->_fill_keys($work);
	my $get = $self->_function(key_get => ':key');

	# pgbench can check a value only while it reads as a bigint.
	my @check = $work->{bytes} <= 18 ? call($get) : call_where($get, 'r IS NOT NULL');
	return _run($work, [ any_key($work->{keys}), @check ]);
}

sub put ($self, $work)
{
	$self->_fill_keys($work);
	return _run($work,
		[ any_key($work->{keys}), call($self->_function(key_set => q{:key, :value, '1h'})) ]);
}

sub increment ($self, $work)
{
	$self->_fill_keys({ %$work, bytes => 1 });
	return _run($work,
		[ any_key($work->{keys}), call($self->_function(key_incr => q{:key, 1, '1h'})) ]);
}

# pgbench cannot build an array. It sends one of full size whose keys end in 000 to 999, and the
# server writes the number of the batch into each before it parses the array.
sub _run_batches ($self, $work, $number, $call, $check)
{
	my $blank = q{#} x (length($FIRST_KEY) - 3);
	my ($name, $arguments) = @$call;
	my $function = $self->_function($name, "replace(:keys, '$blank', :batch)::text[]$arguments");
	my $sample = _run(
		$work,
		[ "\\set batch $FIRST_KEY / 1000 + $number", call_where($function, $check) ],
		keys => '{' . join(q{,}, map { sprintf '%s%03d', $blank, $_ } 0 .. 999) . '}',
		values => '{' . join(q{,}, ('1' x ($work->{bytes} // 1)) x 1000) . '}',
		batch => substr $FIRST_KEY,
		0, -3);
	return { %$sample, rate => 1000 * $sample->{rate} };
}

sub _any_batch ($work)
{
	return "random(0, $work->{keys} / 1000 - 1)";
}

sub renew_many ($self, $work)
{
	fill_leases($work->{keys}, '60s', $self->{namespace});
	return $self->_run_batches(
		$work, _any_batch($work),
		[ renew_many => q{, :owner, '60s'} ],
		'true = ALL (r)');
}

sub acquire_many ($self, $work)
{
	return $self->_run_batches(
		$work,
		"(:batch - $FIRST_KEY / 1000) / :clients * :clients + :clients + :client_id",
		[ acquire_many => q{, :owner, '60s'} ],
		'0 < ALL (r)');
}

sub get_many ($self, $work)
{
	$self->_fill_keys($work);
	return $self->_run_batches($work, _any_batch($work), [ key_get_many => q{} ], q{'' <> ALL (r)});
}

sub put_many ($self, $work)
{
	$self->_fill_keys($work);
	return $self->_run_batches($work, _any_batch($work), [ key_set_many => q{, :values, '1h'} ],
		'r = 1000');
}

1;
