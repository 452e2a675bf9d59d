// SPDX-License-Identifier: GPL-2.0
/* iotally dump */
#include <getopt.h>
#include <stdlib.h>

#include "cmd/command.h"
#include "select/input.h"
#include "select/scopes.h"
#include "select/select.h"
#include "view/summary.h"

enum { OPTION_RESET = LONG_ONLY };

static const struct command_option options[] = {
	{ 'j', "json", NULL, "Print JSON, with every value and bucket" },
	{ 'q', "queues", NULL, "Show each queue too" },
	SCOPE_OPTIONS,
	{ 'a', "all", NULL, "Show the values that are zero too" },
	{ 'z', "active", NULL, "Leave idle devices out of the tables" },
	{ OPTION_RESET, "reset", NULL, "Start the next window, losing no event" },
	{ 'f', "file", "FILE", "Read a saved snapshot; - is standard input" },
	{}
};

static int dump(int argc, char **argv)
{
	struct iotally_selection *selection = must(iotally_selection_new());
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
		scope_option(selection, key);
		if (key == 'f')
			file = optarg;
	}
	if (!file && is_file_operand(argv[optind]))
		file = argv[optind++];
	if (file && reset)
		die_usage("--reset works on the running kernel, not on a file");

	add_devices(selection, argv + optind, argc - optind, !file);
	window = reset ? must(iotally_window_reset(selection)) : latest_window(file, selection);
	say_missing_scopes(window, iotally_selection_children(selection));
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
	"  iotally dump --cgroups sda       Whose I/O was it?\n"
	"  iotally dump --reset --json      Close a window and start the next\n"
	"  iotally dump saved.txt           A copy of /proc/iotally/snapshot\n",
	.run = dump,
};
