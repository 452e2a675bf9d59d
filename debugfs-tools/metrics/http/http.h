/* SPDX-License-Identifier: GPL-2.0 */
/* A read-only HTTP server of one thread, with bounds on connections and time. */
#ifndef IOTALLY_HTTP_H
#define IOTALLY_HTTP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HTTP_OK			200
#define HTTP_NOT_FOUND		404
#define HTTP_UNAVAILABLE	503

/* The server frees the body. */
struct http_response {
	unsigned int status;
	const char *content_type;
	char *body;
	size_t size;
};

/**
 * struct http_server - what to serve, and within which bounds
 * @fd: a listening socket, which the server closes
 * @max_connections: further clients wait in the socket's backlog
 * @timeout_ns: the life of a connection, which carries one request
 * @handle: answers a GET or HEAD of @path. The Accept header may be NULL.
 * @context: for @handle
 */
struct http_server {
	int fd;
	unsigned int max_connections;
	uint64_t timeout_ns;
	struct http_response (*handle)(void *context, const char *path, const char *accept);
	void *context;
};

/* Says where it listens, and serves until SIGTERM or SIGINT. */
void http_serve(const struct http_server *server);

/* A response of plain text. */
struct http_response http_text(unsigned int status, const char *text);

#endif /* IOTALLY_HTTP_H */
