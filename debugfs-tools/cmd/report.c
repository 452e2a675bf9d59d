// SPDX-License-Identifier: GPL-2.0
/* iotally report */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cmd/command.h"
#include "util/input.h"
#include "util/output.h"
#include "util/select.h"
#include "view/compare.h"
#include "view/summary.h"
#include "view/timeline.h"

enum { OPTION_SVG = LONG_ONLY };

static const struct command_option options[] = {
	{ 'd', "device", "DEVICE", "Only this device; may be given again" },
	{ 'j', "json", NULL, "Print JSON" },
	{ 'q', "queues", NULL, "Show each queue too" },
	{ OPTION_SVG, "svg", NULL, "Draw latency and throughput over time" },
	{ 'o', "output", "FILE", "Write to FILE instead of standard output" },
	{}
};

struct report {
	struct iotally_selection *selection;
	char **devices;
	int nr_devices;
	char **files;
	int nr_files;
	const char *output;
	bool json, queues, svg;
	/* What was read. */
	struct comparison totals;
	struct timeline timeline;
};

static bool is_same_file(const char *a, const char *b)
{
	struct stat first, second;

	return !stat(a, &first) && !stat(b, &second) && S_ISREG(first.st_mode) &&
	       first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static void check_usage(const struct report *report)
{
	if (report->nr_files < 1)
		die_usage("name a recording or a saved snapshot");
	if (report->nr_files > NR_SIDES)
		die_usage("give one file, or two to compare; devices go after -d");
	if (report->svg && report->nr_files > 1)
		die_usage("--svg draws one file; name the picture with -o");
	if (report->svg && report->json)
		die_usage("give either --svg or --json");
	if (report->queues && (report->svg || report->nr_files > 1))
		die_usage("--queues is for the summary of one file");
	for (int i = 0; i < report->nr_files; i++)
		if (is_same_file(strcmp(report->files[i], "-") ? report->files[i] : "/dev/stdin",
				 report->output))
			die_usage("the output would replace the input, %s", report->output);
}

/* In a comparison, a device need only be in one of the files. */
static void check_devices(const struct report *report)
{
	for (int i = 0; i < report->nr_devices; i++) {
		struct iotally_selection *one = select_devices(&report->devices[i], 1, false);

		if (iotally_selection_check(one, report->totals.windows[0]))
			check(iotally_selection_check(one, report->totals.windows[report->nr_files - 1]));
		iotally_selection_free(one);
	}
}

static void read_files(struct report *report)
{
	report->totals.selection = report->selection;
	report->timeline.selection = report->selection;
	for (int i = 0; i < report->nr_files; i++) {
		report->totals.names[i] = report->files[i];
		report->totals.windows[i] = replay(report->files[i], NULL,
						   report->svg ? timeline_add : NULL,
						   &report->timeline);
	}
	check_devices(report);
	if (report->timeline.left_some_out)
		say("drawing only the first %d active devices: choose others with -d", MAX_PANELS);
}

static void print_report(const struct report *report, FILE *out)
{
	const struct summary summary = {
		.window = report->totals.windows[0],
		.selection = report->selection,
		.queues = report->queues,
		.active_only = !report->nr_devices,
	};

	if (report->svg)
		timeline_draw(&report->timeline,
			      strcmp(report->files[0], "-") ? basename(report->files[0]) : "iotally",
			      out);
	else if (report->nr_files == NR_SIDES)
		compare_print(&report->totals, report->json, out);
	else if (report->json)
		json_print(summary_json(&summary), out);
	else
		summary_print(&summary, out);
}

static int report_main(int argc, char **argv)
{
	struct report report = {
		.devices = allocated(calloc(argc, sizeof(char *))),
		.output = "-",
	};
	FILE *out;
	int key;

	while ((key = next_option(argc, argv)) != -1) {
		report.json |= key == 'j';
		report.queues |= key == 'q';
		report.svg |= key == OPTION_SVG;
		if (key == 'o')
			report.output = optarg;
		if (key == 'd')
			report.devices[report.nr_devices++] = optarg;
	}
	report.files = argv + optind;
	report.nr_files = argc - optind;
	check_usage(&report);
	report.selection = select_devices(report.devices, report.nr_devices, false);

	read_files(&report);
	out = output_open(report.output, true);
	output_begin(out);
	print_report(&report, out);

	for (int i = 0; i < report.nr_files; i++)
		iotally_snapshot_free(report.totals.windows[i]);
	timeline_clear(&report.timeline);
	iotally_selection_free(report.selection);
	free(report.devices);
	return output_close(out, report.output) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command report_command = {
	.name = "report",
	.operands = "FILE [FILE]",
	.summary = "Sum up a recording, compare two, or draw one",
	.options = options,
	.examples =
	"  iotally report a.rec                     The summary\n"
	"  iotally report before.rec after.rec      The change in each figure\n"
	"  iotally report --svg -o a.svg a.rec      A heat map of latency\n"
	"  cat 1.snap 2.snap | iotally report -     Between two saved snapshots\n",
	.run = report_main,
};
