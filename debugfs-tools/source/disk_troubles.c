// SPDX-License-Identifier: GPL-2.0
/* What is wrong with a disk, in words. */
#include <math.h>
#include <stdlib.h>

#include "source/disk.h"
#include "source/disk_columns.h"
#include "util/message.h"
#include "util/output.h"

enum { STALLED, FROZEN, FAILING };

static double figure(const struct iotally_device *disk, const char *name)
{
	return column_value(find_column(disk_columns, name), disk, WHOLE_DEVICE);
}

/* Allocated: such as " (timeout 2, medium 1)". */
static char *list_statuses(const struct iotally_device *disk)
{
	const struct iotally_field *field;
	struct buffer list;
	bool any = false;

	buffer_open(&list);
	for_each_field(field, disk, WHOLE_DEVICE) {
		double count = real_value(disk, WHOLE_DEVICE, field);

		if (!is_in_family(field, DISK_ERRORS_BY_STATUS) || !(count > 0))
			continue;
		fprintf(list.file, "%s%s %.0f", any ? ", " : " (", iotally_field_label_value(field), count);
		any = true;
	}
	fputs(any ? ")" : "", list.file);
	return buffer_close(&list);
}

void disk_find_troubles(const struct iotally_device *disk, struct trouble troubles[MAX_TROUBLES])
{
	double oldest_ns = oldest_io_ns(disk), frozen_ns = figure(disk, "frozen");
	double in_flight = figure(disk, "inflight"), errors = figure(disk, "errs");
	char *label = device_label(disk, WHOLE_DEVICE), *statuses = list_statuses(disk);

	if (oldest_ns >= STALL_NS)
		troubles[STALLED] = (struct trouble){ oldest_ns,
			format_text("%s is stalled: an I/O has waited %s; %.0f pending, %.0f with the driver",
				    label, human(oldest_ns, IOTALLY_UNIT_NS).text,
				    fmax(fmax(figure(disk, "pending"), in_flight), 1), fmax(in_flight, 0)) };
	if (frozen_ns > 0)
		troubles[FROZEN] = (struct trouble){ frozen_ns,
			format_text("%s has been frozen for %s: the I/O that waits for it is in no column",
				    label, human(frozen_ns, IOTALLY_UNIT_NS).text) };
	if (errors > 0)
		troubles[FAILING] = (struct trouble){ errors,
			format_text("%s failed %.0f I/O%s%s", label, errors, errors == 1 ? "" : "s", statuses) };
	free(statuses);
	free(label);
}
