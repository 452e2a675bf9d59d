/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A set of addresses, of fixed size and without locks. A key can only be in
 * one window of slots, which bounds every operation. Operations on the same
 * key must not overlap.
 */
#ifndef IOTALLY_KEYSET_H
#define IOTALLY_KEYSET_H

#include <linux/compiler.h>
#include <asm/barrier.h>

/* Two cache lines. With a tenth of all slots in use, one key in 10^11 finds no room. */
#define IOTALLY_KEYSET_WINDOW 16

struct iotally_keyset {
	const void **keys;
	unsigned int size;
};

int iotally_keyset_init(struct iotally_keyset *set, unsigned int size);
void iotally_keyset_free(struct iotally_keyset *set);

/* These return the key's slot, or -1. */
int iotally_keyset_find(const struct iotally_keyset *set, const void *key);
int iotally_keyset_add(struct iotally_keyset *set, const void *key);

static inline void iotally_keyset_remove(struct iotally_keyset *set, unsigned int slot)
{
	/* What the caller keeps beside the slot is its next owner's from here. */
	smp_store_release(&set->keys[slot], NULL);
}

#endif /* IOTALLY_KEYSET_H */
