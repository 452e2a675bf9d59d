// SPDX-License-Identifier: GPL-2.0
/*
 * The latest entries, of whichever disk, are in a ring. One that leaves the ring moves
 * to a reserve if it is among its disk's last few. A disk that floods the ring has
 * newer entries than any that leave it, so it takes no room in the reserve. Disks have
 * no state here: both questions are answered by a search of the compact array of keys.
 *
 * A probe cannot ask for a cgroup's path, whose lock sleeps on PREEMPT_RT. So an entry
 * holds the cgroup's directory, which keeps its path after the cgroup has gone. Nor can
 * a probe free a directory, so it leaves a last reference to iotally_slow_tidy().
 */

#include <linux/hash.h>
#include <linux/moduleparam.h>

#include "block/slow.h"
#include "compat/cgroup.h"
#include "core/device.h"

#define NR_RECENT	1024
/* As large as the ring, so that a flood can move every other disk's last entries here. */
#define NR_RESERVED	NR_RECENT
#define NR_ENTRIES	(NR_RECENT + NR_RESERVED)
#define KEPT_PER_DISK	16
#define TRANSFER_BITS	6

#define DEFAULT_SLOW_MS	100

s64 iotally_slow_ns __read_mostly = DEFAULT_SLOW_MS * NSEC_PER_MSEC;
static unsigned int slow_ms = DEFAULT_SLOW_MS;

static int set_slow_ms(const char *value, const struct kernel_param *param)
{
	int err = param_set_uint(value, param);

	WRITE_ONCE(iotally_slow_ns, (s64)slow_ms * NSEC_PER_MSEC);
	return err;
}
module_param_call(slow_ms, set_slow_ms, param_get_uint, &slow_ms, 0644);
MODULE_PARM_DESC(slow_ms, "Log I/Os that fail, or take longer than this (default: 100)");

/* Guards all that follows. */
static DEFINE_RAW_SPINLOCK(lock);

/* The ring, by sequence number, and then the reserve, in no order. Unused ones are zero. */
static struct iotally_slow_io entries[NR_ENTRIES];
static struct entry_key {
	u64 seq;
	unsigned long id;
} keys[NR_ENTRIES];
static u64 last_seq, nr_overwritten;

/* Last references. No more are taken while half of this is used, so the entries' always fit. */
static struct kernfs_node *to_put[2 * NR_ENTRIES];
static unsigned int nr_to_put;

/* A write in a flush sequence has lost its size and times when it ends. Slow ones wait here. */
static struct transfer {
	unsigned long id;
	sector_t sector;
	s64 wait;
	s64 service;
	unsigned int bytes;
} transfers[1 << TRANSFER_BITS];

static struct transfer *transfer_of(unsigned long id, sector_t sector)
{
	return &transfers[hash_64(sector + id, TRANSFER_BITS)];
}

/* Such a write's end is logged even where no latency says that it was slow. */
bool iotally_slow_awaits_end(struct iotally_disk *disk, const struct iotally_io *io)
{
	const struct transfer *transfer = transfer_of(disk->dev->id, io->sector);

	if ((io->parts & (IOTALLY_END | IOTALLY_SIZE | IOTALLY_EMPTY)) != IOTALLY_END)
		return false;
	/* Only a hint: recall_transfer() looks again under the lock. */
	return data_race(transfer->id == disk->dev->id && transfer->sector == io->sector);
}

static void release_cgroup(struct iotally_slow_io *entry)
{
	if (entry->cgroup && !iotally_cgroup_put_unless_last(entry->cgroup))
		to_put[nr_to_put++] = entry->cgroup;
	entry->cgroup = NULL;
}

static void hold_cgroup(struct iotally_slow_io *entry, struct kernfs_node *cgroup)
{
	entry->cgroup_id = iotally_cgroup_id(cgroup);
	entry->has_cgroup = IS_ENABLED(CONFIG_BLK_CGROUP) && (!cgroup || nr_to_put < NR_ENTRIES);
	if (!entry->has_cgroup)
		return;
	kernfs_get(cgroup);
	entry->cgroup = cgroup;
}

static void overwrite(unsigned int slot)
{
	nr_overwritten += keys[slot].seq != 0;
	release_cgroup(&entries[slot]);
}

static bool is_among_last_few(unsigned long id)
{
	unsigned int slot, count = 0;

	for (slot = 0; slot < NR_RECENT; slot++)
		if (keys[slot].id == id && ++count > KEPT_PER_DISK)
			return false;
	return true;
}

/* The disk's own oldest if it has its share of the reserve; else a free one, or the oldest. */
static unsigned int reserved_slot(unsigned long id)
{
	unsigned int slot, oldest = NR_RECENT, own_oldest = 0, count = 0;

	for (slot = NR_RECENT; slot < NR_ENTRIES; slot++) {
		if (keys[slot].seq < keys[oldest].seq)
			oldest = slot;
		if (keys[slot].id == id && (!count++ || keys[slot].seq < keys[own_oldest].seq))
			own_oldest = slot;
	}
	return count < KEPT_PER_DISK ? oldest : own_oldest;
}

static void leave_ring(unsigned int slot)
{
	unsigned int reserved;

	if (!keys[slot].seq || !is_among_last_few(keys[slot].id)) {
		overwrite(slot);
		return;
	}
	reserved = reserved_slot(keys[slot].id);
	overwrite(reserved);
	entries[reserved] = entries[slot];
	keys[reserved] = keys[slot];
}

static void recall_transfer(struct iotally_slow_io *entry)
{
	struct transfer *transfer = transfer_of(entry->id, entry->sector);

	entry->has_size = transfer->id == entry->id && transfer->sector == entry->sector;
	if (!entry->has_size)
		return;
	entry->bytes = transfer->bytes;
	entry->wait = transfer->wait;
	entry->service = transfer->service;
	transfer->id = 0;
}

static void add_entry(const struct iotally_device *dev, const struct iotally_io *io)
{
	bool has_sector = io->op != IOTALLY_FLUSH && !(io->parts & IOTALLY_EMPTY);
	unsigned int slot = ++last_seq & (NR_RECENT - 1);
	struct iotally_slow_io *entry = &entries[slot];

	leave_ring(slot);
	keys[slot] = (struct entry_key){ last_seq, dev->id };
	*entry = (struct iotally_slow_io){
		.seq = last_seq,
		.time_ns = ktime_get_ns(),
		.realtime_ns = ktime_get_real_ns(),
		.id = dev->id,
		.sector = has_sector ? io->sector : IOTALLY_NO_SECTOR,
		.latency = io->latency,
		.wait = io->wait,
		.service = io->service,
		.bytes = io->bytes,
		.queue = io->queue,
		.op = io->op,
		.status = io->status,
		.has_size = true,
	};
	strscpy(entry->device, dev->name, sizeof(entry->device));
	hold_cgroup(entry, io->cgroup);
	if (has_sector && !(io->parts & IOTALLY_SIZE))
		recall_transfer(entry);
}

/* An I/O is logged as it is counted: once, at its end. A refusal has no end. */
void __iotally_slow_note(struct iotally_disk *disk, const struct iotally_io *io)
{
	unsigned long id = disk->dev->id, flags;

	if (!(io->parts & (IOTALLY_END | IOTALLY_SIZE)))
		return;
	raw_spin_lock_irqsave(&lock, flags);
	if (io->parts & IOTALLY_END)
		add_entry(disk->dev, io);
	else
		*transfer_of(id, io->sector) =
			(struct transfer){ id, io->sector, io->wait, io->service, io->bytes };
	raw_spin_unlock_irqrestore(&lock, flags);
}

u64 iotally_slow_count(u64 *overwritten)
{
	u64 seq;

	raw_spin_lock_irq(&lock);
	seq = last_seq;
	*overwritten = nr_overwritten;
	raw_spin_unlock_irq(&lock);
	return seq;
}

static const struct iotally_slow_io *newest_up_to(u64 seq)
{
	unsigned int slot = seq & (NR_RECENT - 1), newest = 0;

	if (seq && keys[slot].seq == seq)
		return &entries[slot];
	/* It has left the ring, and so have all before it. */
	for (slot = NR_RECENT; slot < NR_ENTRIES; slot++)
		if (keys[slot].seq && keys[slot].seq <= seq &&
		    (!newest || keys[slot].seq > keys[newest].seq))
			newest = slot;
	return newest ? &entries[newest] : NULL;
}

bool iotally_slow_get(u64 seq, struct iotally_slow_io *io)
{
	const struct iotally_slow_io *entry;

	raw_spin_lock_irq(&lock);
	entry = newest_up_to(seq);
	if (entry) {
		*io = *entry;
		kernfs_get(io->cgroup);
	}
	raw_spin_unlock_irq(&lock);
	return entry;
}

void iotally_slow_tidy(void)
{
	struct kernfs_node *cgroup;

	while (READ_ONCE(nr_to_put)) {
		raw_spin_lock_irq(&lock);
		cgroup = nr_to_put ? to_put[--nr_to_put] : NULL;
		raw_spin_unlock_irq(&lock);
		kernfs_put(cgroup);
	}
}

void iotally_slow_exit(void)
{
	unsigned int slot;

	iotally_slow_tidy();
	for (slot = 0; slot < NR_ENTRIES; slot++)
		kernfs_put(entries[slot].cgroup);
}
