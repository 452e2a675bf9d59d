// SPDX-License-Identifier: GPL-2.0
/*
 * The I/O path pays for neither a total nor a shared counter: the reader adds
 * them up.
 *
 * Perf reads a CPU's share in an interrupt, where it cannot take a device's
 * lock. A sequence count makes each move of counts between two places atomic
 * for it.
 */

#include <linux/rculist.h>
#include <linux/seqlock.h>

#include "core/device.h"
#include "lib/alloc.h"

static DEFINE_RAW_SPINLOCK(move_lock);
static seqcount_raw_spinlock_t move_seq = SEQCNT_RAW_SPINLOCK_ZERO(move_seq, &move_lock);

static LIST_HEAD(members);
/* What former members had counted. */
static u64 __percpu *departed;

static void move_begin(void) __acquires(&move_lock)
{
	raw_spin_lock_irq(&move_lock);
	write_seqcount_begin(&move_seq);
}

static void move_end(void) __releases(&move_lock)
{
	write_seqcount_end(&move_seq);
	raw_spin_unlock_irq(&move_lock);
}

static u64 *word_of(struct iotally_device *dev, unsigned int word, int cpu)
{
	return per_cpu_ptr(dev->words[0], cpu) + IOTALLY_FIRST_WORD + word;
}

/* Make a device of the primary source part of the totals, before it counts. */
void iotally_total_join(struct iotally_device *dev)
{
	move_begin();
	list_add_rcu(&dev->total_node, &members);
	move_end();
}

/* The device has stopped counting for good. */
void iotally_total_leave(struct iotally_device *dev)
{
	unsigned int word, nr = dev->source->layout[IOTALLY_SCOPE_DEVICE].nr_columns;
	int cpu;

	if (list_empty(&dev->total_node))
		return;
	move_begin();
	for_each_possible_cpu(cpu)
		for (word = 0; word < nr; word++)
			per_cpu_ptr(departed, cpu)[word] += *word_of(dev, word, cpu);
	list_del_rcu(&dev->total_node);
	move_end();
}

/**
 * iotally_link() - let one of a device's words follow a shared counter
 * @dev: the device. Its lock is held, or it is not published.
 * @word: a word that no macro adds to
 * @counter: must last for an RCU grace period after iotally_unlink()
 *
 * While linked, the word holds the difference between its value and @counter.
 */
void iotally_link(struct iotally_device *dev, unsigned int word, u64 __percpu *counter)
{
	int cpu;

	move_begin();
	for_each_possible_cpu(cpu)
		*word_of(dev, word, cpu) -= READ_ONCE(*per_cpu_ptr(counter, cpu));
	dev->link_word = word;
	WRITE_ONCE(dev->link, counter);
	move_end();
}

void iotally_unlink(struct iotally_device *dev)
{
	int cpu;

	if (!dev->link)
		return;
	move_begin();
	for_each_possible_cpu(cpu)
		*word_of(dev, dev->link_word, cpu) += READ_ONCE(*per_cpu_ptr(dev->link, cpu));
	WRITE_ONCE(dev->link, NULL);
	move_end();
}

/* This and the next work in any context but NMI. */
u64 iotally_total_on_cpu(unsigned int word, int cpu)
{
	struct iotally_device *dev;
	unsigned int seq;
	u64 sum;

	rcu_read_lock();
	do {
		seq = read_seqcount_begin(&move_seq);
		sum = per_cpu_ptr(departed, cpu)[word];
		list_for_each_entry_rcu(dev, &members, total_node)
			sum += READ_ONCE(*word_of(dev, word, cpu));
	} while (read_seqcount_retry(&move_seq, seq));
	rcu_read_unlock();
	return sum;
}

u64 iotally_word_on_cpu(struct iotally_device *dev, unsigned int word, int cpu)
{
	u64 __percpu *link;
	unsigned int seq;
	u64 value;

	rcu_read_lock();
	do {
		seq = read_seqcount_begin(&move_seq);
		value = READ_ONCE(*word_of(dev, word, cpu));
		link = READ_ONCE(dev->link);
		if (link && dev->link_word == word)
			value += READ_ONCE(*per_cpu_ptr(link, cpu));
	} while (read_seqcount_retry(&move_seq, seq));
	rcu_read_unlock();
	return value;
}

int __init iotally_total_init(void)
{
	departed = iotally_alloc_percpu(IOTALLY_MAX_FIELDS * sizeof(u64));
	return departed ? 0 : -ENOMEM;
}

void iotally_total_exit(void)
{
	free_percpu(departed);
}
