# A PostgreSQL::Test::Cluster on loopback TCP, with the extension and the faults that tests inject.
package Tenure::Node;

use v5.36;

use parent 'PostgreSQL::Test::Cluster';

use Carp qw(croak);
use PostgreSQL::Test::Utils qw(append_to_file slurp_file);
use Tenure::Process;
use Tenure::Session;
use Tenure::Wait qw(poll_until);

## no critic (RequireLocalizedPunctuationVars)
$PostgreSQL::Test::Utils::use_unix_sockets = 0;
$ENV{PGUSER} = 'postgres';
## use critic

sub create ($class, $name, %options)
{
	my $self = $class->new($name, install_path => $options{install_path});
	$self->init(
		allows_streaming => 1,
		extra =>
		  [ qw(--username=postgres --encoding=UTF8 --locale=C), @{ $options{initdb} // [] } ],
		%{ $options{init} // {} });
	$self->append_conf('postgresql.conf', <<~'CONF');
		log_statement = none
		max_connections = 100
		restart_after_crash = on
		shared_buffers = 32MB
		CONF
	$self->append_conf('postgresql.conf', $options{conf} // q{});
	return $self unless $options{start} // 1;

	$self->start;
	$self->safe_psql('postgres', 'CREATE EXTENSION pg_tenure') if $options{extension} // 1;
	return $self;
}

sub session ($self, %options)
{
	return Tenure::Session->new(port => $self->port, %options);
}

sub value ($self, $sql, @values)
{
	return $self->session->value($sql, @values);
}

sub poll ($self, $sql, @values)
{
	return $self->session->poll($sql, @values);
}

sub worker_pid ($self, %options)
{
	return $self->session(%options)->poll('SELECT worker_pid FROM tenure.stats');
}

sub postmaster_pid ($self)
{
	return (split /\n/, slurp_file($self->data_dir . '/postmaster.pid'))[0];
}

sub wait_until_blocked ($self, $session)
{
	return $self->poll(<<~'SQL', $session->pid);
		SELECT wait_event FROM pg_stat_activity
		WHERE pid = $1 AND state = 'active' AND wait_event_type IN ('Extension', 'IPC', 'Lock')
		SQL
}

sub kill_backend ($self, $pid = undef)
{
	my $victim = $self->session;
	my $offset = -s $self->logfile;
	kill 'KILL', $pid // $victim->pid or croak "kill: $!";
	$self->wait_for_log(qr/all server processes terminated; reinitializing/, $offset);
	poll_until(
		'crash recovery',
		sub {
			eval { $self->session }
		});
	return;
}

sub crash ($self)
{
	$self->stop('immediate');
	$self->start;
	return;
}

sub kill_postmaster ($self)
{
	my $pid = $self->postmaster_pid;
	$self->kill9;
	poll_until('the postmaster to exit', sub { !kill 0, $pid });

	# A new postmaster refuses to start until the old one's children have gone.
	poll_until('the server to start again', sub { $self->start(fail_ok => 1) });
	return;
}

sub standby ($self, $name, %options)
{
	$self->backup($name);
	my $standby = ref($self)->new($name, install_path => $self->install_path);
	$standby->init_from_backup($self, $name, has_streaming => 1);
	$standby->append_conf('postgresql.conf', "synchronous_standby_names = ''");
	$standby->append_conf('postgresql.conf', $options{conf} // q{});
	$standby->start;
	if ($options{synchronous})
	{
		$self->append_conf('postgresql.conf', qq{synchronous_standby_names = '"$name"'});
		$self->reload;
	}
	$self->poll(<<~'SQL', $name, $options{synchronous} ? 'sync' : 'async');
		SELECT true FROM pg_stat_replication
		WHERE application_name = $1 AND state = 'streaming' AND sync_state = $2
		SQL
	return $standby;
}

sub pgbouncer ($self, %settings)
{
	my $port = PostgreSQL::Test::Cluster::get_free_port();
	my $file = $self->basedir . "/pgbouncer_$port.ini";
	%settings = (
		listen_addr => $self->host,
		listen_port => $port,
		unix_socket_dir => q{},
		auth_type => 'any',
		pool_mode => 'transaction',
		max_client_conn => 1000,
		ignore_startup_parameters => 'extra_float_digits',
		%settings);
	append_to_file($file,
			"[databases]\n* = "
		  . $self->connstr
		  . " user=postgres\n[pgbouncer]\n"
		  . join(q{}, map { "$_ = $settings{$_}\n" } sort keys %settings));
	return Tenure::Process->daemon("pgbouncer_$port", [ 'pgbouncer', $file ], port => $port);
}

1;
