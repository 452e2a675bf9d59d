// SPDX-License-Identifier: GPL-2.0
/* What top says in words. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "gate/measure.h"
#include "top/frame.h"
#include "util/message.h"
#include "util/output.h"

/* Allocated: such as " (timeout 2, medium 1)". */
static char *list_statuses(const struct iotally_device *disk)
{
	const struct iotally_field *field;
	struct buffer list;
	bool any = false;

	buffer_open(&list);
	for_each_field(field, disk, WHOLE_DEVICE) {
		double count = real_value(disk, WHOLE_DEVICE, field);

		if (!is_in_family(field, "errors_by_status") || !(count > 0))
			continue;
		fprintf(list.file, "%s%s %.0f", any ? ", " : " (", iotally_field_label_value(field), count);
		any = true;
	}
	fputs(any ? ")" : "", list.file);
	return buffer_close(&list);
}

static void add_alerts(struct lines *alerts, const struct iotally_device *disk)
{
	double oldest_ns = oldest_io_ns(disk), frozen_ns = disk_figure(disk, "frozen");
	double in_flight = disk_figure(disk, "inflight"), errors = disk_figure(disk, "errs");
	char *label = device_label(disk, WHOLE_DEVICE), *statuses = list_statuses(disk);

	if (oldest_ns >= STALL_NS)
		lines_add(alerts, STYLE_ALERT,
			  format_text("%s is stalled: an I/O has waited %s; %.0f pending, %.0f with the driver",
				      label, human(oldest_ns, IOTALLY_UNIT_NS).text,
				      fmax(fmax(disk_figure(disk, "pending"), in_flight), 1),
				      fmax(in_flight, 0)));
	if (frozen_ns > 0)
		lines_add(alerts, STYLE_ALERT,
			  format_text("%s has been frozen for %s: the I/O that waits for it is in no column",
				      label, human(frozen_ns, IOTALLY_UNIT_NS).text));
	if (errors > 0)
		lines_add(alerts, STYLE_ALERT, format_text("%s failed %.0f I/O%s%s", label, errors,
							   errors == 1 ? "" : "s", statuses));
	free(statuses);
	free(label);
}

/* Allocated: what to do about cgroups that are charged to @row, or NULL if none is. */
static char *explain_hidden(const struct row *row)
{
	const char *unit = row->name.unit;
	bool is_root = !strcmp(row->path, "/"), is_slice = unit && !strcmp(strrchr(unit, '.'), ".slice");
	unsigned long count;
	char *remedy, *text;

	/* What is inside a container, a pod or a service has its name already. */
	if (*row->path != '/' || row->name.container_id || row->name.pod_uid || (unit && !is_slice))
		return NULL;
	count = count_hidden_cgroups(row->path);
	if (!count)
		return NULL;
	if (is_slice || (is_root && cgroup_exists("/system.slice")))
		remedy = format_text("run 'systemctl set-property UNIT IOAccounting=yes' for one of its units");
	else
		remedy = format_text("write +io to /sys/fs/cgroup%s/cgroup.subtree_control",
				     is_root ? "" : row->path);
	text = format_text("%s includes %lu cgroup%s without the io controller: to tell them apart, %s",
			   row->name.text, count, count == 1 ? "" : "s", remedy);
	free(remedy);
	return text;
}

static void add_row_hints(struct frame *frame)
{
	char *hidden = NULL;

	for (size_t i = 0; i < frame->rows.count; i++) {
		const struct row *row = &frame->rows.items[i];

		/* One remedy is enough: that of the first row that needs it. */
		if (!hidden && iotally_snapshot_is_live(frame->window))
			hidden = explain_hidden(row);
		if (row->is_overflow)
			lines_add(&frame->hints, STYLE_PLAIN,
				  format_text("(other) is the cgroups that found no room in the module: reload it with a larger cgroup_memory_mb"));
	}
	if (hidden)
		lines_add(&frame->hints, STYLE_PLAIN, hidden);
}

void frame_add_notes(struct frame *frame, const struct choices *choices)
{
	bool is_guess = false;

	for (size_t i = 0; i < frame->nr_disks; i++) {
		add_alerts(&frame->alerts, frame->disks[i]);
		is_guess |= has_unknown_members(frame->window, frame->disks[i]);
	}
	add_row_hints(frame);
	if (is_guess && frame->rows.count && frame->nr_disks > 1 && !choices->disk)
		lines_add(&frame->hints, STYLE_PLAIN,
			  format_text("The file does not say which disks are below its volumes: name one device for exact rows"));
}
