# What a check has found: violations by promise, and counts of what it had to work on.
package Torture::Check::Findings;

use v5.36;

use Data::Dumper;

my $EXAMPLES = 3;

sub new ($class)
{
	return bless { violations => {}, examples => {}, evidence => {} }, $class;
}

sub violation ($self, $promise, $what, @details)
{
	return if ++$self->{violations}{$promise} > $EXAMPLES;
	push @{ $self->{examples}{$promise} }, join "\n    ", $what,
	  Data::Dumper->new(\@details)->Terse(1)->Indent(0)->Sortkeys(1)->Deepcopy(1)->Dump;
	return;
}

sub count ($self, $what, $number = 1)
{
	$self->{evidence}{$what} += $number;
	return;
}

sub merge ($self, $other)
{
	for my $table (qw(violations evidence))
	{
		$self->{$table}{$_} += $other->{$table}{$_} for keys %{ $other->{$table} };
	}
	push @{ $self->{examples}{$_} }, @{ $other->{examples}{$_} } for keys %{ $other->{examples} };
	return;
}

sub violations ($self, $promise)
{
	return $self->{violations}{$promise} // 0;
}

sub examples ($self, $promise)
{
	return grep { defined } @{ $self->{examples}{$promise} // [] }[ 0 .. $EXAMPLES - 1 ];
}

sub evidence ($self, $what)
{
	return $self->{evidence}{$what} // 0;
}

1;
