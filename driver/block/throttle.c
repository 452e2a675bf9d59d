// SPDX-License-Identifier: GPL-2.0
/*
 * io.max holds a bio before any tracepoint. But __blk_throtl_bio() runs in the
 * submitting task, and only for cgroups that have a limit, so a kprobe there
 * costs the others nothing. The bio's next stamp marks the end of the hold.
 */

#include "block/latency.h"
#include "block/lookup.h"
#include "block/task_pmu.h"
#include "block/throttle.h"
#include "compat/probe.h"
#include "compat/stamp.h"

static bool watched;

static void count_untimed(struct iotally_disk *disk, struct iotally_pair *pair)
{
	struct iotally_child_batch batch;

	iotally_child_begin(&batch, &disk->stats, &pair->keyed.child);
	iotally_child_add(&batch, &disk->stats, cgroup, throttled_untimed, 0, 1);
}

/* Under a limit on I/Os, the rest of a split bio comes here again. Returns false for any other. */
static bool hold_again(struct iotally_disk *disk, struct bio *bio, u64 now)
{
	struct iotally_note note;

	if (!bio_flagged(bio, BIO_TRACE_COMPLETION))
		return false;
	/* A bio that a driver above has redirected to this disk has that flag too. */
	if (!iotally_note_take(disk, bio, bio_end_sector(bio), &note))
		return bio_flagged(bio, BIO_CHAIN);
	iotally_note_release(&note, iotally_bio_stamp(bio, now));
	note.held_since = now;
	iotally_note_put(bio, &note);
	return true;
}

static void begin_hold(struct iotally_disk *disk, struct bio *bio)
{
	struct iotally_pair *pair = iotally_pair_of(disk, iotally_bio_cgroup(bio));
	u64 now = iotally_clock();
	struct iotally_note note;

	if (!pair || READ_ONCE(disk->no_completions))
		return;
	if (!READ_ONCE(pair->limited))
		WRITE_ONCE(pair->limited, true);
	if (hold_again(disk, bio, now))
		return;
	iotally_note_begin(disk, bio, &note);
	note.held_since = now;
	note.limited = true;
	if (!iotally_notes_have_room_for_held() || !iotally_note_put(bio, &note))
		count_untimed(disk, pair);
}

static int on_throttle(struct kprobe *kprobe, struct pt_regs *regs)
{
	struct bio *bio = (struct bio *)iotally_kprobe_arg(regs, 0);
	struct iotally_disk *disk;

	rcu_read_lock_sched();
	iotally_task_bio_may_be_held(bio);
	disk = iotally_disk_lookup(bio->bi_bdev->bd_disk->queue);
	if (disk)
		begin_hold(disk, bio);
	rcu_read_unlock_sched();
	return 0;
}

static struct kprobe kprobe = {
	.symbol_name = "__blk_throtl_bio",
	.pre_handler = on_throttle,
};

bool iotally_throttle_is_watched(void)
{
	return watched;
}

/* Without the kprobe the module still works, and the throttled times are absent. */
void __init iotally_throttle_init(void)
{
	watched = !iotally_kprobe_register(&kprobe);
}

void iotally_throttle_exit(void)
{
	if (watched)
		unregister_kprobe(&kprobe);
}
