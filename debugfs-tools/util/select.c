// SPDX-License-Identifier: GPL-2.0
/* The devices that the user named. */
#include "util/message.h"
#include "util/select.h"

struct iotally_selection *select_devices(char **operands, int count, bool live)
{
	struct iotally_selection *selection = must(iotally_selection_new());

	for (int i = 0; i < count; i++) {
		const char *disk;

		check(iotally_selection_add(selection, operands[i]));
		disk = iotally_selection_disk(selection, i);
		if (disk && live)
			say("%s is a partition: using its whole disk, %s", operands[i], disk);
	}
	return selection;
}

const struct iotally_device *next_selected(const struct iotally_snapshot *snapshot,
					   const struct iotally_selection *selection, size_t *index)
{
	const struct iotally_device *device;

	while ((device = iotally_snapshot_device(snapshot, (*index)++)))
		if (iotally_selection_matches(selection, device))
			break;
	return device;
}
