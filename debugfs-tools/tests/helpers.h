/* SPDX-License-Identifier: GPL-2.0 */
/* What the unit tests share. */
#ifndef IOTALLY_TEST_HELPERS_H
#define IOTALLY_TEST_HELPERS_H

#include <errno.h>
#include <iotally.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define TEST(name)		static void name(void **state __attribute__((__unused__)))
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))

#define HEADER(load, time)	"iotally-snapshot version=1 load=" load " time_ns=" #time \
				" realtime_ns=" #time "\n"

/* Eight lines. */
#define SOURCE \
	"source id=1 name=block\n" \
	"field scope=device name=ios kind=counter unit=count event=4\n" \
	"help I/Os, with  two spaces\n" \
	"field scope=device name=depth kind=gauge unit=count\n" \
	"field scope=device name=time kind=latency unit=ns first=-176 last=57\n" \
	"field scope=device name=size kind=log2 unit=bytes first=0 last=33\n" \
	"field scope=device name=interrupts kind=counter unit=count\n" \
	"field scope=queue name=ios kind=counter unit=count\n"

#define DEVICE_AT(id, name, time, created, reset) \
	"device id=" #id " name=" name " source=1 enabled=1 time_ns=" #time \
	" created_ns=" #created " resets=1 reset_ns=" #reset " queues=2\n"
#define DEVICE(id, name)	DEVICE_AT(id, name, 1000, 100, 400)

/* A snapshot of the device sda, whose @values start on line 11. */
#define ONE(values)		HEADER("a", 1000) SOURCE DEVICE(1, "sda") values "end devices=1\n"

#define ABSENT			0xab5e47

static inline struct iotally_snapshot *parse(const char *text)
{
	struct iotally_snapshot *snapshot = iotally_snapshot_parse(text, strlen(text));

	if (!snapshot)
		fail_msg("%s", iotally_error());
	return snapshot;
}

static inline const struct iotally_device *device_of(const struct iotally_snapshot *snapshot,
						     const char *name)
{
	const struct iotally_device *device = iotally_snapshot_find(snapshot, name);

	assert_non_null(device);
	return device;
}

static inline uint64_t value(const struct iotally_snapshot *snapshot, const char *name,
			     const char *field)
{
	const struct iotally_device *device = device_of(snapshot, name);
	uint64_t result;

	return iotally_device_value(device, iotally_device_field(device, field), &result) ?
	       result : ABSENT;
}

static inline uint64_t queue_ios(const struct iotally_snapshot *snapshot, unsigned int queue)
{
	const struct iotally_device *device = device_of(snapshot, "sda");
	const struct iotally_field *field;
	uint64_t result;

	field = iotally_source_find(iotally_device_source(device), IOTALLY_SCOPE_QUEUE, "ios");
	return iotally_device_queue_value(device, queue, field, &result) ? result : ABSENT;
}

/* Of sda. The next call reuses the result. */
static inline struct iotally_histogram *histogram_of(const struct iotally_snapshot *snapshot,
						     const char *field)
{
	const struct iotally_device *device = device_of(snapshot, "sda");
	static struct iotally_histogram *histogram;

	histogram = histogram ?: iotally_histogram_new();
	iotally_histogram_clear(histogram);
	assert_true(iotally_histogram_add(histogram, device, iotally_device_field(device, field)));
	return histogram;
}

static inline void assert_error(int error, const char *part)
{
	int got = errno;

	if (!strstr(iotally_error(), part))
		fail_msg("'%s' lacks '%s'", iotally_error(), part);
	assert_int_equal(got, error);
}

#endif /* IOTALLY_TEST_HELPERS_H */
