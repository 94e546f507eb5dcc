# Checks the fenced writes against the rows that are in the ledger at the end.
package Torture::Check::Ledger;

use v5.36;

use Exporter qw(import);
use Torture::History qw(OK);

our @EXPORT_OK = qw(check_ledger);

# Takes one account's rows, and its reads and fenced writes by token.
sub check_ledger ($findings, $timeline, $account, $rows, $events)
{
	my %row_of = map { $_->{token} => $_ } @$rows;
	my $last = 0;
	$findings->violation('fencing', "$account has rows that nobody wrote")
	  if grep { !$events->{$_}{fence} } keys %row_of;
	for my $token (sort { $a <=> $b } keys %$events)
	{
		my ($read, $write, $row) = (@{ $events->{$token} }{qw(read_ledger fence)}, $row_of{$token});
		$findings->violation('fencing', "$account got row $last after a later grant", $read)
		  if $read->{state} eq OK
		  && $read->{number} < $last
		  && !$timeline->may_forget_token(@$read{qw(server received)});
		_check_write($findings, $timeline, $account, $write, $row) if $write;
		next unless $row;
		$findings->violation('fencing', "$account has the wrong row after $last", $row)
		  if $row->{number} != $last + 1;
		$last = $row->{number};
	}
	return;
}

sub _check_write ($findings, $timeline, $account, $write, $row)
{
	if ($write->{state} eq '55T01')
	{
		$findings->count('fenced writes refused');
		$findings->violation('fencing', "$account has a refused write", $write) if $row;
	}
	elsif ($write->{state} eq OK)
	{
		$findings->count('fenced writes committed');
		$findings->violation('durability', "$account lacks a committed write", $write)
		  unless $row || $timeline->loss_of(@$write{qw(server received)});
	}
	return;
}

1;
