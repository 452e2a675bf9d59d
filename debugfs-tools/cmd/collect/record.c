// SPDX-License-Identifier: GPL-2.0
/* iotally record */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/command.h"
#include "history/history.h"
#include "select/scopes.h"
#include "select/select.h"
#include "util/child.h"
#include "util/output.h"
#include "util/schedule.h"
#include "util/units.h"

enum { OPTION_FORCE = LONG_ONLY, OPTION_KEEP, OPTION_MAX_SIZE };

static const struct command_option options[] = {
	{ 'o', "output", "FILE", "Where to record; - is standard output" },
	{ OPTION_FORCE, "force", NULL, "Replace FILE if it exists" },
	{ OPTION_KEEP, "keep", "DURATION", "FILE is a directory of history: keep so much time" },
	{ OPTION_MAX_SIZE, "max-size", "SIZE", "The same: keep at most so many bytes" },
	SCOPE_OPTIONS,
	{}
};

struct recording {
	const char *path;
	bool force, is_history;
	struct iotally_selection *selection;
	struct history_limits limits;
	struct schedule schedule;
	struct iotally_recorder *recorder;
	/* One of the two. */
	struct history *history;
	FILE *out;
	bool failed;
};

static int take_snapshot(struct recording *recording)
{
	char *text;

	if (!recording->history)
		return iotally_recorder_take(recording->recorder);
	text = iotally_recorder_take_text(recording->recorder);
	if (!text)
		return -1;
	history_add(recording->history, text);
	return 0;
}

static void take(struct recording *recording)
{
	if (recording->failed || schedule_tolerates(&recording->schedule, take_snapshot(recording)))
		return;
	say("%s: the recording ends with its last whole snapshot", iotally_error());
	recording->failed = true;
}

/* If recording fails, the command still runs to its end. */
static int record_child(struct recording *recording, char **command)
{
	struct child child;

	if (!child_start(&child, command))
		return child.status;
	while (schedule_next(&recording->schedule) &&
	       !child_wait(&child, recording->schedule.deadline_ns))
		take(recording);
	take(recording);
	return child_exit_status(&child, recording->failed);
}

static int record_until_stopped(struct recording *recording)
{
	static const int stoppers[] = { SIGHUP, SIGINT, SIGTERM };
	sigset_t signals;
	bool stop = false;

	/* A signal that is ignored, as under nohup, stays so. */
	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(stoppers); i++) {
		struct sigaction action;

		if (!sigaction(stoppers[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(&signals, stoppers[i]);
	}
	sigprocmask(SIG_BLOCK, &signals, NULL);

	while (!stop && !recording->failed && schedule_next(&recording->schedule)) {
		stop = wait_for_signal(&signals, NULL, recording->schedule.deadline_ns);
		take(recording);
	}
	return recording->failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* A file that is too large must be an error of write(). SIG_IGN would pass to the command. */
static void survive(int signal __maybe_unused)
{
}

/* Without the children that were asked for, the devices are still worth recording. */
static void check_devices(const struct iotally_selection *selection, bool has_command)
{
	unsigned int children = iotally_selection_children(selection);
	struct iotally_snapshot *snapshot = must(iotally_snapshot_take_with(children));

	if (iotally_selection_check(selection, snapshot))
		die("%s%s", iotally_error(), has_command ? "" : ", and a command goes after '--'");
	say_missing_scopes(snapshot, children);
	iotally_snapshot_free(snapshot);
}

static void parse_options(struct recording *recording, int argc, char **argv)
{
	struct history_limits *limits = &recording->limits;
	int key;

	while ((key = next_option(argc, argv)) != -1) {
		recording->force |= key == OPTION_FORCE;
		recording->is_history |= key == OPTION_KEEP || key == OPTION_MAX_SIZE;
		scope_option(recording->selection, key);
		if (key == 'o')
			recording->path = optarg;
		if (key == OPTION_KEEP && (!parse_duration(optarg, &limits->keep_ns) || !limits->keep_ns))
			die_usage("--keep takes a time such as 12h or 7d, not '%s'", optarg);
		if (key == OPTION_MAX_SIZE && (!parse_size(optarg, &limits->max_bytes) || !limits->max_bytes))
			die_usage("--max-size takes a size such as 500M or 1G, not '%s'", optarg);
	}
	if (!recording->path)
		die_usage("name the recording with -o FILE");
	if (recording->is_history && (recording->force || !strcmp(recording->path, "-")))
		die_usage("a history is a directory that is continued: name one, without --force");
	if (!recording->is_history && names_history(recording->path))
		die_usage("%s is a directory: for a history in it, give --keep or --max-size", recording->path);
}

static void open_output(struct recording *recording)
{
	if (signal(SIGXFSZ, survive) == SIG_IGN)
		signal(SIGXFSZ, SIG_IGN);
	if (recording->is_history) {
		recording->history = history_open(recording->path, recording->limits,
						  recording->schedule.interval_ns);
	} else {
		recording->out = output_open(recording->path, recording->force);
		output_begin(recording->out);
	}
}

/* A history goes on from the slow I/Os that it has. A recording leaves out those from before it. */
static void add_slow_log(const struct recording *recording)
{
	char *last = recording->history ? history_last_entry(recording->path) : NULL;
	struct iotally_snapshot *known = NULL;

	if (last)
		known = iotally_snapshot_parse(last, strlen(last));
	else if (!recording->history)
		known = iotally_snapshot_take_slow();
	check(iotally_recorder_add_slow_log(recording->recorder, known));
	iotally_snapshot_free(known);
	free(last);
}

static int record(int argc, char **argv)
{
	struct recording recording = {
		.selection = must(iotally_selection_new()),
		.limits = { UINT64_MAX, UINT64_MAX },
		.schedule.interval_ns = NSEC_PER_SEC,
	};
	char **command = split_command(&argc, argv);
	int nr_devices, status;

	parse_options(&recording, argc, argv);
	nr_devices = schedule_parse(&recording.schedule, argv + optind, argc - optind);
	if (command && recording.schedule.count)
		die_usage("give either a COUNT or a command");
	if (command && !strcmp(recording.path, "-"))
		die_usage("the command's output would mix with the recording: name a file");

	add_devices(recording.selection, argv + optind, nr_devices, true);
	check_devices(recording.selection, command);
	open_output(&recording);
	recording.recorder = must(iotally_recorder_new(recording.out ? fileno(recording.out) : -1,
						       recording.path, recording.selection));
	add_slow_log(&recording);
	check(take_snapshot(&recording));

	status = command ? record_child(&recording, command) : record_until_stopped(&recording);
	iotally_recorder_free(recording.recorder);
	iotally_selection_free(recording.selection);
	if (recording.history ? history_close(recording.history) : output_close(recording.out, recording.path))
		return status;
	return status ?: EXIT_FAILURE;
}

const struct command record_command = {
	.name = "record",
	.operands = "-o FILE [DEVICE...] [INTERVAL [COUNT]] [-- COMMAND...]",
	.summary = "Store snapshots in a file, or keep a history",
	.options = options,
	.examples =
	"  iotally record -o night.rec 10              Every 10 seconds, until ^C\n"
	"  iotally record -o a.rec 0.1 -- fio job.fio  While fio runs\n"
	"  iotally record -o - sda 1 60 | xz >a.xz     A minute of one disk\n"
	"  iotally record --keep 7d --max-size 1G -o history 5\n",
	.run = record,
};
