// SPDX-License-Identifier: GPL-2.0
/* iotally serve */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/command.h"
#include "metrics/exporter.h"
#include "metrics/http.h"
#include "metrics/listen.h"
#include "util/select.h"
#include "util/units.h"

#define DEFAULT_ADDRESS		"127.0.0.1:10710"
#define DEFAULT_CONNECTIONS	32
#define DEFAULT_TIMEOUT_NS	(30 * NSEC_PER_SEC)
/* Well below the usual limit of 1024 open files. */
#define MAX_CONNECTIONS		512

enum { OPTION_CONNECTIONS = LONG_ONLY, OPTION_TIMEOUT };

static const struct command_option options[] = {
	{ 'l', "listen", "ADDRESS", "HOST:PORT, or :PORT for all (" DEFAULT_ADDRESS ")" },
	INCLUDE_OPTION,
	EXCLUDE_OPTION,
	QUEUES_OPTION,
	ALL_OPTION,
	{ OPTION_CONNECTIONS, "connections", "N", "Serve this many clients at once (32)" },
	{ OPTION_TIMEOUT, "timeout", "TIME", "Cut a connection off after this long (30s)" },
	{}
};

struct service {
	struct exporter exporter;
	/* Why the last snapshot failed, or NULL. */
	char *failure;
};

/* A failure is logged when it begins and ends, not at every scrape. */
static struct iotally_snapshot *take_snapshot(struct service *service)
{
	struct iotally_snapshot *snapshot = iotally_snapshot_take();

	if (snapshot && service->failure)
		say("the statistics can be read again");
	if (!snapshot && (!service->failure || strcmp(service->failure, iotally_error())))
		say("%s", iotally_error());
	free(service->failure);
	service->failure = snapshot ? NULL : allocated(strdup(iotally_error()));
	return snapshot;
}

static struct http_response handle(void *context, const char *path, const char *accept)
{
	const struct format *format = format_negotiate(accept);
	struct service *service = context;
	struct iotally_snapshot *snapshot;
	struct buffer body;

	if (!strcmp(path, "/"))
		return http_text(HTTP_OK, "This is iotally. The metrics are at /metrics.\n");
	if (strcmp(path, "/metrics"))
		return http_text(HTTP_NOT_FOUND, "No such page. The metrics are at /metrics.\n");

	snapshot = take_snapshot(service);
	body = exporter_render(&service->exporter, snapshot, format);
	iotally_snapshot_free(snapshot);
	return (struct http_response){ HTTP_OK, format->content_type, body.data, body.size };
}

static unsigned int parse_connections(const char *text)
{
	uint64_t count;

	if (!parse_count(text, &count) || !count || count > MAX_CONNECTIONS)
		die_usage("--connections takes 1 to %d, not '%s'", MAX_CONNECTIONS, text);
	return count;
}

static uint64_t parse_timeout(const char *text)
{
	uint64_t ns;

	if (!parse_duration(text, &ns) || !ns)
		die_usage("--timeout takes a time such as 30s, not '%s'", text);
	return ns;
}

/* A device may well appear later, so an operand that matches none is only worth a warning. */
static void check_start(struct service *service, char **operands, int count)
{
	struct iotally_selection *selection = select_devices(operands, count, true);
	struct iotally_snapshot *snapshot = take_snapshot(service);

	if (snapshot && iotally_selection_check(selection, snapshot))
		say("%s", iotally_error());
	iotally_snapshot_free(snapshot);
	iotally_selection_free(selection);
}

static int serve(int argc, char **argv)
{
	const char *address = DEFAULT_ADDRESS;
	struct service service = {};
	struct http_server server = {
		.max_connections = DEFAULT_CONNECTIONS,
		.timeout_ns = DEFAULT_TIMEOUT_NS,
		.handle = handle,
		.context = &service,
	};
	int key;

	while ((key = next_option(argc, argv)) != -1) {
		if (exporter_option(&service.exporter, key, optarg))
			continue;
		if (key == 'l')
			address = optarg;
		if (key == OPTION_CONNECTIONS)
			server.max_connections = parse_connections(optarg);
		if (key == OPTION_TIMEOUT)
			server.timeout_ns = parse_timeout(optarg);
	}
	for (int i = optind; i < argc; i++)
		exporter_option(&service.exporter, 'i', argv[i]);

	server.fd = listen_on(address);
	check_start(&service, argv + optind, argc - optind);
	http_serve(&server);

	exporter_free(&service.exporter);
	free(service.failure);
	return EXIT_SUCCESS;
}

const struct command serve_command = {
	.name = "serve",
	.operands = "[DEVICE...]",
	.summary = "Serve the raw values to Prometheus over HTTP",
	.options = options,
	.examples =
	"  iotally serve                    On http://" DEFAULT_ADDRESS "/metrics\n"
	"  iotally serve -l :10710          On every address of this machine\n"
	"  iotally serve -q -x 'loop*'      With queues, without loop devices\n",
	.run = serve,
};
