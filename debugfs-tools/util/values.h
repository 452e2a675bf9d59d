/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a device's values for display. NAN stands for an absent value. */
#ifndef IOTALLY_VALUES_H
#define IOTALLY_VALUES_H

#include <iotally.h>

/* In place of a queue's number: the device's own fields, and the sum of its queues. */
#define WHOLE_DEVICE	(-1)
#define ALL_QUEUES	(-2)

/* The operations of a disk, which its fields are named after. */
enum operation { OP_READ, OP_WRITE, OP_DISCARD, OP_FLUSH, NR_OPERATIONS };
extern const char *const operation_names[NR_OPERATIONS];

/* The percentiles of a summary. */
#define NR_PERCENTILES	5
extern const struct percentile {
	const char *key;
	double percent;
} percentiles[NR_PERCENTILES];

/* Visit the fields of a device or of a queue. */
const struct iotally_field *next_field(const struct iotally_device *device, int queue,
				       size_t *index);

#define for_each_field(field, device, queue)					\
	for (size_t field_index = 0; ((field) = next_field(device, queue, &field_index));)

bool get_value(const struct iotally_device *device, int queue, const struct iotally_field *field,
	       uint64_t *value);

/* NULL if it is absent or no histogram. The next call reuses the result. */
const struct iotally_histogram *get_histogram(const struct iotally_device *device, int queue,
					      const struct iotally_field *field);

const struct iotally_field *find_field(const struct iotally_device *device, int queue,
				       const char *name);
double value_of(const struct iotally_device *device, int queue, const char *name);

/* The field OP_SUFFIX of a disk, such as read_ios, or NULL. */
const struct iotally_field *operation_field(const struct iotally_device *device,
					    enum operation operation, const char *suffix);
double operation_value(const struct iotally_device *device, enum operation operation,
		       const char *suffix);

double per_second(const struct iotally_device *device, double value);
double histogram_mean(const struct iotally_histogram *histogram);
double histogram_percentile(const struct iotally_histogram *histogram, double percent);
/* The mean service time of a disk's hardware queue. */
double queue_mean_ns(const struct iotally_device *device, int queue);

/* Whether an output without idle devices leaves it out. It must show a disabled one. */
bool is_quiet(const struct iotally_device *device);

/* Allocated: the field's name, after "queues." if it is of a queue. */
char *qualified_name(const struct iotally_field *field);

/* Allocated: the name, with the dm name, the queue, and whether it is disabled. */
char *device_label(const struct iotally_device *device, int queue);

#endif /* IOTALLY_VALUES_H */
