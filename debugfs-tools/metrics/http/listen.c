// SPDX-License-Identifier: GPL-2.0
/* Listening sockets. */
#include <errno.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "metrics/http/listen.h"
#include "util/message.h"
#include "util/units.h"

static int open_socket(const struct addrinfo *info)
{
	int fd = socket(info->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	int yes = 1, no = 0, error;

	if (fd < 0)
		return -1;
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
	if (info->ai_family == AF_INET6)
		setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &no, sizeof(no));
	if (!bind(fd, info->ai_addr, info->ai_addrlen) && !listen(fd, SOMAXCONN))
		return fd;
	error = errno;
	close(fd);
	errno = error;
	return -1;
}

/* On the first address of @host that works, or -1 with errno. */
static int listen_on_host(const char *host, const char *port)
{
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV }, *found;
	int error = getaddrinfo(host, port, &hints, &found), fd = -1;

	if (error)
		die("cannot find the address of '%s': %s: give --listen an address of this machine",
		    host, gai_strerror(error));
	for (const struct addrinfo *info = found; info && fd < 0; info = info->ai_next)
		fd = open_socket(info);
	error = errno;
	freeaddrinfo(found);
	errno = error;
	return fd;
}

/* Cut @text in two, and return the host, or NULL if it is malformed. */
static const char *split_address(char *text, const char **port)
{
	char *colon = strrchr(text, ':');

	*port = colon ? colon + 1 : text;
	if (!colon)
		return "127.0.0.1";
	*colon = '\0';
	if (*text != '[')
		return strpbrk(text, ":]") ? NULL : text;
	if (colon - text < 3 || colon[-1] != ']')
		return NULL;
	colon[-1] = '\0';
	return text + 1;
}

int listen_on(const char *address)
{
	char *copy = allocated(strdup(address));
	const char *port, *host = split_address(copy, &port);
	uint64_t number;
	int fd;

	if (!host || !parse_count(port, &number) || number > UINT16_MAX)
		die_usage("'%s' is not HOST:PORT, [IPV6]:PORT, :PORT or PORT", address);
	fd = listen_on_host(*host ? host : "::", port);
	if (fd < 0 && !*host && errno == EAFNOSUPPORT)
		fd = listen_on_host("0.0.0.0", port);
	if (fd < 0)
		die("cannot listen on %s: %m: choose another address or port with --listen", address);
	free(copy);
	return fd;
}

char *listen_address(int fd)
{
	char host[NI_MAXHOST], port[NI_MAXSERV];
	struct sockaddr_storage address;
	socklen_t size = sizeof(address);

	if (getsockname(fd, (struct sockaddr *)&address, &size) ||
	    getnameinfo((struct sockaddr *)&address, size, host, sizeof(host), port, sizeof(port),
			NI_NUMERICHOST | NI_NUMERICSERV))
		die("cannot get the address of the listening socket: %m");
	return format_text(strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
}
