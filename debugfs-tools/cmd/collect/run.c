// SPDX-License-Identifier: GPL-2.0
/* iotally run */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/command.h"
#include "gate/gate.h"
#include "select/input.h"
#include "select/scopes.h"
#include "select/select.h"
#include "util/child.h"
#include "util/output.h"
#include "util/schedule.h"
#include "util/units.h"
#include "view/summary.h"

enum { OPTION_FAIL_IF = LONG_ONLY, OPTION_FORCE };

static const struct command_option options[] = {
	{ 'j', "json", NULL, "Report as JSON, with every value and bucket" },
	{ 'q', "queues", NULL, "Show each queue too" },
	SCOPE_OPTIONS,
	{ OPTION_FAIL_IF, "fail-if", "CONDITION", "Exit with 3 if it holds; may be given again" },
	{ 'o', "output", "FILE", "Report into FILE instead of on standard error" },
	FORCE_OPTION(OPTION_FORCE),
	{}
};

struct run {
	struct summary summary;
	struct child child;
	char **command;
	struct gate gate;
	bool json, gate_failed;
	struct output output;
};

/* What went with a device or with the module cannot be read any more. */
static void warn_of_losses(const struct iotally_snapshot *before,
			   const struct iotally_snapshot *after,
			   const struct iotally_device **selected)
{
	const struct iotally_device *device, *now;

	if (strcmp(iotally_snapshot_load(before), iotally_snapshot_load(after))) {
		say("the module was reloaded: the report lacks the I/O before that");
		return;
	}
	while ((device = *selected++)) {
		now = iotally_snapshot_find(after, iotally_device_name(device));
		if (!now || iotally_device_id(now) != iotally_device_id(device))
			say("%s was removed: the report lacks its I/O before that",
			    iotally_device_name(device));
	}
}

static void print_report(const struct run *run, FILE *out)
{
	struct json_object *document, *words;

	if (!run->json) {
		summary_print(&run->summary, out);
		return;
	}
	document = summary_json(&run->summary);
	words = json_set(document, "command", json_list());
	for (char **word = run->command; *word; word++)
		json_append(words, json_text(*word));
	json_set(document, "status", json_count(run->child.status));
	json_print(document, out);
}

static bool measure(struct run *run, const struct iotally_snapshot *before)
{
	/* Now, while the operands still lead to them. */
	const struct iotally_device **selected = sorted_devices(before, run->summary.selection);
	struct iotally_snapshot *after, *window;
	bool done = false;

	if (!child_start(&run->child, run->command)) {
		free(selected);
		return false;
	}
	child_wait(&run->child, FOREVER);

	after = iotally_snapshot_take_with(iotally_selection_children(run->summary.selection));
	window = after ? iotally_window_between(before, after) : NULL;
	if (window) {
		warn_of_losses(before, after, selected);
		run->summary.window = window;
		print_report(run, output_begin(&run->output));
		done = output_close(&run->output);
		run->gate_failed = !gate_passes(&run->gate, &(struct comparison){
			.windows[AFTER] = window, .selection = run->summary.selection,
		}, !run->summary.active_only);
	} else {
		say("no report: %s", iotally_error());
	}
	free(selected);
	iotally_snapshot_free(after);
	iotally_snapshot_free(window);
	return done;
}

static int run_main(int argc, char **argv)
{
	struct run run = { .command = split_command(&argc, argv) };
	struct iotally_selection *selection = must(iotally_selection_new());
	struct iotally_snapshot *before;
	const char *path = NULL;
	bool done, force = false;
	int key;

	/* In "run ls -l", the mistake is not an unknown option. */
	if (!run.command && argc > 1 && *argv[1] != '-')
		argc = 1;
	while ((key = next_option(argc, argv)) != -1) {
		force |= key == OPTION_FORCE;
		run.json |= key == 'j';
		run.summary.queues |= key == 'q';
		scope_option(selection, key);
		if (key == 'o')
			path = optarg;
		if (key == OPTION_FAIL_IF)
			gate_add(&run.gate, optarg);
	}
	if (!run.command)
		die_usage("put '--' and a command at the end");
	add_devices(selection, argv + optind, argc - optind, true);
	run.summary.selection = selection;
	run.summary.active_only = optind == argc;

	/* Trying the file is I/O too, so it goes between the checks and the window. */
	if (path || run.gate.count) {
		before = latest_snapshot(NULL, selection);
		gate_prepare(&run.gate, &(struct comparison){ .windows[AFTER] = before, .selection = selection });
		iotally_snapshot_free(before);
	}
	output_open(&run.output, path, force);
	before = latest_snapshot(NULL, selection);
	say_missing_scopes(before, iotally_selection_children(selection));

	done = measure(&run, before);
	iotally_snapshot_free(before);
	iotally_selection_free(selection);
	gate_clear(&run.gate);
	return child_exit_status(&run.child, !done) ?: run.gate_failed ? EXIT_GATE : EXIT_SUCCESS;
}

const struct command run_command = {
	.name = "run",
	.operands = "[DEVICE...] -- COMMAND [ARGUMENT...]",
	.summary = "Run a command, and report the I/O done while it ran",
	.options = options,
	.examples =
	"  iotally run -- make -j8                           Every active device\n"
	"  iotally run --json -o io.json sda -- fio job.fio  For a script\n"
	"  iotally run --fail-if 'write_errors>0' -- ./test  As a gate\n",
	.run = run_main,
};
