# What the clients, the nemesis and the checker agree on. Times are in seconds.
package Torture::Rules;

use v5.36;

use Exporter qw(import);

our @EXPORT_OK = qw(DURABLE VOLATILE SKEW LONGEST_TTL MAX_HOLDERS pick weighted);

## no critic (ProhibitConstantPragma)
use constant {
	DURABLE => 'default',
	VOLATILE => 'volatile',
	SKEW => 0.3,
	LONGEST_TTL => 2,
	MAX_HOLDERS => 2,
};
## use critic

sub pick (@choices)
{
	return $choices[ rand @choices ];
}

# Each name as many times as its weight.
sub weighted (%weights)
{
	return map { ($_) x $weights{$_} } sort keys %weights;
}

1;
