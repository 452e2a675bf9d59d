// SPDX-License-Identifier: GPL-2.0
/* What top says in words. */
#include <stdlib.h>
#include <string.h>

#include "top/frame.h"
#include "util/message.h"

static void add_alerts(struct lines *alerts, const struct source *source,
		       const struct iotally_device *device)
{
	struct trouble troubles[MAX_TROUBLES] = {};

	source->top->find_troubles(device, troubles);
	for (size_t i = 0; i < MAX_TROUBLES; i++)
		if (troubles[i].sentence)
			lines_add(alerts, STYLE_ALERT, troubles[i].sentence);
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
	const struct source_top *top = frame->source->top;
	const char *caveat = NULL;

	for (size_t i = 0; i < frame->nr_devices; i++) {
		add_alerts(&frame->alerts, frame->source, frame->devices[i]);
		if (!caveat && top->caveat)
			caveat = top->caveat(frame->window, frame->devices[i]);
	}
	add_row_hints(frame);
	if (caveat && frame->rows.count && frame->nr_devices > 1 && !choices->device)
		lines_add(&frame->hints, STYLE_PLAIN, format_text("%s", caveat));
}
