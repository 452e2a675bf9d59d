/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the library's files share. These names start with iot_, so that they
 * clash with nothing in a program that links the static library.
 */
#ifndef IOTALLY_INTERNAL_H
#define IOTALLY_INTERNAL_H

#include <errno.h>
#include <iotally.h>
#include <limits.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define __printf(text, first)	__attribute__((__format__(printf, text, first)))

/* The limits on input, as docs/recording.md states them. */
#define MAX_LINE_BYTES		(128 << 10)
#define MAX_SNAPSHOT_BYTES	(256 << 20)
#define MAX_PROSE_BYTES		(64 << 10)
#define MAX_SOURCES		1024
#define MAX_FIELDS		1024
#define MAX_DEVICES		262144
#define MAX_QUEUES		65536

/* The widest ranges of buckets whose edges fit 64 bits. */
#define MIN_LATENCY_BUCKET	(-256)
#define MAX_LATENCY_BUCKET	255
#define MAX_LOG2_BUCKET		64

/* error.c: set errno and the text of iotally_error(), and return -1. */
__printf(2, 3) int iot_fail(int error, const char *format, ...);
int iot_no_memory(void);

/*
 * memory.c: an arena hands out memory that is freed all at once. These report
 * their own failures.
 */
struct iot_arena {
	struct iot_chunk *chunks;
	char *next;
	size_t left;
};

void *iot_alloc(struct iot_arena *arena, size_t size);
void *iot_memdup(struct iot_arena *arena, const void *data, size_t size);
char *iot_strdup(struct iot_arena *arena, const char *text);
void iot_arena_free(struct iot_arena *arena);
void *iot_zalloc(size_t size);
/* Make room for one more in a malloc()ed array of @count that only this grows. */
void *iot_grow(void *array, size_t count, size_t size);

static inline uint64_t iot_add(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

static inline uint64_t iot_sub(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

/* source.c */
struct iotally_field {
	const char *name;
	const char *help;
	enum iotally_scope scope;
	enum iotally_kind kind;
	enum iotally_unit unit;
	int first, last;
	int event;
	unsigned int index;
};

struct iotally_source {
	uint64_t id;
	const char *name;
	struct iotally_field *fields;
	size_t nr_fields;
	/* An open hash table of field indexes plus one, at most half full. */
	uint16_t slots[2 * MAX_FIELDS];
	/* Of the name and the fields, to tell equal tables in two snapshots. */
	uint64_t digest;
};

struct iotally_source *iot_source_new(struct iotally_snapshot *snapshot, uint64_t id,
				      const char *name);
struct iotally_field *iot_source_add(struct iotally_snapshot *snapshot,
				     struct iotally_source *source,
				     const struct iotally_field *field);
bool iot_source_equal(const struct iotally_source *a, const struct iotally_source *b);
/* The snapshot's own copy of another's source. */
const struct iotally_source *iot_source_adopt(struct iotally_snapshot *snapshot,
					      const struct iotally_source *source);

/* histogram.c */
uint64_t iot_bucket_edge(enum iotally_kind kind, int bucket);

/*
 * A device's values are one sorted array without zeros, so an idle device takes
 * no room and a difference is a merge. A key is a queue, a field and a slot:
 * slot 0 is the value or sum, and a histogram's buckets follow it.
 */
struct iot_entry {
	uint64_t key;
	uint64_t value;
};

struct iot_values {
	struct iot_entry *entries;
	size_t count;
};

#define NO_QUEUE		UINT_MAX
#define BUCKET_SLOT(bucket)	((bucket) - MIN_LATENCY_BUCKET + 1)

static inline uint64_t iot_key(unsigned int queue, const struct iotally_field *field, int slot)
{
	return (uint64_t)(queue + 1) << 32 | field->index << 16 | slot;
}

static inline unsigned int iot_key_field(uint64_t key)
{
	return (key >> 16) & 0xffff;
}

static inline int iot_key_bucket(uint64_t key)
{
	return (int)(key & 0xffff) - BUCKET_SLOT(0);
}

/* device.c */
enum iot_identity { IOT_DM_NAME, IOT_MODEL, IOT_SERIAL, IOT_NR_IDENTITIES };

struct iotally_device {
	struct iotally_snapshot *snapshot;
	const struct iotally_source *source;
	/* "key\0value\0" for each pair of its record. */
	const char *attrs;
	size_t attrs_size;
	const char *name;
	uint64_t id, resets;
	uint64_t time_ns, created_ns, reset_ns, elapsed_ns;
	unsigned int nr_queues;
	bool enabled;
	/* A bit for each field, or NULL if none is absent. */
	uint8_t *absent;
	struct iot_values values, base;

	/* Filled on demand. */
	const char *identity[IOT_NR_IDENTITIES];
	const struct iotally_device **lower;
	size_t nr_lower;
	bool lower_known;
};

static inline bool iot_is_absent(const struct iotally_device *device, unsigned int field)
{
	return device->absent && device->absent[field / 8] & 1 << field % 8;
}

int iot_set_absent(struct iotally_device *device, unsigned int field);
bool iot_has_value(const struct iotally_device *device, unsigned int queue,
		   const struct iotally_field *field);
/* The index of the first entry whose key is not below @key. */
size_t iot_values_seek(const struct iot_values *values, uint64_t key);

/* snapshot.c */
struct iotally_snapshot {
	struct iot_arena arena;
	const char *load;
	uint64_t time_ns, realtime_ns, elapsed_ns;
	/* Taken from the running kernel, so that sysfs describes its disks. */
	bool live;
	struct iotally_source **sources;
	size_t nr_sources;
	struct iotally_device **devices;
	size_t nr_devices;
	/* Device indexes in the order of their names, filled on demand. */
	size_t *by_name;
};

struct iotally_device *iot_device_new(struct iotally_snapshot *snapshot);

/* window.c: from the baseline of @before to that of @after. */
struct iotally_snapshot *iot_window_closed(const struct iotally_snapshot *before,
					   const struct iotally_snapshot *after,
					   const struct iotally_selection *selection);

/* selection.c */
bool iot_selection_is_all(const struct iotally_selection *selection);

/* reader.c: the first snapshot of @text, or of @fd if that is NULL. */
struct iotally_snapshot *iot_read_one(int fd, const char *name, const char *text, size_t size);

/* kernel.c: a snapshot as iotally_snapshot_take() gives it, and its text to free(). */
struct iotally_snapshot *iot_take_with_text(char **text, size_t *size);

/* sysfs.c */
/* Format an absolute path, under IOTALLY_SYSROOT. False if it is too long. */
__printf(2, 3) bool iot_path(char path[PATH_MAX], const char *format, ...);
/* The disk of the block device that the sysfs directory or link @path stands for. */
bool iot_sysfs_disk(const char *path, char disk[NAME_MAX + 1], bool *is_partition);

#endif /* IOTALLY_INTERNAL_H */
