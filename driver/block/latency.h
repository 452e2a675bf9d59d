/* SPDX-License-Identifier: GPL-2.0 */
/* When a bio was accepted, and whose it is. */
#ifndef IOTALLY_LATENCY_H
#define IOTALLY_LATENCY_H

#include "block/cgroup.h"
#include "block/notes.h"
#include "lib/clock.h"

/**
 * struct iotally_origins - what the bios of a request tell of it
 * @accepted: when the oldest was accepted
 * @pair: its cgroup on its disk, or NULL
 * @head_pair: the same on its multipath head
 * @head_partno: its partition of that head
 */
struct iotally_origins {
	struct iotally_accepted accepted;
	struct iotally_pair *pair;
	struct iotally_pair *head_pair;
	u8 head_partno;
};

static inline s64 iotally_latency(u64 accepted, u64 now)
{
	return accepted && accepted != U64_MAX ? iotally_interval(accepted, now) : IOTALLY_UNTIMED;
}

void iotally_latency_init(void);
void iotally_find_origins(struct iotally_disk *disk, struct request *rq, bool last_look, u64 now,
			  struct iotally_io *io, struct iotally_origins *origins);
u64 iotally_close_note(struct iotally_disk *disk, struct bio *bio, sector_t end, u64 entered,
		       u64 released, struct iotally_io *io);
void iotally_bio_was_split(void *unused, struct bio *front, unsigned int sector);

#endif /* IOTALLY_LATENCY_H */
