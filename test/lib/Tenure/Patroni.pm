# A Patroni cluster and its etcd, on loopback, with the settings of a section of docs/patroni.md.
package Tenure::Patroni;

use v5.36;

use Carp qw(croak);
use HTTP::Tiny;
use List::Util qw(first);
use PostgreSQL::Test::Utils qw(append_to_file slurp_file);
use Tenure::Docs qw(code_blocks);
use Tenure::Loopback qw(loopback_only_ok);
use Tenure::Session;
use Tenure::Test;

my @clusters;

sub new ($class, $section, $size)
{
	my $self = bless { directory => PostgreSQL::Test::Utils::tempdir(), members => [] }, $class;
	push @clusters, $self;
	($self->{settings}) = code_blocks('patroni', $section);
	$self->_start_etcd;
	$self->_add_member(1);
	$self->primary;
	$self->_add_member($_) for 2 .. $size;
	$self->await_standbys($size - 1);
	$self->session->run('CREATE EXTENSION pg_tenure');
	return $self;
}

sub _start_etcd ($self)
{
	my ($port, $peer_port) = (free_port(), free_port());
	my ($client, $peer) = map { "http://127.0.0.1:$_" } $port, $peer_port;
	$self->{etcd} = start_daemon(
		'etcd',
		[
			'etcd', "--data-dir=$self->{directory}/etcd",
			"--listen-client-urls=$client", "--advertise-client-urls=$client",
			"--listen-peer-urls=$peer", "--initial-advertise-peer-urls=$peer",
			"--initial-cluster=default=$peer"
		],
		port => $port);
	return;
}

sub _add_member ($self, $number)
{
	my %member = (port => free_port(), api => free_port(), data => "$self->{directory}/db$number");
	my $etcd_port = $self->{etcd}->port;
	my $settings = $self->{settings} =~ s/^/    /mgr;
	append_to_file("$member{data}.yml", <<~"YAML");
		scope: tenure
		name: db$number
		restapi: {listen: "127.0.0.1:$member{api}", connect_address: "127.0.0.1:$member{api}"}
		etcd3: {host: "127.0.0.1:$etcd_port"}
		watchdog: {mode: "off"}
		bootstrap:
		  initdb: [no-sync, {auth: trust}, {encoding: UTF8}]
		  dcs:
		$settings
		postgresql:
		  listen: 127.0.0.1:$member{port}
		  connect_address: 127.0.0.1:$member{port}
		  data_dir: $member{data}
		  pgpass: $member{data}.pgpass
		  authentication: {superuser: {username: postgres}, replication: {username: replicator}}
		  basebackup: [no-sync, {checkpoint: fast}]
		  parameters: {unix_socket_directories: "", fsync: "off", shared_buffers: 32MB}
		YAML
	$member{patroni} = start_daemon("db$number", [ 'patroni', "$member{data}.yml" ]);
	push $self->{members}->@*, \%member;
	return;
}

sub _answers ($member, $path)
{
	my $http = HTTP::Tiny->new(http_proxy => undef, proxy => undef, timeout => 5);
	return $http->get("http://127.0.0.1:$member->{api}/$path")->{success};
}

sub _postmaster_pid ($member)
{
	return (split /\n/, slurp_file("$member->{data}/postmaster.pid"))[0];
}

sub ports ($self)
{
	return map { $_->{port} } $self->{members}->@*;
}

# Waits until a member is the primary, and returns it.
sub primary ($self)
{
	return poll_until(
		'a primary',
		sub {
			for my $member ($self->{members}->@*)
			{
				croak $member->{patroni}->output unless $member->{patroni}->running;
				return $member if _answers($member, 'primary') && _is_writable($member);
			}
			return;
		});
}

sub _is_writable ($member)
{
	return
	  eval { Tenure::Session->new(port => $member->{port}, target_session_attrs => 'primary') };
}

sub session ($self)
{
	return Tenure::Session->new(port => $self->primary->{port});
}

# Waits until that many standbys have replayed all that has been written.
sub await_standbys ($self, $count)
{
	my $session = $self->session;
	$session->poll(<<~'SQL', $count, $session->value('SELECT pg_current_wal_flush_lsn()'));
		SELECT count(*) = $1 FROM pg_stat_replication
		WHERE application_name ~ '^db' AND replay_lsn >= $2
		SQL
	return;
}

# Waits until Patroni has recorded a standby as synchronous, and so would promote it. Returns it.
sub await_synchronous_standby ($self)
{
	return poll_until(
		'a synchronous standby',
		sub {
			first { _answers($_, 'synchronous') } $self->{members}->@*;
		});
}

# Stops the primary's PostgreSQL at once, and leaves its Patroni running.
sub crash_postgres ($self, $member = $self->primary)
{
	my $pid = _postmaster_pid($member);
	kill 'QUIT', $pid or croak "kill: $!";
	poll_until(
		'the postmaster to exit',
		sub {
			(eval { _postmaster_pid($member) } // 0) != $pid;
		});
	return;
}

# As if its machine had failed: nobody gives up the leader key.
sub kill_member ($self, $member)
{
	$member->{patroni}->stop('KILL');
	$self->crash_postgres($member) if -e "$member->{data}/postmaster.pid";
	$self->{members} = [ grep { $_ != $member } $self->{members}->@* ];
	return;
}

sub check_sockets ($self)
{
	loopback_only_ok($self->{etcd}->pid, 'etcd');
	for my $member ($self->{members}->@*)
	{
		loopback_only_ok($member->{patroni}->pid, 'Patroni');
		loopback_only_ok(_postmaster_pid($member), 'its server');
	}
	return;
}

# Patroni takes long to stop by itself, as it waits for a standby or for etcd.
END
{
	local $? = 0;
	for my $cluster (@clusters)
	{
		my @members = $cluster->{members}->@*;
		$cluster->kill_member($_) for @members;
		$cluster->{etcd}->stop;
	}
}

1;
