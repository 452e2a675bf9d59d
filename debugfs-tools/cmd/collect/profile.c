// SPDX-License-Identifier: GPL-2.0
/* iotally profile */
#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cmd/command.h"
#include "profile/attach.h"
#include "profile/profile.h"
#include "profile/unwind.h"
#include "select/input.h"
#include "select/select.h"
#include "trace/filter.h"
#include "trace/rings.h"
#include "trace/tracepoint.h"
#include "util/child.h"
#include "util/output.h"
#include "util/schedule.h"
#include "util/units.h"

/* Together these hold 2,000 samples for each CPU. */
#define DEFAULT_BUFFER	(32 << 20)
#define DEFAULT_STACK	(16 << 10)
/* A perf record's size has 16 bits. */
#define MAX_STACK	(63 << 10)
#define DEFAULT_TOP	20
/* Symbols come from files, which are best opened while their processes run. */
#define REFRESH_MS	20

enum { OPTION_BY = LONG_ONLY, OPTION_OP, OPTION_FOLDED, OPTION_GMON, OPTION_STACK, OPTION_BUFFER, OPTION_FORCE };

static const struct command_option options[] = {
	{ 'p', "pid", "PID", "Attach to a process, for as long as it or COMMAND runs" },
	{ OPTION_BY, "by", "WEIGHT", "Weigh by 'bytes' (the default) or by 'count'" },
	{ OPTION_OP, "op", "OPS", "Only these of read, write, discard and flush" },
	{ 'n', "top", "N", "Show N functions (20)" },
	{ 'o', "output", "FILE", "Show them in FILE instead of on standard error" },
	{ OPTION_FOLDED, "folded", "FILE", "Write folded stacks, for a flame graph" },
	{ OPTION_GMON, "gmon", "FILE", "Write a profile for gprof" },
	FORCE_OPTION(OPTION_FORCE),
	{ OPTION_STACK, "stack", "SIZE", "How much of the stack to sample (16k)" },
	{ OPTION_BUFFER, "buffer", "SIZE", "The ring buffer of each CPU (32M)" },
	{}
};

struct submission {
	uint32_t bytes;
};

static struct tracepoint_field fields[] = { TRACEPOINT_FIELD(struct submission, bytes), {} };

/* The registers and the stack follow the raw data. */
struct sample_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t time;
	uint32_t raw_size;
	char raw[];
};

enum { TOP, FOLDED, GMON, NR_OUTPUTS };

struct session {
	struct profile profile;
	struct rings_request request;
	uint64_t top, stack_bytes;
	/* The process of -p, or 0, and the samples that were of other processes. */
	pid_t pid;
	int pid_fd;
	uint64_t strangers;
	char *filter;
	struct iotally_counter **switches;
	size_t nr_switches;
	const char *paths[NR_OUTPUTS];
	bool force;
	struct output outputs[NR_OUTPUTS];
};

static void add_sample(struct profile *profile, const struct sample_record *record)
{
	struct process *process = process_get(record->pid);
	struct site *sites[MAX_DEPTH];
	struct chain sample = { .program = process->program, .sites = sites };
	struct submission bio;

	tracepoint_decode(fields, record->raw, &bio);
	sample.tally = (struct tally){ .bios = 1, .bytes = bio.bytes };
	sample.depth = unwind(process, (const void *)(record->raw + record->raw_size), sites);
	memcpy(sample.command, process->command, COMMAND_SIZE);
	profile_add(profile, &sample);
}

static void handle_record(void *context, const struct perf_event_header *record)
{
	struct session *session = context;

	if (session->pid && !processes_concern(record))
		session->strangers += record->type == PERF_RECORD_SAMPLE;
	else if (record->type == PERF_RECORD_SAMPLE)
		add_sample(&session->profile, (const struct sample_record *)record);
	else
		processes_update(record);
}

static void read_option(struct session *session, int key, const char **operations)
{
	uint64_t pid;

	switch (key) {
	case 'p':
		if (session->pid || !parse_count(optarg, &pid) || !pid || pid > INT_MAX)
			die_usage("-p takes one process id, not '%s'", optarg);
		session->pid = pid;
		break;
	case OPTION_BY:
		session->profile.by_count = !strcmp(optarg, "count");
		if (!session->profile.by_count && strcmp(optarg, "bytes"))
			die_usage("--by takes 'bytes' or 'count', not '%s'", optarg);
		break;
	case OPTION_OP:
		*operations = optarg;
		break;
	case 'n':
		if (!parse_count(optarg, &session->top))
			die_usage("'%s' is not a number of functions", optarg);
		break;
	case 'o':
		session->paths[TOP] = optarg;
		break;
	case OPTION_FOLDED:
		session->paths[FOLDED] = optarg;
		break;
	case OPTION_GMON:
		session->paths[GMON] = optarg;
		break;
	case OPTION_FORCE:
		session->force = true;
		break;
	case OPTION_STACK:
		if (!parse_size(optarg, &session->stack_bytes) || !session->stack_bytes ||
		    session->stack_bytes > MAX_STACK)
			die_usage("'%s' is not a stack size up to 63k", optarg);
		break;
	case OPTION_BUFFER:
		rings_parse_size(&session->request, optarg);
		break;
	}
}

static void read_options(struct session *session, int argc, char **argv)
{
	const char *operations = NULL, *const *paths = session->paths;
	int key;

	while ((key = next_option(argc, argv)) != -1)
		read_option(session, key, &operations);
	if (operations)
		filter_operations(&session->filter, parse_operations(operations));
	if (session->request.size <= 2 * session->stack_bytes)
		die_usage("--buffer must be more than twice --stack");
	for (int i = 0; i < NR_OUTPUTS; i++)
		for (int j = 0; j < i; j++)
			if (paths[i] && paths[j] && !strcmp(paths[i], paths[j]))
				die_usage("'%s' is named for two outputs", paths[i]);
}

/* The trace event fires only for a task with such a counter, which the command inherits. */
static void switch_on(struct session *session, const char *device)
{
	session->switches = allocated(reallocarray(session->switches, session->nr_switches + 1,
						   sizeof(*session->switches)));
	session->switches[session->nr_switches++] =
		must(session->pid ?
		     iotally_counter_open_process("read_bios", session->pid, device, IOTALLY_COUNTER_CHILDREN) :
		     iotally_counter_open_thread("read_bios", device, IOTALLY_COUNTER_CHILDREN));
}

/* The filter keeps out what fires for the sake of someone else's counters. */
static void choose_disks(struct session *session, char **operands, int count)
{
	struct iotally_selection *selection = select_devices(operands, count, true);
	struct iotally_snapshot *snapshot = latest_snapshot(NULL, selection);
	const struct iotally_device *device;

	if (count) {
		filter_disks(&session->filter, snapshot, selection);
		for_each_selected(device, snapshot, selection) {
			if (iotally_device_is_disk(device))
				switch_on(session, iotally_device_name(device));
		}
	} else {
		filter_require(&session->filter, "top != 0");
		say_disabled_disks(snapshot, NULL);
		switch_on(session, NULL);
	}
	iotally_snapshot_free(snapshot);
	iotally_selection_free(selection);
}

/*
 * For a command, the events are ours and stay disabled: its copies wake up when it is
 * executed. For -p they are of all tasks, which takes no event for each thread and CPU.
 */
static struct rings *start_sampling(struct session *session)
{
	struct perf_event_attr *attr = &session->request.attr;

	attr->sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_RAW;
	attr->inherit = !session->pid;
	attr->enable_on_exec = !session->pid;
	session->request.pid = session->pid ? -1 : 0;
	processes_request(attr);
	unwind_request(attr, (session->stack_bytes + 7) & ~7U);
	session->request.filter = session->filter;
	return rings_open(&session->request);
}

static void say_totals(const struct session *session, struct rings_totals totals)
{
	const struct profile *profile = &session->profile;
	uint64_t hits = totals.hits - session->strangers;
	uint64_t lost = hits - profile->total.bios, bytes = profile->total.bytes;

	say("%" PRIu64 " bios and %s sampled, %" PRIu64 " lost%s", profile->total.bios,
	    bytes ? human_total(bytes, IOTALLY_UNIT_BYTES).text : "0 bytes", lost,
	    lost ? ": raise --buffer, or lower --stack" : "");
	if (totals.lost > lost)
		say("%" PRIu64 " records of processes were lost, so names may be wrong: raise --buffer",
		    totals.lost - lost);
	if (!hits)
		say("buffered writes are submitted later, by kernel threads, and cached reads not at all");
}

static bool write_gmon(const struct profile *profile, struct output *output, const char *path)
{
	const struct binary *program = profile_gmon_program(profile);

	if (!program) {
		say("nothing was written to %s: no program that is still there submitted any I/O", path);
		return false;
	}
	profile_write_gmon(profile, program, output_begin(output));
	say("read the profile with: gprof -b %s %s", program->path, path);
	return true;
}

static bool write_outputs(struct session *session)
{
	struct output *outputs = session->outputs;
	bool done;

	profile_write_top(&session->profile, session->top, output_begin(&outputs[TOP]));
	done = output_close(&outputs[TOP]);
	if (session->paths[FOLDED]) {
		profile_write_folded(&session->profile, output_begin(&outputs[FOLDED]));
		done &= output_close(&outputs[FOLDED]);
	}
	if (session->paths[GMON]) {
		done &= write_gmon(&session->profile, &outputs[GMON], session->paths[GMON]);
		done &= output_close(&outputs[GMON]);
	}
	return done;
}

/* Each process that is being unwound keeps its files open, and -p takes one for each thread. */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

/* Records flow first, so that no mapping falls between them and what /proc says. */
static void attach(const struct session *session, struct rings *rings, sigset_t *signals)
{
	rings_enable(rings);
	attach_describe(session->pid);
	if (signals) {
		sigaddset(signals, SIGINT);
		sigaddset(signals, SIGTERM);
		sigprocmask(SIG_BLOCK, signals, NULL);
	}
	say("profiling process %d until %s", session->pid, signals ? "it ends, or Ctrl-C" : "the command ends");
}

static bool sample(struct session *session, struct rings *rings, struct child *child, char **command)
{
	sigset_t signals;

	sigemptyset(&signals);
	if (session->pid)
		attach(session, rings, command ? NULL : &signals);
	if (command && !child_start(child, command))
		return false;
	allow_many_files();
	while (command ? !child_wait(child, 0) :
			 !attach_has_ended(session->pid_fd) && !wait_for_signal(&signals, NULL, 0)) {
		rings_wait(rings, REFRESH_MS);
		if (session->pid)
			rings_follow_cpus(rings);
		rings_deliver(rings, false);
	}
	rings_finish(rings);
	say_totals(session, rings_totals(rings));
	return write_outputs(session);
}

static void end_session(struct session *session)
{
	while (session->nr_switches)
		iotally_counter_close(session->switches[--session->nr_switches]);
	if (session->pid)
		close(session->pid_fd);
	free(session->switches);
	free(session->filter);
	profile_free(&session->profile);
	processes_free();
	binaries_free();
}

static int profile_main(int argc, char **argv)
{
	char **command = split_command(&argc, argv);
	struct session session = {
		.request = {
			.size = DEFAULT_BUFFER,
			.may_shrink = true,
			.handle = handle_record,
			.context = &session,
		},
		.top = DEFAULT_TOP,
		.stack_bytes = DEFAULT_STACK,
	};
	struct child child = {};
	struct rings *rings;
	bool done;

	read_options(&session, argc, argv);
	unwind_check_architecture();
	if (!command && !session.pid)
		die_usage("put '--' and a command at the end, or give -p PID");
	/* First, because it needs root: lesser permissions would be no remedy. */
	session.request.attr.config = tracepoint_find("iotally_submit", fields);
	if (session.pid) {
		allow_many_files();
		session.pid_fd = attach_open(session.pid);
	}
	choose_disks(&session, argv + optind, argc - optind);
	rings = start_sampling(&session);
	for (int i = 0; i < NR_OUTPUTS; i++)
		if (session.paths[i] || i == TOP)
			output_open(&session.outputs[i], session.paths[i], session.force);

	done = sample(&session, rings, &child, command);
	rings_close(rings);
	end_session(&session);
	return child_exit_status(&child, !done);
}

const struct command profile_command = {
	.name = "profile",
	.operands = "[DEVICE...] [-- COMMAND [ARGUMENT...]]",
	.summary = "Show the functions that submit the I/O of a command or a process",
	.options = options,
	.examples =
	"  iotally profile -- ./server                    Who moves the bytes\n"
	"  iotally profile -p 1234 -- sleep 10            Ten seconds of a running process\n"
	"  iotally profile --by count --op flush -- ./db  Who flushes\n"
	"  iotally profile --folded io.folded -- make     For a flame graph\n"
	"  iotally profile --gmon gmon.out -- ./app       For 'gprof ./app'\n",
	.run = profile_main,
};
