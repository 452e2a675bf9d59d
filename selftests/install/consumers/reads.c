// SPDX-License-Identifier: GPL-2.0
/* A program that knows only the installed library. It prints a disk's reads. */
#include <inttypes.h>
#include <iotally.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	struct iotally_snapshot *snapshot = iotally_snapshot_take();
	const struct iotally_device *disk;
	uint64_t reads;

	if (!snapshot) {
		fprintf(stderr, "%s\n", iotally_error());
		return 1;
	}
	disk = iotally_snapshot_find(snapshot, argv[argc - 1]);
	if (!disk || !iotally_device_value(disk, iotally_device_field(disk, "read_ios"), &reads))
		return 1;
	printf("%" PRIu64 "\n", reads);
	iotally_snapshot_free(snapshot);
	return 0;
}
