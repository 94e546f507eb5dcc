# The shared dictionary of nginx's Lua module, as a peer for cleanup.
package Bench::Peer::Nginx;

use v5.36;

use Bench::Measure qw(expect);
use Carp qw(croak);
use Exporter qw(import);
use FindBin;
use HTTP::Tiny;
use PostgreSQL::Test::Utils qw(append_to_file);
use Tenure::Test;

our @EXPORT_OK = qw(dictionary_flush);

sub _start ()
{
	my $port = free_port();
	my $directory = PostgreSQL::Test::Utils::tempdir();
	my $paths = join q{ }, map { "${_}_temp_path .;" } qw(client_body proxy fastcgi uwsgi scgi);
	append_to_file("$directory/nginx.conf", <<~"CONF");
		load_module /usr/lib/nginx/modules/ndk_http_module.so;
		load_module /usr/lib/nginx/modules/ngx_http_lua_module.so;
		daemon off;
		pid nginx.pid;
		events {}
		http {
			access_log off;
			$paths
			lua_shared_dict leases 512m;
			server {
				listen 127.0.0.1:$port;
				location / { content_by_lua_file $FindBin::Bin/dictionary.lua; }
			}
		}
		CONF
	return start_daemon('nginx', [ qw(nginx -e stderr -c nginx.conf -p), $directory ],
		port => $port);
}

# Returns the microseconds for which flush_expired holds the dictionary's lock.
sub dictionary_flush ($live, $due)
{
	state $port = _start()->port;
	my $response =
	  HTTP::Tiny->new(http_proxy => undef)->get("http://127.0.0.1:$port/?live=$live&due=$due");
	croak "nginx answered: $response->{content}" unless $response->{success};
	my ($flushed, $microseconds) = split q{ }, $response->{content};
	expect('entries that nginx flushed', $flushed, $due);
	return $microseconds;
}

1;
