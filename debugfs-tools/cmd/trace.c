// SPDX-License-Identifier: GPL-2.0
/* iotally trace */
#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/command.h"
#include "trace/filter.h"
#include "trace/format.h"
#include "trace/rings.h"
#include "trace/tracepoint.h"
#include "util/disk.h"
#include "util/input.h"
#include "util/select.h"
#include "util/units.h"

/* About 37,000 I/Os. */
#define DEFAULT_BUFFER	(4 << 20)
#define REFRESH_MS	100

enum { OPTION_OP = LONG_ONLY, OPTION_BUFFER };

static const struct command_option options[] = {
	{ 's', "slower-than", "TIME", "Only I/Os with a longer latency, such as 10ms" },
	{ 'e', "errors", NULL, "Only I/Os that failed" },
	{ OPTION_OP, "op", "OPS", "Only these of read, write, discard and flush" },
	{ 'n', "count", "N", "Stop after N I/Os" },
	{ 'j', "json", NULL, "Print a line of JSON for each I/O" },
	{ OPTION_BUFFER, "buffer", "SIZE", "The ring buffer of each CPU (4M)" },
	{}
};

static struct tracepoint_field fields[] = {
	TRACEPOINT_FIELD(struct completion, id),
	TRACEPOINT_FIELD(struct completion, sector),
	TRACEPOINT_OPTIONAL_FIELD(struct completion, latency_ns),
	TRACEPOINT_FIELD(struct completion, wait_ns),
	TRACEPOINT_FIELD(struct completion, service_ns),
	TRACEPOINT_FIELD(struct completion, queue),
	TRACEPOINT_FIELD(struct completion, bytes),
	TRACEPOINT_FIELD(struct completion, status),
	TRACEPOINT_FIELD(struct completion, op),
	TRACEPOINT_FIELD(struct completion, device),
	{}
};

struct sample_record {
	struct perf_event_header header;
	uint64_t time;
	uint32_t raw_size;
	char raw[];
};

struct lost_record {
	struct perf_event_header header;
	uint64_t id, count;
};

struct trace {
	const struct trace_format *format;
	char *filter;
	bool only_slow;
	uint64_t slow_ns;
	uint64_t limit, printed, lost;
	/* Taken once, so that the times of day never run backwards. */
	uint64_t realtime_offset;
};

static volatile sig_atomic_t stopping;

static void stop(int number)
{
	stopping = number;
}

static void report_lost(struct trace *trace, uint64_t count)
{
	if (count)
		trace->format->lost(count, stdout);
	trace->lost += count;
}

static void print_sample(struct trace *trace, const struct sample_record *sample)
{
	struct completion io = {
		.time_ns = sample->time,
		.realtime_ns = sample->time + trace->realtime_offset,
		.latency_ns = -1,
	};

	tracepoint_decode(fields, sample->raw, &io);
	io.op[sizeof(io.op) - 1] = '\0';
	io.device[sizeof(io.device) - 1] = '\0';
	trace->format->completion(&io, stdout);
	trace->printed++;
}

static void handle_record(void *context, const struct perf_event_header *record)
{
	struct trace *trace = context;

	if (trace->printed == trace->limit)
		return;
	if (record->type == PERF_RECORD_SAMPLE)
		print_sample(trace, (const struct sample_record *)record);
	else if (record->type == PERF_RECORD_LOST)
		report_lost(trace, ((const struct lost_record *)record)->count);
}

static void read_options(int argc, char **argv, struct trace *trace, struct rings_request *request)
{
	const char *slower_than = NULL, *operations = NULL;
	int key;

	while ((key = next_option(argc, argv)) >= 0) {
		if (key == 's')
			slower_than = optarg;
		else if (key == OPTION_OP)
			operations = optarg;
		else if (key == 'e')
			filter_require(&trace->filter, "status != 0");
		else if (key == 'j')
			trace->format = &trace_json;
		else if (key == OPTION_BUFFER)
			rings_parse_size(request, optarg);
		else if (!parse_count(optarg, &trace->limit) || !trace->limit)
			die_usage("'%s' is not a number of I/Os", optarg);
	}
	if (slower_than && !parse_duration(slower_than, &trace->slow_ns))
		die_usage("'%s' is not a time, such as 10ms or 250us", slower_than);
	if (slower_than && trace->slow_ns && !slower_than[strspn(slower_than, "0123456789.")])
		die_usage("'%s' has no unit: write %sms or %ss", slower_than, slower_than, slower_than);
	trace->only_slow = slower_than;
	if (operations)
		filter_operations(&trace->filter, operations);
}

static void choose_slow(struct trace *trace)
{
	bool has_latency = tracepoint_has(fields, "latency_ns");

	if (!has_latency)
		say_module_lacks(NULL, "latency, so --slower-than goes by service time");
	filter_slower_than(&trace->filter, trace->slow_ns, has_latency);
}

static void choose_disks(struct trace *trace, char **operands, int count)
{
	struct iotally_selection *selection = select_devices(operands, count, true);
	struct iotally_snapshot *snapshot = latest_snapshot(NULL, selection);

	if (count)
		filter_disks(&trace->filter, snapshot, selection);
	else
		say_disabled_disks(snapshot, NULL);
	trace->realtime_offset = iotally_snapshot_realtime_ns(snapshot) -
				 iotally_snapshot_time_ns(snapshot);
	iotally_snapshot_free(snapshot);
	iotally_selection_free(selection);
}

static void follow(struct trace *trace, struct rings *rings)
{
	signal(SIGINT, stop);
	signal(SIGTERM, stop);
	rings_enable(rings);
	if (trace->limit == UINT64_MAX)
		say("tracing until Ctrl-C");
	else
		say("tracing until I/O number %" PRIu64 ", or Ctrl-C", trace->limit);
	if (trace->format->heading)
		trace->format->heading(stdout);
	while (!stopping && trace->printed < trace->limit) {
		finish_output(EXIT_SUCCESS);
		rings_wait(rings, REFRESH_MS);
		rings_follow_cpus(rings);
		rings_deliver(rings, true);
	}
	rings_finish(rings);
	/* The kernel announces a loss only with the next record of that CPU. */
	report_lost(trace, rings_totals(rings).lost - trace->lost);
}

static int trace_main(int argc, char **argv)
{
	struct trace trace = { .format = &trace_text, .limit = UINT64_MAX };
	struct rings_request request = {
		.attr.sample_type = PERF_SAMPLE_RAW,
		.pid = -1,
		.size = DEFAULT_BUFFER,
		.may_shrink = true,
		.handle = handle_record,
		.context = &trace,
	};
	static char batch[64 << 10];
	struct rings *rings;

	read_options(argc, argv, &trace, &request);
	/* First, because it needs root: lesser permissions would be no remedy. */
	request.attr.config = tracepoint_find("iotally_complete", fields);
	choose_disks(&trace, argv + optind, argc - optind);
	if (trace.only_slow)
		choose_slow(&trace);
	request.filter = trace.filter;
	rings = rings_open(&request);

	/* Lines go out in batches, on a terminal too. */
	setvbuf(stdout, batch, _IOFBF, sizeof(batch));
	follow(&trace, rings);
	finish_output(EXIT_SUCCESS);
	say("%" PRIu64 " printed, %" PRIu64 " lost%s", trace.printed, trace.lost,
	    trace.lost ? ": narrow the filter, or raise --buffer" : "");
	rings_close(rings);
	free(trace.filter);
	return EXIT_SUCCESS;
}

const struct command trace_command = {
	.name = "trace",
	.operands = "[DEVICE...]",
	.summary = "Print I/Os as they complete",
	.options = options,
	.examples =
	"  iotally trace --slower-than 10ms       Slow I/Os of all disks\n"
	"  iotally trace --errors --json 'sd*'    Failures, for a log\n"
	"  iotally trace --op flush -n 20 sda     The next 20 flushes\n",
	.run = trace_main,
};
