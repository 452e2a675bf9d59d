// SPDX-License-Identifier: GPL-2.0
/*
 * The event loop around libmicrohttpd. The library's own timeout measures only
 * silence, which a client evades by sending a byte now and then. So each
 * connection has a deadline here instead.
 */
#include <errno.h>
#include <limits.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

#include "metrics/encoder.h"
#include "metrics/http/gzip.h"
#include "metrics/http/http.h"
#include "metrics/http/listen.h"
#include "util/message.h"
#include "util/units.h"

#define NSEC_PER_MSEC	(NSEC_PER_SEC / 1000)
/* How long the responses that are under way may delay a stop. */
#define GRACE_NS	(2 * NSEC_PER_SEC)
/* While others wait for a place, a client may keep the server waiting for this long. */
#define CROWDED_PATIENCE_MS	1000
#define CROWDED_LOOK_MS		100

struct client {
	TAILQ_ENTRY(client) link;
	int fd;
	uint64_t deadline_ns;
	bool answered;
};

TAILQ_HEAD(client_list, client);

struct loop {
	const struct http_server *server;
	struct MHD_Daemon *daemon;
	struct client_list clients;
	unsigned int nr_clients;
	bool stopping;
	/* Whether a connection has closed since the library last looked for new ones. */
	bool made_room;
};

static uint64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

struct http_response http_text(unsigned int status, const char *text)
{
	return (struct http_response){
		status, "text/plain; charset=utf-8", allocated(strdup(text)), strlen(text)
	};
}

static void on_connection(void *context, struct MHD_Connection *connection, void **slot,
			  enum MHD_ConnectionNotificationCode event)
{
	struct client *client = *slot;
	struct loop *loop = context;

	if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
		TAILQ_REMOVE(&loop->clients, client, link);
		loop->nr_clients--;
		free(client);
		loop->made_room = true;
		return;
	}
	client = allocated(calloc(1, sizeof(*client)));
	client->fd = MHD_get_connection_info(connection,
					     MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
	client->deadline_ns = loop->stopping ? 0 : monotonic_ns() + loop->server->timeout_ns;
	TAILQ_INSERT_TAIL(&loop->clients, client, link);
	loop->nr_clients++;
	*slot = client;
}

static struct http_response dispatch(const struct http_server *server,
				     struct MHD_Connection *connection, const char *method,
				     const char *path)
{
	if (strcmp(method, MHD_HTTP_METHOD_GET) && strcmp(method, MHD_HTTP_METHOD_HEAD))
		return http_text(MHD_HTTP_METHOD_NOT_ALLOWED, "Only GET and HEAD are allowed.\n");
	return server->handle(server->context, path,
			      MHD_lookup_connection_value(connection, MHD_HEADER_KIND,
							  MHD_HTTP_HEADER_ACCEPT));
}

/* The answer goes out once the headers are in, so a request's body is never read. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
				  const char *path, const char *method, const char *version,
				  const char *upload, size_t *upload_size, void **slot)
{
	struct client *client = MHD_get_connection_info(connection,
						MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
	struct loop *loop = context;
	struct http_response answer = dispatch(loop->server, connection, method, path);
	bool packed = accepts_gzip(MHD_lookup_connection_value(connection, MHD_HEADER_KIND,
							       MHD_HTTP_HEADER_ACCEPT_ENCODING)) &&
		      gzip_body(&answer);
	const char *const headers[][2] = {
		{ MHD_HTTP_HEADER_CONTENT_TYPE, answer.content_type },
		{ MHD_HTTP_HEADER_ALLOW, "GET, HEAD" },
		{ MHD_HTTP_HEADER_VARY, MHD_HTTP_HEADER_ACCEPT ", " MHD_HTTP_HEADER_ACCEPT_ENCODING },
		{ MHD_HTTP_HEADER_X_CONTENT_TYPE_OPTIONS, "nosniff" },
		{ MHD_HTTP_HEADER_CONNECTION, "close" },
	};
	struct MHD_Response *response;
	enum MHD_Result result = MHD_YES;

	(void)version, (void)upload, (void)upload_size, (void)slot;
	response = allocated(MHD_create_response_from_buffer(answer.size, answer.body,
							     MHD_RESPMEM_MUST_FREE));
	for (size_t i = 0; result && i < ARRAY_SIZE(headers); i++)
		result = MHD_add_response_header(response, headers[i][0], headers[i][1]);
	if (result && packed)
		result = MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_ENCODING, "gzip");
	if (result)
		result = MHD_queue_response(connection, answer.status, response);
	MHD_destroy_response(response);
	client->answered = true;
	return result;
}

static bool is_ready(int fd, short events)
{
	return poll(&(struct pollfd){ .fd = fd, .events = events }, 1, 0) > 0;
}

/*
 * Whether it has not finished its request, or takes no more of the answer. The kernel's
 * time counts from the handshake, so a long queue of such clients is passed at once.
 */
static bool is_dawdling(const struct client *client)
{
	struct tcp_info info;
	socklen_t size = sizeof(info);

	return !is_ready(client->fd, client->answered ? POLLOUT : POLLIN) &&
	       !getsockopt(client->fd, IPPROTO_TCP, TCP_INFO, &info, &size) &&
	       info.tcpi_last_data_sent >= CROWDED_PATIENCE_MS;
}

/* Cut off the clients that are late, and return how long the loop may sleep. */
static int enforce_deadlines(struct loop *loop)
{
	bool is_full = loop->nr_clients >= loop->server->max_connections;
	bool is_crowded = is_full && is_ready(loop->server->fd, POLLIN);
	uint64_t now = monotonic_ns();
	MHD_UNSIGNED_LONG_LONG sleep_ms;
	struct client *client;

	if (!MHD_get_timeout(loop->daemon, &sleep_ms))
		sleep_ms = INT_MAX;
	if (is_full)
		sleep_ms = MIN(sleep_ms, CROWDED_LOOK_MS);
	TAILQ_FOREACH(client, &loop->clients, link) {
		/* The library then sees the connection end, and closes it. */
		if (client->deadline_ns <= now || (is_crowded && is_dawdling(client)))
			shutdown(client->fd, SHUT_RDWR);
		else if ((client->deadline_ns - now) / NSEC_PER_MSEC < sleep_ms)
			sleep_ms = (client->deadline_ns - now) / NSEC_PER_MSEC + 1;
	}
	return loop->made_room ? 0 : sleep_ms;
}

static void begin_stop(struct loop *loop)
{
	uint64_t limit_ns = monotonic_ns() + GRACE_NS;
	struct client *client;

	loop->stopping = true;
	TAILQ_FOREACH(client, &loop->clients, link) {
		if (!client->answered)
			client->deadline_ns = 0;
		else if (client->deadline_ns > limit_ns)
			client->deadline_ns = limit_ns;
	}
}

static int open_stop_signals(void)
{
	sigset_t stops;
	int fd;

	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&stops);
	sigaddset(&stops, SIGTERM);
	sigaddset(&stops, SIGINT);
	sigprocmask(SIG_BLOCK, &stops, NULL);
	fd = signalfd(-1, &stops, SFD_CLOEXEC);
	if (fd < 0)
		die("cannot wait for signals: %m");
	return fd;
}

void http_serve(const struct http_server *server)
{
	struct loop loop = { server, .clients = TAILQ_HEAD_INITIALIZER(loop.clients) };
	struct pollfd fds[] = { { open_stop_signals(), POLLIN, 0 }, { -1, POLLIN, 0 } };
	char *address = listen_address(server->fd);

	loop.daemon = MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, on_request, &loop,
				       MHD_OPTION_LISTEN_SOCKET, server->fd,
				       MHD_OPTION_CONNECTION_LIMIT, server->max_connections,
				       MHD_OPTION_NOTIFY_CONNECTION, on_connection, &loop,
				       MHD_OPTION_END);
	if (!loop.daemon)
		die("cannot start the HTTP server: %m");
	fds[1].fd = MHD_get_daemon_info(loop.daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
	say("serving http://%s/metrics", address);
	free(address);

	while (!loop.stopping || !TAILQ_EMPTY(&loop.clients)) {
		if (poll(fds, ARRAY_SIZE(fds), enforce_deadlines(&loop)) < 0 && errno != EINTR)
			die("cannot wait for connections: %m");
		if (fds[0].revents && !loop.stopping) {
			fds[0].events = 0;
			begin_stop(&loop);
		}
		loop.made_room = false;
		MHD_run(loop.daemon);
	}
	MHD_stop_daemon(loop.daemon);
	close(fds[0].fd);
}
