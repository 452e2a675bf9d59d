// SPDX-License-Identifier: GPL-2.0
/* The file "cost": nanoseconds for each macro, and for an interrupt that is no disk's. */

#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/ktime.h>

#include "test.h"

#define REPEATS 1000

/* As a driver has them: neither is a constant. */
#define TIME(statement) ({							\
	struct test_stats *stats = &test_stats;					\
	unsigned int i, one = 1;						\
	u64 time;								\
										\
	OPTIMIZER_HIDE_VAR(stats);						\
	local_irq_disable();							\
	time = ktime_get_ns();							\
	for (i = 0; i < REPEATS; i++) {						\
		asm volatile("" : "+r" (one) : : "memory");			\
		statement;							\
	}									\
	time = ktime_get_ns() - time;						\
	local_irq_enable();							\
	time;									\
})

static irqreturn_t handler(int irq, void *data)
{
	return IRQ_HANDLED;
}

static void show(struct seq_file *m, const char *name, u64 time)
{
	seq_printf(m, "%s %llu\n", name, DIV_ROUND_CLOSEST(time - TIME(), REPEATS));
}

int test_cost_show(struct seq_file *m, void *unused)
{
	int irq = irq_alloc_descs(-1, 1024, 1, NUMA_NO_NODE), err;

	if (irq < 0)
		return irq;
	irq_set_chip_and_handler(irq, &dummy_irq_chip, handle_simple_irq);
	irq_modify_status(irq, IRQ_NOREQUEST, 0);
	err = request_irq(irq, handler, IRQF_NO_THREAD, KBUILD_MODNAME, NULL);
	if (!err) {
		show(m, "interrupt", TIME(generic_handle_irq(irq)));
		free_irq(irq, NULL);
	}
	irq_free_desc(irq);

	show(m, "iotally_inc", TIME(iotally_inc(stats, events)));
	show(m, "iotally_add", TIME(iotally_add(stats, events, one)));
	show(m, "iotally_queue_inc", TIME(iotally_queue_inc(stats, one, kicks)));
	show(m, "iotally_queue_add", TIME(iotally_queue_add(stats, one, kicks, one)));
	show(m, "iotally_observe", TIME(iotally_observe(stats, delay_ns, one)));
	show(m, "iotally_queue_observe", TIME(iotally_queue_observe(stats, one, batch, one)));
	return err;
}
