// SPDX-License-Identifier: GPL-2.0
/* iotally trace */
#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cmd/command.h"
#include "trace/cgroups.h"
#include "trace/filter.h"
#include "trace/format.h"
#include "trace/rings.h"
#include "trace/tracepoint.h"
#include "util/disk.h"
#include "util/input.h"
#include "util/schedule.h"
#include "util/scopes.h"
#include "util/select.h"
#include "util/units.h"

/* About 27,000 I/Os. */
#define DEFAULT_BUFFER	(4 << 20)
#define REFRESH_MS	100
#define PID_PROBE_WAIT_NS	(5 * NSEC_PER_SEC)

enum { OPTION_OP = LONG_ONLY, OPTION_BUFFER };

static const struct command_option options[] = {
	{ 's', "slower-than", "TIME", "Only I/Os with a longer latency, such as 10ms" },
	{ 'e', "errors", NULL, "Only I/Os that failed" },
	{ OPTION_OP, "op", "OPS", "Only these of read, write, discard and flush" },
	CGROUP_OPTION,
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
	TRACEPOINT_OPTIONAL_FIELD(struct completion, cgroup_id),
	TRACEPOINT_OPTIONAL_FIELD(struct completion, pid),
	TRACEPOINT_OPTIONAL_FIELD(struct completion, comm),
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
	struct iotally_selection *selection;
	struct cgroup_paths cgroups;
	char *filter;
	bool only_slow;
	uint64_t slow_ns;
	uint64_t limit, printed, lost;
	/* CLOCK_REALTIME less CLOCK_MONOTONIC: the kernel's, and that of our time namespace. */
	uint64_t realtime_offset, own_offset;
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
	const struct cgroup_path *cgroup;

	tracepoint_decode(fields, sample->raw, &io);
	cgroup = cgroup_paths_find(&trace->cgroups, io.cgroup_id, io.time_ns);
	if (!cgroup->is_selected)
		return;
	io.cgroup = cgroup->path;
	io.comm[sizeof(io.comm) - 1] = '\0';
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
		if (scope_option(trace->selection, key))
			continue;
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

/* The coarse clocks advance together, so this is exact. It changes only if the clock is set. */
static uint64_t own_realtime_offset(void)
{
	uint64_t monotonic, realtime;

	do {
		monotonic = clock_ns(CLOCK_MONOTONIC_COARSE);
		realtime = clock_ns(CLOCK_REALTIME_COARSE);
	} while (monotonic != clock_ns(CLOCK_MONOTONIC_COARSE));
	return realtime - monotonic;
}

static void follow_clock(struct trace *trace)
{
	int64_t step = own_realtime_offset() - trace->own_offset;

	if (step)
		say("the clock was set %s by %s", step < 0 ? "back" : "forward",
		    human(llabs(step), IOTALLY_UNIT_NS).text);
	trace->own_offset += step;
	trace->realtime_offset += step;
}

static void choose_disks(struct trace *trace, char **operands, int count)
{
	unsigned int cgroups = iotally_selection_children(trace->selection);
	struct iotally_snapshot *snapshot;

	add_devices(trace->selection, operands, count, true);
	snapshot = latest_snapshot(NULL, trace->selection);
	if (say_missing_scopes(snapshot, cgroups))
		exit(EXIT_FAILURE);
	if (count)
		filter_disks(&trace->filter, snapshot, trace->selection);
	else
		say_disabled_disks(snapshot, NULL);
	trace->own_offset = own_realtime_offset();
	trace->realtime_offset = iotally_snapshot_realtime_ns(snapshot) -
				 iotally_snapshot_time_ns(snapshot);
	iotally_snapshot_free(snapshot);
}

static bool module_notes_pids(void)
{
	struct iotally_snapshot *snapshot = must(iotally_snapshot_take());
	const struct iotally_source *source;
	bool notes = false;

	for (size_t i = 0; (source = iotally_snapshot_source(snapshot, i)); i++)
		notes |= iotally_source_attr(source, "submitters") != NULL;
	iotally_snapshot_free(snapshot);
	return notes;
}

/* Once the event is open, a worker of the module attaches the probe that notes them. */
static void wait_for_pids(void)
{
	uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + PID_PROBE_WAIT_NS;

	while (!module_notes_pids()) {
		if (clock_ns(CLOCK_MONOTONIC) > deadline_ns) {
			say("the module does not note pids yet: if they stay away, see dmesg");
			return;
		}
		usleep(10000);
	}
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
		follow_clock(trace);
		rings_deliver(rings, true);
	}
	follow_clock(trace);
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

	trace.selection = must(iotally_selection_new());
	trace.cgroups.selection = trace.selection;
	read_options(argc, argv, &trace, &request);
	/* First, because it needs root: lesser permissions would be no remedy. */
	request.attr.config = tracepoint_find("iotally_complete", fields);
	choose_disks(&trace, argv + optind, argc - optind);
	if (trace.only_slow)
		choose_slow(&trace);
	request.filter = trace.filter;
	rings = rings_open(&request);
	if (tracepoint_has(fields, "pid"))
		wait_for_pids();

	/* Lines go out in batches, on a terminal too. */
	setvbuf(stdout, batch, _IOFBF, sizeof(batch));
	follow(&trace, rings);
	finish_output(EXIT_SUCCESS);
	say("%" PRIu64 " printed, %" PRIu64 " lost%s", trace.printed, trace.lost,
	    trace.lost ? ": narrow the filter, or raise --buffer" : "");
	rings_close(rings);
	cgroup_paths_clear(&trace.cgroups);
	iotally_selection_free(trace.selection);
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
	"  iotally trace --cgroup db.service      One service's I/Os\n"
	"  iotally trace --op flush -n 20 sda     The next 20 flushes\n",
	.run = trace_main,
};
