/* SPDX-License-Identifier: GPL-2.0 */
/* iotally_test: a driver without hardware, through which tests reach the driver API. */
#ifndef IOTALLY_TEST_H
#define IOTALLY_TEST_H

#include <linux/iotally.h>
#include <linux/seq_file.h>

#define TEST_ROWS(X)								\
	X(DEVICE, COUNTER, events, COUNT, "Events")				\
	X(DEVICE, COUNTER, hidden, BYTES, "No event of the PMU", IOTALLY_NO_EVENT) \
	X(DEVICE, LATENCY, delay_ns, NS, "Delays")				\
	X(DEVICE, LOG2, size, BYTES, "Sizes")					\
	X(QUEUE, COUNTER, kicks, COUNT, "Kicks")				\
	X(QUEUE, LOG2, batch, COUNT, "Batches")

IOTALLY_SOURCE(test, TEST_ROWS);

extern struct test_stats test_stats;

int test_register_table(const char *table, const char *name, unsigned int nr_queues);
int test_feature_command(const char *line);
void test_features_exit(void);
int test_cost_show(struct seq_file *m, void *unused);

#endif /* IOTALLY_TEST_H */
