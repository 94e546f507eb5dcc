# One etcd node, under wrk, through its JSON gateway. Each function times one sample.
package Bench::Peer::Etcd;

use v5.36;

use Bench::Measure qw(capture expect generate);
use Bench::Options qw(option);
use Carp qw(croak);
use FindBin;
use Tenure::Test;

sub new ($class)
{
	return bless {}, $class;
}

sub _start ()
{
	my $port = free_port();
	my ($url, $peer) = map { "http://127.0.0.1:$_" } $port, free_port();
	start_daemon(
		'etcd',
		[
			'etcd', '--data-dir=' . PostgreSQL::Test::Utils::tempdir(),
			"--listen-client-urls=$url", "--advertise-client-urls=$url",
			"--listen-peer-urls=$peer", "--initial-advertise-peer-urls=$peer",
			"--initial-cluster=default=$peer"
		],
		port => $port);
	return $url;
}

sub _run ($work, $name)
{
	state $url = _start();
	my @lease = ('etcdctl', "--endpoints=$url", '--command-timeout=60s', 'lease');
	my ($lease) = capture(@lease, qw(grant 3600)) =~ /lease (\w+) granted/;
	my ($output, $generator) = generate(
		'wrk',
		(map { "--$_=$work->{clients}" } qw(threads connections)),
		'--duration=' . option('seconds'),
		'--timeout=60',
		"--script=$FindBin::Bin/etcd.lua",
		$url,
		q{--},
		$name,
		unpack 'q>',
		pack 'H*',
		$lease);
	capture(@lease, 'revoke', $lease);
	my ($rate, $failed) = $output =~ /^rate (\S+) failed (\d+)/m or croak "wrk printed:\n$output";
	expect('calls that failed in etcd', $failed, 0);
	return { rate => $rate, generator => $generator };
}

sub renew ($self, $work)
{
	return _run($work, 'renew');
}

sub cycle ($self, $work)
{
	my $sample = _run($work, 'cycle');
	return { %$sample, rate => $sample->{rate} / 2 };
}

1;
