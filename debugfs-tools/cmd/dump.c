// SPDX-License-Identifier: GPL-2.0
/* iotally dump */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "command.h"
#include "input.h"
#include "summary.h"

enum { OPTION_RESET = LONG_ONLY };

static const struct command_option options[] = {
	{ 'j', "json", NULL, "Print JSON, with every value and bucket" },
	{ 'q', "queues", NULL, "Show each queue too" },
	{ 'a', "all", NULL, "Show the values that are zero too" },
	{ 'z', "active", NULL, "Leave idle devices out of the tables" },
	{ OPTION_RESET, "reset", NULL, "Start the next window, losing no event" },
	{ 'f', "file", "FILE", "Read a saved snapshot; - is standard input" },
	{}
};

/* Whether "iotally dump OPERAND" means a saved snapshot rather than a device. */
static bool is_saved_snapshot(const char *operand)
{
	struct iotally_snapshot *snapshot;
	struct stat st;
	bool is_device;

	if (!strcmp(operand, "-"))
		return true;
	if (stat(operand, &st) || !(S_ISREG(st.st_mode) || S_ISFIFO(st.st_mode)))
		return false;
	/* A stray file named sda must not hide the disk. */
	snapshot = iotally_snapshot_take();
	is_device = snapshot && iotally_snapshot_find(snapshot, operand);
	iotally_snapshot_free(snapshot);
	return !is_device;
}

static int dump(int argc, char **argv)
{
	struct iotally_selection *selection;
	bool json = false, reset = false;
	struct iotally_snapshot *window;
	struct summary summary = {};
	const char *file = NULL;
	int key;

	while ((key = next_option(argc, argv)) != -1) {
		json |= key == 'j';
		reset |= key == OPTION_RESET;
		summary.queues |= key == 'q';
		summary.zeros |= key == 'a';
		summary.active_only |= key == 'z';
		if (key == 'f')
			file = optarg;
	}
	if (!file && optind < argc && is_saved_snapshot(argv[optind]))
		file = argv[optind++];
	if (file && reset)
		die_usage("--reset works on the running kernel, not on a file");

	selection = select_devices(argv + optind, argc - optind, !file);
	window = reset ? must(iotally_window_reset(selection)) : latest_window(file, selection);
	summary.window = window;
	summary.selection = selection;
	if (json)
		json_print(summary_json(&summary), stdout);
	else
		summary_print(&summary, stdout);

	iotally_snapshot_free(window);
	iotally_selection_free(selection);
	return EXIT_SUCCESS;
}

const struct command dump_command = {
	.name = "dump",
	.operands = "[FILE] [DEVICE...]",
	.summary = "Show counters and percentiles since the last reset",
	.options = options,
	.examples =
	"  iotally dump nvme0n1             One disk\n"
	"  iotally dump --queues 'nvme*'    Is one hardware queue hot or slow?\n"
	"  iotally dump --reset --json      Close a window and start the next\n"
	"  iotally dump saved.txt           A copy of /proc/iotally/snapshot\n",
	.run = dump,
};
