// SPDX-License-Identifier: GPL-2.0
/* Which fields each kind of disk lacks. docs/counters.md has the list. */

#include "block/absent.h"

static void hide(struct iotally_disk *disk, unsigned int first, unsigned int last)
{
	for (; first <= last; first++)
		iotally_set_absent_nth(&disk->stats, device, read_ios, first);
}

void iotally_disk_hide_unsupported(struct iotally_disk *disk)
{
	if (disk->type == IOTALLY_DISK_BIO) {
		hide(disk, BLOCK_WORD(read_wait_ns), BLOCK_WORD(flush_wait_ns));
		hide(disk, BLOCK_WORD(wait_untimed), BLOCK_WORD(wait_untimed));
		hide(disk, BLOCK_WORD(merges), BLOCK_WORD(requeues));
		/* Without a cache it may pass bios on unannounced, which would look like a hang. */
		if (str_has_prefix(disk->gendisk->disk_name, "bcache"))
			iotally_disk_hide_completions(disk);
	} else {
		hide(disk, BLOCK_WORD(bios_untracked), BLOCK_WORD(bios_untracked));
	}
	if (!disk->controller)
		hide(disk, BLOCK_WORD(interrupts), BLOCK_WORD(interrupts));
}

/* What is wrong as soon as any completion is missed. */
static void hide_sums_over_ops(struct iotally_disk *disk)
{
	hide(disk, BLOCK_WORD(service_untimed), BLOCK_WORD(service_untimed));
	hide(disk, BLOCK_WORD(completed_hardirq), BLOCK_WORD(completed_remote));
	hide(disk, BLOCK_WORD(in_flight), BLOCK_WORD(errors_other));
}

/* From now on its bios count when they are submitted. */
void iotally_disk_hide_completions(struct iotally_disk *disk)
{
	hide(disk, BLOCK_WORD(read_errors), BLOCK_WORD(flush_service_ns));
	hide_sums_over_ops(disk);
	WRITE_ONCE(disk->no_completions, true);
}

/* Some of its reads, or of its writes, are not seen at all. */
void iotally_disk_hide_op(struct iotally_disk *disk, enum iotally_op op)
{
	static const u8 runs[] = {
		BLOCK_WORD(read_errors), BLOCK_WORD(read_service_ns), BLOCK_WORD(read_size_bytes),
		BLOCK_WORD(read_bytes), BLOCK_WORD(read_ios),
	};
	unsigned int i;

	hide_sums_over_ops(disk);
	for (i = 0; i < ARRAY_SIZE(runs); i++)
		hide(disk, runs[i] + op, runs[i] + op);
}
