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
#define MAX_FAMILY_HELP		1024
#define MAX_DEVICES		262144
#define MAX_QUEUES		65536
#define MAX_CHILDREN		1048576
#define MAX_SLOW_IOS		65536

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

/* words.c: the value of @key in "key\0value\0" pairs, or NULL. */
const char *iot_find_pair(const char *pairs, size_t size, const char *key);

/* source.c */
#define NR_SCOPES		(IOTALLY_SCOPE_CGROUP + 1)
/* The scopes from this one on have keyed children. */
#define FIRST_KEYED_SCOPE	IOTALLY_SCOPE_PARTITION

struct iotally_field {
	const char *name;
	const char *help;
	/* All are set, or none. */
	const char *family, *family_help, *label, *label_value;
	enum iotally_scope scope;
	enum iotally_kind kind;
	enum iotally_unit unit;
	int first, last;
	int event;
	bool shared;
	/* Within its scope, so that it does not depend on which children were read. */
	unsigned int index;
};

/* @field if it is of that scope, or else NULL. */
static inline const struct iotally_field *iot_field_in(enum iotally_scope scope,
						       const struct iotally_field *field)
{
	return field && field->scope == scope ? field : NULL;
}

/* The fields of one scope. */
struct iot_table {
	struct iotally_field *fields;
	size_t count;
	/* Of their names and shapes, to tell equal tables in two snapshots. */
	uint64_t digest;
};

struct iotally_source {
	uint64_t id;
	const char *name;
	/* "key\0value\0" for each pair of its record. */
	const char *attrs;
	size_t attrs_size;
	bool primary;
	struct iot_table tables[NR_SCOPES];
	size_t nr_fields;
	/* These two hold field numbers: 1 + scope * MAX_FIELDS + index. */
	uint16_t hash_slots[2 * MAX_FIELDS];
	/* What iotally_source_field() lists, in the kernel's order. */
	uint16_t listed[MAX_FIELDS];
	size_t nr_listed;
};

/* A source without fields, with the id, name, attrs and primary of @record. */
struct iotally_source *iot_source_new(struct iotally_snapshot *snapshot,
				      const struct iotally_source *record);
struct iotally_field *iot_source_add(struct iotally_snapshot *snapshot,
				     struct iotally_source *source,
				     const struct iotally_field *field);
/* Whether they have the same name, and the same fields for devices and queues. */
bool iot_source_equal(const struct iotally_source *a, const struct iotally_source *b);
/* The kinds of children, of enum iotally_children, for which both have the same fields. */
unsigned int iot_common_children(const struct iotally_source *a, const struct iotally_source *b);
/* The snapshot's own copy of another's source, with only these kinds of @children. */
const struct iotally_source *iot_source_adopt(struct iotally_snapshot *snapshot,
					      const struct iotally_source *source,
					      unsigned int children);

/* version1.c: what the first release of the module did not say about its disks' fields. */
#define DISK_SOURCE		"block"
void iot_describe_version1(struct iotally_field *field);

/* histogram.c */
uint64_t iot_bucket_edge(enum iotally_kind kind, int bucket);

/*
 * A device's values are one sorted array without zeros, so an idle device takes
 * no room and a difference is a merge. A key is a queue, a field and a slot:
 * slot 0 is the value or sum, and a histogram's buckets follow it. Each keyed
 * child has such an array of its own, without queues.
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

static inline bool iot_key_has_queue(uint64_t key)
{
	return key >> 32;
}

static inline int iot_key_bucket(uint64_t key)
{
	return (int)(key & 0xffff) - BUCKET_SLOT(0);
}

/* values.c */
/* The index of the first entry whose key is not below @key. */
size_t iot_values_seek(const struct iot_values *values, uint64_t key);
/* Add an entry, in any order, to values whose entries are for free(). */
int iot_values_append(struct iot_values *values, struct iot_entry entry);
void iot_values_sort(struct iot_values *values);

/* scope.c */
struct iotally_child {
	const char *name;
	uint64_t key, id, created_ns;
	enum iotally_role role;
	bool removed;
	struct iot_values values, base;
};

/* In a raw snapshot, they are in the order of their keys. */
struct iot_children {
	struct iotally_child *items;
	size_t count;
};

/* A copy of @record, without its values. It moves when the next one is added. */
struct iotally_child *iot_child_new(struct iotally_device *device, enum iotally_scope scope,
				    const struct iotally_child *record);
int iot_set_absent(struct iotally_device *device, const struct iotally_field *field);
/* Whether @values has an entry of a field that is not shared, from the key @first to @last. */
bool iot_has_activity(const struct iotally_device *device, enum iotally_scope scope,
		      const struct iot_values *values, uint64_t first, uint64_t last);
/* The array that holds @field at @index, and the key of its slot 0. NULL if it is absent. */
const struct iot_values *iot_locate(const struct iotally_device *device, size_t index,
				    const struct iotally_field *field, uint64_t *key);

/* device.c */
enum iot_identity { IOT_DM_NAME, IOT_MODEL, IOT_SERIAL, IOT_WWID, IOT_NR_IDENTITIES };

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
	/* For each scope, a bit for each field, or NULL if none is absent. */
	uint8_t *absent[NR_SCOPES];
	struct iot_values values, base;
	struct iot_children children[NR_SCOPES];

	/* Filled on demand. */
	const char *identity[IOT_NR_IDENTITIES];
	const struct iotally_device **lower;
	size_t nr_lower;
	bool lower_known;
};

static inline bool iot_is_absent(const struct iotally_device *device,
				 const struct iotally_field *field)
{
	const uint8_t *bits = device->absent[field->scope];

	return bits && bits[field->index / 8] & 1 << field->index % 8;
}

/* The field of an entry among the values of @device, or of one of its children in @scope. */
static inline const struct iotally_field *iot_entry_field(const struct iotally_device *device,
							  enum iotally_scope scope, uint64_t key)
{
	if (iot_key_has_queue(key))
		scope = IOTALLY_SCOPE_QUEUE;
	return &device->source->tables[scope].fields[iot_key_field(key)];
}

/* slow.c */
struct iotally_slow_io {
	const struct iotally_snapshot *snapshot;
	/* "key\0value\0" for each pair of its record. */
	const char *attrs;
	size_t attrs_size;
	uint64_t seq, id;
};

struct iot_slow_log {
	/* The pairs of its own record, or NULL if the snapshot has no log. */
	const char *attrs;
	size_t attrs_size;
	uint64_t logged;
	/* The newest first. */
	struct iotally_slow_io *ios;
	size_t count;
};

/* Add a copy of @record, as the oldest. */
int iot_slow_append(struct iotally_snapshot *snapshot, const struct iotally_slow_io *record);
/* Give a live snapshot the kernel's entries whose numbers are above @after. */
int iot_slow_take(struct iotally_snapshot *snapshot, uint64_t after);
/* As iotally_selection_matches_slow_io(), for an entry of @device, which may be NULL. */
bool iot_slow_matches(const struct iotally_selection *selection, const struct iotally_slow_io *io,
		      const struct iotally_device *device);
/* In a raw snapshot; or NULL. */
const struct iotally_device *iot_device_by_id(const struct iotally_snapshot *snapshot, uint64_t id);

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
	struct iot_slow_log slow;
};

struct iotally_device *iot_device_new(struct iotally_snapshot *snapshot);

/* merge.c */
enum iot_window_kind {
	/* The end's raw values less its baseline. There is no start. */
	IOT_SINCE_RESET,
	/* The end's raw values less the start's. */
	IOT_BETWEEN,
	/* The end's baseline less the start's. */
	IOT_CLOSED,
	/* The sum of two windows. */
	IOT_SUM,
};

/* Give @device, which is of a window, its values and its children. */
int iot_merge(struct iotally_device *device, enum iot_window_kind kind,
	      const struct iotally_device *start, const struct iotally_device *end);

/*
 * match.c: for each device of @earlier, set the same one of @later in @partners, and
 * mark that in @matched. Both arrays start zeroed.
 */
void iot_match_devices(const struct iotally_snapshot *earlier, const struct iotally_snapshot *later,
		       const struct iotally_device **partners, bool *matched);

/* window.c: from the baseline of @before to that of @after. */
struct iotally_snapshot *iot_window_closed(const struct iotally_snapshot *before,
					   const struct iotally_snapshot *after,
					   const struct iotally_selection *selection);

/* selection.c */
bool iot_selection_is_all(const struct iotally_selection *selection);

/* reader.c: the first snapshot of @text, or of @fd if that is NULL. */
struct iotally_snapshot *iot_read_one(int fd, const char *name, const char *text, size_t size);

/* kernel.c: a snapshot as iotally_snapshot_take_with() gives it, and its text to free(). */
struct iotally_snapshot *iot_take_with_text(unsigned int children, char **text, size_t *size);
/* A snapshot that has only the slow log of this @load, with the entries above @after. */
struct iotally_snapshot *iot_read_slow_log(const char *load, uint64_t after);

/* sysfs.c */
/* Format an absolute path, under IOTALLY_SYSROOT. False if it is too long. */
__printf(2, 3) bool iot_path(char path[PATH_MAX], const char *format, ...);
/* What a live disk is, whatever its name, or NULL. The disk is not asked, so this never waits. */
const char *iot_sysfs_identity(const struct iotally_device *device);
/* The disk, and the partition or else "", that the sysfs directory or link @path stands for. */
bool iot_sysfs_disk(const char *path, char disk[NAME_MAX + 1], char partition[NAME_MAX + 1]);

#endif /* IOTALLY_INTERNAL_H */
