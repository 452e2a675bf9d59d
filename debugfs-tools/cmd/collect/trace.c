// SPDX-License-Identifier: GPL-2.0
/* iotally trace */
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "cmd/command.h"
#include "select/input.h"
#include "select/scopes.h"
#include "select/select.h"
#include "trace/capture.h"
#include "trace/cgroups.h"
#include "trace/clock.h"
#include "trace/filter.h"
#include "trace/format.h"
#include "trace/rings.h"
#include "trace/tracepoint.h"
#include "util/schedule.h"
#include "util/stop.h"
#include "util/units.h"

/* About 27,000 I/Os. */
#define DEFAULT_BUFFER	(4 << 20)
#define REFRESH_MS	100
#define PID_PROBE_WAIT_NS	(5 * NSEC_PER_SEC)
/* The inode number of the initial one, which the kernel fixes. */
#define HOST_PID_NAMESPACE	0xeffffffc

enum { OPTION_OP = LONG_ONLY, OPTION_BUFFER, OPTION_FORCE, OPTION_FIO };

static const struct command_option options[] = {
	{ 's', "slower-than", "TIME", "Only I/Os with a longer latency, such as 10ms" },
	{ 'e', "errors", NULL, "Only I/Os that failed" },
	{ OPTION_OP, "op", "OPS", "Only these of read, write, discard and flush" },
	CGROUP_OPTION,
	{ 'n', "count", "N", "Stop after N I/Os" },
	{ 'j', "json", NULL, "Print a line of JSON for each I/O" },
	{ OPTION_BUFFER, "buffer", "SIZE", "The ring buffer of each CPU (4M)" },
	{ 'o', "output", "FILE", "Store the I/Os in a compact capture, in place of printing them" },
	{ OPTION_FORCE, "force", NULL, "Replace that file if it exists" },
	{ 'f', "file", "FILE", "Print the I/Os of a capture" },
	{ OPTION_FIO, "fio", NULL, "With -f: print an iolog, which fio replays" },
	{}
};

static struct tracepoint_field fields[] = {
	TRACEPOINT_FIELD(struct completion, id),
	TRACEPOINT_FIELD(struct completion, sector),
	TRACEPOINT_FIELD(struct completion, latency_ns),
	TRACEPOINT_FIELD(struct completion, wait_ns),
	TRACEPOINT_FIELD(struct completion, service_ns),
	TRACEPOINT_FIELD(struct completion, queue),
	TRACEPOINT_FIELD(struct completion, bytes),
	TRACEPOINT_FIELD(struct completion, status),
	TRACEPOINT_FIELD(struct completion, op),
	TRACEPOINT_FIELD(struct completion, device),
	TRACEPOINT_FIELD(struct completion, cgroup_id),
	TRACEPOINT_FIELD(struct completion, pid),
	TRACEPOINT_FIELD(struct completion, comm),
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
	struct capture_filter wanted;
	/* The same, for the kernel. */
	char *filter;
	const char *output, *input;
	bool force, fio;
	uint64_t limit, printed, lost;
	struct trace_clock clock;
};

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
		.realtime_ns = sample->time + trace->clock.realtime_offset,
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
			trace->wanted.only_errors = true;
		else if (key == 'o')
			trace->output = optarg;
		else if (key == 'f')
			trace->input = optarg;
		else if (key == OPTION_FORCE)
			trace->force = true;
		else if (key == OPTION_FIO)
			trace->fio = true;
		else if (key == 'j')
			trace->format = &trace_json;
		else if (key == OPTION_BUFFER)
			rings_parse_size(request, optarg);
		else if (!parse_count(optarg, &trace->limit) || !trace->limit)
			die_usage("'%s' is not a number of I/Os", optarg);
	}
	if (slower_than && !parse_duration(slower_than, &trace->wanted.slow_ns))
		die_usage("'%s' is not a time, such as 10ms or 250us", slower_than);
	if (slower_than && trace->wanted.slow_ns && !slower_than[strspn(slower_than, "0123456789.")])
		die_usage("'%s' has no unit: write %sms or %ss", slower_than, slower_than, slower_than);
	trace->wanted.only_slow = slower_than;
	trace->wanted.operations = operations ? parse_operations(operations) : 0;
	trace->wanted.selection = trace->selection;
	trace->wanted.devices = argv + optind;
	trace->wanted.nr_devices = argc - optind;
}

static void check_options(const struct trace *trace, const struct rings_request *request)
{
	if (trace->output && trace->input)
		die_usage("-o captures the running system, and -f reads a capture: give one of them");
	if (trace->fio && !trace->input)
		die_usage("--fio converts a capture: make one with -o FILE, and then give -f FILE");
	if (trace->format == &trace_json && trace->output)
		die_usage("a capture is binary: store it without --json, and give that with -f");
	if (trace->format == &trace_json && trace->fio)
		die_usage("--json and --fio are two formats: give one of them");
	if (trace->force && !trace->output)
		die_usage("--force replaces the file of -o: name one");
	if (trace->input && !request->may_shrink)
		die_usage("--buffer is for the running system, not for -f");
}

static struct iotally_snapshot *check_operands(struct trace *trace)
{
	unsigned int cgroups = iotally_selection_children(trace->selection);
	struct iotally_snapshot *snapshot;

	add_devices(trace->selection, trace->wanted.devices, trace->wanted.nr_devices, true);
	snapshot = latest_snapshot(NULL, trace->selection);
	if (say_missing_scopes(snapshot, cgroups))
		exit(EXIT_FAILURE);
	check_cgroups(trace->selection, snapshot);
	return snapshot;
}

static void make_filter(struct trace *trace)
{
	struct iotally_snapshot *snapshot = check_operands(trace);

	if (trace->wanted.only_errors)
		filter_require(&trace->filter, "status != 0");
	if (trace->wanted.operations)
		filter_operations(&trace->filter, trace->wanted.operations);
	if (trace->wanted.nr_devices)
		filter_disks(&trace->filter, snapshot, trace->selection);
	else
		say_disabled_disks(snapshot, NULL);
	if (trace->wanted.only_slow)
		filter_slower_than(&trace->filter, trace->wanted.slow_ns);
	trace_clock_start(&trace->clock, snapshot);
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

/* The module knows only the host's pids, and a pid namespace cannot translate them. */
static void say_whose_pids(void)
{
	struct stat st;

	if (!stat("/proc/self/ns/pid", &st) && st.st_ino != HOST_PID_NAMESPACE)
		say("the pids are the host's, not those of this pid namespace");
}

static void follow(struct trace *trace, struct rings *rings)
{
	stop_catch(true);
	rings_enable(rings);
	say_tracing_until(trace->limit);
	say_whose_pids();
	if (trace->format->heading)
		trace->format->heading(stdout);
	while (!is_stopping() && trace->printed < trace->limit) {
		finish_output(EXIT_SUCCESS);
		rings_wait(rings, REFRESH_MS);
		rings_follow_cpus(rings);
		trace_clock_follow(&trace->clock);
		rings_deliver(rings, true);
	}
	trace_clock_follow(&trace->clock);
	rings_finish(rings);
	/* The kernel announces a loss only with the next record of that CPU. */
	report_lost(trace, rings_totals(rings).lost - trace->lost);
}

static void print_live(struct trace *trace, struct rings_request *request)
{
	struct rings *rings;

	/* First, because it needs root: lesser permissions would be no remedy. */
	request->attr.config = tracepoint_find("iotally_complete", fields);
	make_filter(trace);
	request->filter = trace->filter;
	rings = rings_open(request);
	wait_for_pids();

	follow(trace, rings);
	finish_output(EXIT_SUCCESS);
	say("%" PRIu64 " printed, %" PRIu64 " lost%s", trace->printed, trace->lost,
	    trace->lost ? ": narrow the filter, or raise --buffer" : "");
	rings_close(rings);
	cgroup_paths_clear(&trace->cgroups);
	free(trace->filter);
}

static void use_capture(struct trace *trace, const struct rings_request *rings)
{
	const struct capture_request request = {
		.path = trace->output ?: trace->input,
		.filter = trace->wanted,
		.limit = trace->limit,
		.replace = trace->force,
		.may_shrink = rings->may_shrink,
		.buffer_size = rings->size,
	};
	struct iotally_snapshot *snapshot;

	if (trace->input) {
		capture_print(&request, trace->fio ? NULL : trace->format);
		/* With a count, the end of the file may not have been read. */
		if (trace->limit == UINT64_MAX)
			check(iotally_selection_check_cgroups(trace->selection, NULL));
		return;
	}
	snapshot = check_operands(trace);
	capture_store(&request, snapshot);
	iotally_snapshot_free(snapshot);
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

	/* Lines go out in batches, on a terminal too. */
	stop_guard_stdout();
	trace.selection = must(iotally_selection_new());
	trace.cgroups.selection = trace.selection;
	read_options(argc, argv, &trace, &request);
	check_options(&trace, &request);
	if (trace.output || trace.input)
		use_capture(&trace, &request);
	else
		print_live(&trace, &request);
	iotally_selection_free(trace.selection);
	return EXIT_SUCCESS;
}

const struct command trace_command = {
	.name = "trace",
	.operands = "[DEVICE...]",
	.summary = "Print I/Os as they complete, or capture them",
	.options = options,
	.examples =
	"  iotally trace --slower-than 10ms       Slow I/Os of all disks\n"
	"  iotally trace --errors --json 'sd*'    Failures, for a log\n"
	"  iotally trace --cgroup db.service      One service's I/Os\n"
	"  iotally trace --op flush -n 20 sda     The next 20 flushes\n"
	"  iotally trace -o night.cap sda         Store every I/O of a disk\n"
	"  iotally trace -f night.cap -s 1s       Its slowest I/Os, on any machine\n"
	"  iotally trace -f night.cap --fio >log  For fio --read_iolog\n",
	.run = trace_main,
};
