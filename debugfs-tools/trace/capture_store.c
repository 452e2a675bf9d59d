// SPDX-License-Identifier: GPL-2.0
/*
 * iotally trace -o: from the module's buffers into a file.
 *
 * The file may be on a captured disk. It is written once a round, or when a batch is
 * full, and synced only after the capture. So its own I/Os add a record of 44 bytes
 * for a block of 4 KiB or more, and cannot make the next round come sooner.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "select/select.h"
#include "trace/capture.h"
#include "trace/capture_names.h"
#include "trace/capture_rings.h"
#include "trace/cgroups.h"
#include "trace/clock.h"
#include "trace/filter.h"
#include "util/datafile.h"
#include "util/message.h"
#include "util/stop.h"

/* The longest that a record waits in its buffer. Each round interrupts every CPU. */
#define ROUND_MS	250
#define BATCH_SIZE	(256 << 10)

struct store {
	const struct capture_request *request;
	struct capture_rings *rings;
	struct capture_names devices, cgroups;
	struct cgroup_paths paths;
	struct trace_clock clock;
	uint64_t stored, lost;
	struct datafile file;
	size_t filled;
	char batch[BATCH_SIZE];
};

static void write_batch(struct store *store)
{
	if (!write_all(store->file.fd, store->batch, store->filled)) {
		say("cannot write %s: %m: the capture ends here, and what is written can be read", store->file.name);
		datafile_close(&store->file, false);
		exit(EXIT_FAILURE);
	}
	store->filled = 0;
}

static inline void *append(struct store *store, size_t size)
{
	if (store->filled + size > BATCH_SIZE)
		write_batch(store);
	store->filled += size;
	return store->batch + store->filled - size;
}

/* Returns the zeroed room for @text_size bytes after the value. */
static char *append_note(struct store *store, enum capture_type type, uint64_t value, size_t text_size)
{
	size_t size = sizeof(struct capture_note) + roundup(text_size, 4);
	struct capture_note *note = memset(append(store, size), 0, size);

	note->header.type = type;
	note->header.size = htole16(size);
	note->value = htole64(value);
	return (char *)(note + 1);
}

static void name_device(struct store *store, uint64_t id, const char *name, const char *dm_name)
{
	const size_t room = sizeof(((struct iotally_capture_device *)0)->name);
	char *text = append_note(store, CAPTURE_DEVICE, id, room + (dm_name ? strlen(dm_name) + 1 : 0));

	memcpy(text, name, strnlen(name, room - 1));
	if (dm_name)
		memcpy(text + room, dm_name, strlen(dm_name));
	capture_names_add(&store->devices, id, NULL, true);
}

/* The idle ones too, so that the reader can tell them from a misspelt name. */
static void name_devices(struct store *store, const struct iotally_snapshot *snapshot)
{
	const struct iotally_device *device;

	for_each_selected(device, snapshot, store->request->filter.selection)
		if (iotally_device_is_disk(device) &&
		    !capture_names_find(&store->devices, iotally_device_id(device)))
			name_device(store, iotally_device_id(device), iotally_device_name(device),
				    iotally_device_dm_name(device));
}

/* Only a snapshot has its dm name, but the device may be gone. */
static void take_device(struct store *store, const struct iotally_capture_device *record)
{
	uint64_t id = le64toh(record->id);
	struct iotally_snapshot *snapshot;

	if (capture_names_find(&store->devices, id))
		return;
	snapshot = iotally_snapshot_take();
	if (snapshot)
		name_devices(store, snapshot);
	iotally_snapshot_free(snapshot);
	if (!capture_names_find(&store->devices, id))
		name_device(store, id, record->name, NULL);
}

static const struct capture_name *name_cgroup(struct store *store, uint64_t id, uint64_t time_ns)
{
	const struct cgroup_path *found = cgroup_paths_find(&store->paths, id, time_ns);

	if (found->path && found->is_selected) {
		size_t length = strnlen(found->path, CAPTURE_MAX_RECORD - sizeof(struct capture_note) - 1);

		memcpy(append_note(store, CAPTURE_CGROUP, id, length + 1), found->path, length);
	}
	return capture_names_add(&store->cgroups, id, NULL, found->is_selected);
}

static inline void take_io(struct store *store, const struct iotally_capture_io *io, size_t size)
{
	uint64_t id = capture_value(io, cgroup);
	const struct capture_name *cgroup;

	if (store->stored == store->request->limit || !capture_passes(&store->request->filter, io))
		return;
	cgroup = capture_names_find(&store->cgroups, id) ?: name_cgroup(store, id, le64toh(io->time_ns));
	if (!cgroup->is_selected)
		return;
	/* A copy of a constant size needs no call. */
	if (size == sizeof(*io))
		memcpy(append(store, sizeof(*io)), io, sizeof(*io));
	else
		memcpy(append(store, size), io, size);
	store->stored++;
}

static size_t take_records(void *context, const char *data, size_t available)
{
	const char *record = data, *end = data + available;

	while (record < end) {
		size_t size = capture_record_size(record);

		if (!size || size > (size_t)(end - record))
			break;
		if (*record & IOTALLY_CAPTURE_IO)
			take_io(context, (const void *)record, size);
		else if (*record == IOTALLY_CAPTURE_DEVICE)
			take_device(context, (const void *)record);
		record += size;
	}
	return record - data;
}

/* A round in which nothing happened writes nothing. */
static void store_round(struct store *store)
{
	uint64_t before = store->stored, lost;

	if (trace_clock_follow(&store->clock))
		append_note(store, CAPTURE_CLOCK, store->clock.realtime_offset, 0);
	lost = capture_rings_drain(store->rings);
	if (lost && store->stored < store->request->limit) {
		append_note(store, CAPTURE_LOST, lost, 0);
		store->lost += lost;
	}
	if (store->stored != before)
		append_note(store, CAPTURE_ROUND, 0, 0);
	write_batch(store);
}

/* The ids of the disks that the operands name, which ascend in a snapshot. None means all. */
static size_t choose_ids(const struct capture_filter *filter, const struct iotally_snapshot *snapshot,
			 uint64_t *ids)
{
	const struct iotally_device *device;
	size_t count = 0;

	for_each_selected(device, snapshot, filter->selection)
		if (filter->nr_devices && iotally_device_is_disk(device))
			ids[count++] = iotally_device_id(device);
	if (filter->nr_devices && !count)
		die("none of these devices is a disk: 'iotally list' shows the disks");
	if (count > IOTALLY_CAPTURE_MAX_IDS)
		die("more than %d disks are named: name fewer, or none to get all", IOTALLY_CAPTURE_MAX_IDS);
	return count;
}

static void begin_file(struct store *store, const struct iotally_snapshot *snapshot)
{
	const struct capture_file_header header = { CAPTURE_MAGIC, htole32(CAPTURE_VERSION) };

	datafile_open(&store->file, store->request->path, store->request->replace);
	if (isatty(store->file.fd))
		die_usage("a capture is binary, and its output is a terminal: name a file");
	stop_catch(true);
	memcpy(append(store, sizeof(header)), &header, sizeof(header));
	append_note(store, CAPTURE_CLOCK, store->clock.realtime_offset, 0);
	name_devices(store, snapshot);
	write_batch(store);
}

static void end_file(struct store *store)
{
	append_note(store, CAPTURE_END, store->stored, 0);
	write_batch(store);
	if (!datafile_close(&store->file, true))
		exit(EXIT_FAILURE);
}

void capture_store(const struct capture_request *request, const struct iotally_snapshot *snapshot)
{
	uint64_t *ids = allocated(calloc(iotally_snapshot_nr_devices(snapshot) + 1, sizeof(*ids)));
	size_t count = choose_ids(&request->filter, snapshot, ids);
	struct store *store = allocated(calloc(1, sizeof(*store)));

	store->request = request;
	store->paths.selection = request->filter.selection;
	trace_clock_start(&store->clock, snapshot);
	store->rings = capture_rings_open(request->buffer_size, request->may_shrink, take_records, store);
	begin_file(store, snapshot);
	say_disabled_disks(snapshot, request->filter.selection);

	capture_rings_start(store->rings, ids, count);
	datafile_keep();
	say_tracing_until(request->limit);
	while (!is_stopping() && store->stored < request->limit) {
		capture_rings_wait(store->rings, ROUND_MS);
		store_round(store);
	}
	capture_rings_stop(store->rings);
	store_round(store);
	capture_rings_close(store->rings);
	end_file(store);
	say("%" PRIu64 " captured, %" PRIu64 " lost%s", store->stored, store->lost,
	    store->lost ? ": raise --buffer, name fewer disks, or write to a faster one" : "");

	cgroup_paths_clear(&store->paths);
	capture_names_clear(&store->cgroups);
	capture_names_clear(&store->devices);
	free(store);
	free(ids);
}
