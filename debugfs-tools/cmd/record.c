// SPDX-License-Identifier: GPL-2.0
/* iotally record */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/command.h"
#include "util/child.h"
#include "util/output.h"
#include "util/schedule.h"
#include "util/select.h"
#include "util/units.h"

enum { OPTION_FORCE = LONG_ONLY };

static const struct command_option options[] = {
	{ 'o', "output", "FILE", "Where to record; - is standard output" },
	{ OPTION_FORCE, "force", NULL, "Replace FILE if it exists" },
	{}
};

struct recording {
	struct iotally_recorder *recorder;
	struct schedule schedule;
	bool failed;
};

static void take(struct recording *recording)
{
	if (recording->failed ||
	    schedule_tolerates(&recording->schedule, iotally_recorder_take(recording->recorder)))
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

static void check_devices(const struct iotally_selection *selection, bool has_command)
{
	struct iotally_snapshot *snapshot = must(iotally_snapshot_take());

	if (iotally_selection_check(selection, snapshot))
		die("%s%s", iotally_error(), has_command ? "" : ", and a command goes after '--'");
	iotally_snapshot_free(snapshot);
}

static int record(int argc, char **argv)
{
	struct recording recording = { .schedule.interval_ns = NSEC_PER_SEC };
	char **command = split_command(&argc, argv);
	struct iotally_selection *selection;
	int key, nr_devices, status;
	const char *path = NULL;
	bool force = false;
	FILE *out;

	while ((key = next_option(argc, argv)) != -1) {
		force |= key == OPTION_FORCE;
		if (key == 'o')
			path = optarg;
	}
	if (!path)
		die_usage("name the recording with -o FILE");
	nr_devices = schedule_parse(&recording.schedule, argv + optind, argc - optind);
	if (command && recording.schedule.count)
		die_usage("give either a COUNT or a command");
	if (command && !strcmp(path, "-"))
		die_usage("the command's output would mix with the recording: name a file");

	selection = select_devices(argv + optind, nr_devices, true);
	check_devices(selection, command);
	out = output_open(path, force);
	recording.recorder = must(iotally_recorder_new(fileno(out), path, selection));
	if (signal(SIGXFSZ, survive) == SIG_IGN)
		signal(SIGXFSZ, SIG_IGN);
	output_begin(out);
	check(iotally_recorder_take(recording.recorder));

	status = command ? record_child(&recording, command) : record_until_stopped(&recording);
	iotally_recorder_free(recording.recorder);
	iotally_selection_free(selection);
	return output_close(out, path) ? status : status ?: EXIT_FAILURE;
}

const struct command record_command = {
	.name = "record",
	.operands = "-o FILE [DEVICE...] [INTERVAL [COUNT]] [-- COMMAND...]",
	.summary = "Store snapshots in a file, for report",
	.options = options,
	.examples =
	"  iotally record -o night.rec 10              Every 10 seconds, until ^C\n"
	"  iotally record -o a.rec 0.1 -- fio job.fio  While fio runs\n"
	"  iotally record -o - sda 1 60 | xz >a.xz     A minute of one disk\n",
	.run = record,
};
