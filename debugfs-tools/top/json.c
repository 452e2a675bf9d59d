// SPDX-License-Identifier: GPL-2.0
/* A frame as a line of JSON. */
#include "top/frame.h"
#include "util/json.h"
#include "view/summary.h"

static struct json_object *device_json(const struct iotally_device *device)
{
	struct json_object *map = json_device(device), *columns = json_set(map, "columns", json_map());
	const struct column *added = source_of(device)->top->added;

	for (const struct column *column = source_of(device)->top->columns; column->name; column++)
		json_set(columns, column->name, json_real(device_figure(device, column)));
	if (added)
		json_set(columns, added->name, json_real(device_figure(device, added)));
	return map;
}

static struct json_object *row_json(const struct row *row, const struct column *table)
{
	struct json_object *map = json_map(), *columns;

	json_set(map, "path", json_text(row->path));
	json_set(map, "name", json_text(row->name.text));
	json_set(map, "unit", json_text(row->name.unit));
	json_set(map, "container_id", json_text(row->name.container_id));
	json_set(map, "pod_uid", json_text(row->name.pod_uid));
	json_set(map, "device", json_text(row->device ? iotally_device_name(row->device) : NULL));
	json_set(map, "folded", json_flag(row->is_folded));
	json_set(map, "removed", json_flag(row->is_removed));
	columns = json_set(map, "columns", json_map());
	for (size_t i = 0; table[i].name; i++)
		json_set(columns, table[i].name, json_real(row->values[i]));
	return map;
}

static struct json_object *notes_json(const struct lines *notes)
{
	struct json_object *list = json_list();

	for (size_t i = 0; i < notes->count; i++)
		json_append(list, json_text(notes->items[i].text));
	return list;
}

void frame_print_json(const struct frame *frame)
{
	struct json_object *document = summary_json_root(iotally_snapshot_realtime_ns(frame->window),
							 iotally_snapshot_elapsed_ns(frame->window));
	struct json_object *cgroups = json_set(document, "cgroups", json_list());

	for (size_t i = 0; i < frame->nr_devices; i++)
		json_append(json_list_at(document, frame->source->list), device_json(frame->devices[i]));
	for (size_t i = 0; i < frame->rows.count; i++)
		json_append(cgroups, row_json(&frame->rows.items[i], frame->source->top->row_columns));
	json_set(document, "pressure_percent", json_real(frame->pressure));
	json_set(document, "alerts", notes_json(&frame->alerts));
	json_set(document, "hints", notes_json(&frame->hints));
	json_print(document, stdout);
}
