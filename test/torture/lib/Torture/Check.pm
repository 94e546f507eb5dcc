# Reads the histories, the ledger and the servers' logs, and runs every check.
package Torture::Check;

use v5.36;

use Exporter qw(import);
use PostgreSQL::Test::Utils qw(slurp_file);
use Tenure::Test;
use Torture::Calls qw(is_batch);
use Torture::Check::Findings;
use Torture::Check::Holds;
use Torture::Check::Keys;
use Torture::Check::Leases qw(check_lease check_rising);
use Torture::Check::Ledger qw(check_ledger);
use Torture::Check::Timeline;
use Torture::History qw(read_events NONE OK);

our @EXPORT_OK = qw(check);

# A long run's histories take minutes to read.
my $CHECK_TIMEOUT = 3600;

# Any call may be cancelled, lose its connection, or find that the worker was stopped as it started.
my %ERRORS = (
	(map { $_ => qr/./ } qw(08006 57014 57P03)),
	'53400' => qr/^(?:acquire|key_(?:set|add|swap|incr|attach)|rate_limit|accept_add)/,
	'55T01' => qr/^fence$/,
	'42704' => qr/^(?:alter|drop)_namespace$/,
	'42710' => qr/^create_namespace$/,);

# Takes histories (lists of files, by namespace), faults, ledger and logs. Returns the findings.
sub check (%run)
{
	my $timeline = Torture::Check::Timeline->new($run{faults});
	my $findings = Torture::Check::Findings->new;
	my @checkers;
	for my $namespace (sort keys %{ $run{histories} })
	{
		push @checkers, spawn(sub { _check_namespace($namespace, $timeline, %run) });
	}
	$findings->merge($_->result($CHECK_TIMEOUT)) for @checkers;
	for my $log (@{ $run{logs} })
	{
		$findings->violation('errors', "$log: $_")
		  for slurp_file($log) =~ /^.*(?:PANIC:|TRAP:|terminated by signal (?!9)).*$/mg;
	}
	return $findings;
}

sub _check_namespace ($namespace, $timeline, %run)
{
	my $findings = Torture::Check::Findings->new;
	my %by_key;
	_read_history($_, $namespace, $findings, $timeline, \%by_key)
	  for @{ $run{histories}{$namespace} };

	check_lease($findings, $timeline, $_, $by_key{holds}{$_}, $by_key{forces}{$_} // [])
	  for sort keys %{ $by_key{holds} };
	$findings->count("grants in $namespace", $findings->evidence('grants'));
	check_rising($findings, 'durability', $_, $by_key{counts}{$_}) for keys %{ $by_key{counts} };
	for my $account (keys %{ $by_key{ledger} })
	{
		my @rows = grep { $_->{account} eq $account } @{ $run{ledger} };
		check_ledger($findings, $timeline, $account, \@rows, $by_key{ledger}{$account});
	}
	return $findings;
}

sub _read_history ($path, $namespace, $findings, $timeline, $by_key)
{
	my $holds = Torture::Check::Holds->new;
	my $keys = Torture::Check::Keys->new($findings, $timeline);
	read_events(
		$path,
		sub ($event) {
			return if $event->{namespace} ne $namespace;
			_tally($findings, $event);
			$holds->add($event);
			$keys->add($event);
			_file_by_key($timeline, $by_key, $event);
		});
	push @{ $by_key->{holds}{$_} }, @{ $holds->holds->{$_} } for keys %{ $holds->holds };
	return;
}

sub _tally ($findings, $event)
{
	my ($op, $state) = @$event{qw(op state)};
	$findings->count('statements');
	if ($state ne OK)
	{
		$findings->count("errors $state");
		$findings->violation('errors', "$op raised $state", $event)
		  unless $ERRORS{$state} && $op =~ $ERRORS{$state};
		return;
	}
	$findings->count($_, is_batch($op) ? 1 : scalar @{ $event->{keys} })
	  for $op eq 'read_ledger' ? () : ('calls', "calls of $op");
	$findings->count('refused grants', scalar grep { $_ eq NONE } @{ $event->{results} })
	  if $op =~ /^acquire/;
	return;
}

# Collects the events that are checked across clients.
sub _file_by_key ($timeline, $by_key, $event)
{
	my ($op, $namespace, $sent, $received) = @$event{qw(op namespace sent received)};
	my ($name, $result) = ("$namespace/$event->{keys}[0]", $event->{results}[0]);
	if ($op eq 'force_release')
	{
		push @{ $by_key->{forces}{$name} },
		  { start => $sent, end => $received, unanswered => !$result };
	}
	elsif ($op eq 'read_ledger' || $op eq 'fence')
	{
		$by_key->{ledger}{$name}{ $event->{arguments}[0] }{$op} =
		  { %$event{qw(server received state owner)}, number => $result };
	}
	elsif ($op eq 'key_incr' && $result && !$timeline->key_losses($namespace, $sent, $received))
	{
		# A counter rises from one fault that may lose it to the next.
		my $losses = $timeline->key_losses($namespace, 0, $sent);
		push @{ $by_key->{counts}{"$name after $losses losses"} },
		  { sent => $sent, received => $received, token => $result, owner => $sent };
	}
	return;
}

1;
