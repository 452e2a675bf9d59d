// SPDX-License-Identifier: GPL-2.0
/* iotally list */
#include <getopt.h>
#include <stdlib.h>

#include "cmd/command.h"
#include "util/identity.h"
#include "util/input.h"
#include "util/json.h"
#include "util/message.h"
#include "util/select.h"
#include "util/table.h"
#include "util/units.h"

/* Deeper than any real stack. It ends a cycle, if devices changed while sysfs was read. */
#define MAX_DEPTH	32

static const struct command_option options[] = {
	{ 'j', "json", NULL, "Print JSON, with each device once" },
	{ 'f', "file", "FILE", "Read a saved snapshot; - is standard input" },
	{}
};

/* One device stacked on another. */
struct link {
	const struct iotally_device *lower, *upper;
};

struct tree {
	struct libscols_table *table;
	const struct identity_cache *identities;
	/* In the order of the upper devices. */
	struct link *links;
	size_t nr_links;
};

static int compare_links(const void *left, const void *right)
{
	const struct link *a = left, *b = right;

	return compare_devices(a->upper, b->upper);
}

static void find_links(struct tree *tree, const struct iotally_snapshot *snapshot)
{
	const struct iotally_device *upper, *lower;

	for_each_selected(upper, snapshot, NULL) {
		for (size_t i = 0; (lower = iotally_device_lower(upper, i)); i++) {
			tree->links = allocated(reallocarray(tree->links, tree->nr_links + 1,
							     sizeof(*tree->links)));
			tree->links[tree->nr_links++] = (struct link){ lower, upper };
		}
	}
	if (tree->links)
		qsort(tree->links, tree->nr_links, sizeof(*tree->links), compare_links);
}

static void add_branch(struct tree *tree, struct libscols_line *parent,
		       const struct iotally_device *device, int depth)
{
	const char *source = iotally_source_name(iotally_device_source(device));
	const struct identity *identity = identity_find(tree->identities, device);
	struct libscols_line *row;

	row = table_add_row(tree->table, iotally_device_name(device),
			    human_total(iotally_device_id(device), IOTALLY_UNIT_COUNT).text,
			    iotally_device_attr(device, "devno") ?: "",
			    iotally_device_attr(device, "layer") ?: source,
			    human_total(iotally_device_nr_queues(device), IOTALLY_UNIT_COUNT).text,
			    iotally_device_is_enabled(device) ? "enabled" : "disabled",
			    iotally_device_dm_name(device) ?: "",
			    identity ? identity->model ?: "?" : "?",
			    identity ? identity->serial ?: "?" : "?", NULL);
	if (parent)
		scols_line_add_child(parent, row);
	for (size_t i = 0; depth < MAX_DEPTH && i < tree->nr_links; i++)
		if (tree->links[i].lower == device)
			add_branch(tree, row, tree->links[i].upper, depth + 1);
}

/* Whether the device is in the branch of a selected one. */
static bool is_above_selected(const struct iotally_device *device,
			      const struct iotally_selection *selection, int depth)
{
	const struct iotally_device *lower;

	for (size_t i = 0; depth < MAX_DEPTH && (lower = iotally_device_lower(device, i)); i++)
		if (iotally_selection_matches(selection, lower) ||
		    is_above_selected(lower, selection, depth + 1))
			return true;
	return false;
}

/* Through a child process, and only of the disks that are shown: one may be hung. */
static void read_identities(struct identity_cache *cache, const struct iotally_snapshot *snapshot,
			    const struct iotally_selection *selection, bool with_upper)
{
	const struct iotally_device **devices, *device;
	size_t count = 0, nr_silent = 0;

	devices = allocated(calloc(iotally_snapshot_nr_devices(snapshot) + 1, sizeof(*devices)));
	for_each_selected(device, snapshot, NULL)
		if (iotally_selection_matches(selection, device) ||
		    (with_upper && is_above_selected(device, selection, 0)))
			devices[count++] = device;
	identity_cache_update(cache, snapshot, devices, count);

	for (size_t i = 0; i < count; i++)
		if (!cache->entries[i].model && !nr_silent++)
			device = devices[i];
	if (nr_silent)
		say("%s seems hung, so its model and serial number are not known%s",
		    iotally_device_name(device), nr_silent > 1 ? ", like those of other disks" : "");
	free(devices);
}

/* As in lsblk, a device is shown under each of those that it is built on. */
static void print_tree(const struct iotally_snapshot *snapshot,
		       const struct iotally_selection *selection,
		       const struct identity_cache *identities)
{
	static const struct {
		const char *heading;
		int flags;
	} columns[] = {
		{ "NAME", SCOLS_FL_TREE }, { "ID", SCOLS_FL_RIGHT }, { "MAJ:MIN", SCOLS_FL_RIGHT },
		{ "LAYER", 0 }, { "QUEUES", SCOLS_FL_RIGHT }, { "STATE", 0 }, { "DM_NAME", 0 },
		{ "MODEL", 0 }, { "SERIAL", 0 },
	};
	struct tree tree = { .table = table_new(NULL, 0), .identities = identities };
	const struct iotally_device **devices = sorted_devices(snapshot, selection);
	bool follows = false;

	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		table_add_column(tree.table, columns[i].heading, columns[i].flags);
	find_links(&tree, snapshot);
	for (size_t i = 0; devices[i]; i++)
		if (!is_above_selected(devices[i], selection, 0))
			add_branch(&tree, NULL, devices[i], 0);
	table_print(tree.table, stdout, &follows);
	free(tree.links);
	free(devices);
}

static struct json_object *json_unless_empty(const char *text)
{
	return text && *text ? json_text(text) : NULL;
}

static void print_json(const struct iotally_snapshot *snapshot,
		       const struct iotally_selection *selection,
		       const struct identity_cache *identities)
{
	struct json_object *document = json_document();
	struct json_object *list = json_set(document, "devices", json_list());
	const struct iotally_device *device, *lower;

	for_each_selected(device, snapshot, selection) {
		struct json_object *map = json_append(list, json_device(device)), *names;
		const struct identity *identity = identity_find(identities, device);

		json_set(map, "model", json_unless_empty(identity->model));
		json_set(map, "serial", json_unless_empty(identity->serial));
		json_set(map, "perf", json_text(iotally_device_attr(device, "perf")));
		json_set(map, "nr_queues", json_count(iotally_device_nr_queues(device)));
		names = json_set(map, "lower", json_list());
		for (size_t i = 0; (lower = iotally_device_lower(device, i)); i++)
			json_append(names, json_text(iotally_device_name(lower)));
	}
	json_print(document, stdout);
}

static int list(int argc, char **argv)
{
	struct identity_cache identities = {};
	struct iotally_selection *selection;
	struct iotally_snapshot *snapshot;
	const char *file = NULL;
	bool json = false;
	int key;

	while ((key = next_option(argc, argv)) != -1) {
		json |= key == 'j';
		if (key == 'f')
			file = optarg;
	}
	if (!file && is_file_operand(argv[optind]))
		file = argv[optind++];
	selection = select_devices(argv + optind, argc - optind, !file);
	snapshot = latest_snapshot(file, selection);
	read_identities(&identities, snapshot, selection, !json);
	if (json)
		print_json(snapshot, selection, &identities);
	else
		print_tree(snapshot, selection, &identities);
	identity_cache_free(&identities);
	iotally_snapshot_free(snapshot);
	iotally_selection_free(selection);
	return EXIT_SUCCESS;
}

const struct command list_command = {
	.name = "list",
	.operands = "[DEVICE...]",
	.summary = "Show the devices, and how they are stacked",
	.options = options,
	.examples =
	"  iotally list        Every device, under those that it is built on\n"
	"  iotally list sda    One disk, and what is built on it\n",
	.run = list,
};
