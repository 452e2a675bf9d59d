// SPDX-License-Identifier: GPL-2.0
/* The table of cgroups. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "gate/measure.h"
#include "top/rows.h"
#include "util/message.h"

#define MIB		0x1p20
/* The percentage of pressure that earns a row for a cgroup that completed nothing. */
#define MIN_PRESSURE	1

#define COLUMN(heading, how, places, text) \
	{ .name = heading, .format = FORMAT_##how, .width = places, .help = text }

const struct column row_columns[NR_ROW_COLUMNS + 1] = {
	[ROW_IOS] = COLUMN("tps", REAL, 5, "Reads, writes and discards per second"),
	[ROW_READS] = COLUMN("r/s", REAL, 5, "Reads per second"),
	[ROW_WRITES] = COLUMN("w/s", REAL, 5, "Writes per second"),
	[ROW_MIB] = COLUMN("MB/s", REAL, 5, "MiB read and written per second"),
	[ROW_READ_MIB] = COLUMN("rMB/s", REAL, 5, "MiB read per second"),
	[ROW_WRITE_MIB] = COLUMN("wMB/s", REAL, 5, "MiB written per second"),
	[ROW_MEAN] = COLUMN("lat", TIME, 6, "Mean latency, after any time under io.max"),
	[ROW_P50] = COLUMN("lat50", TIME, 6, "Median latency"),
	[ROW_P99] = COLUMN("lat99", TIME, 6, "99th percentile of latency"),
	[ROW_MAX] = COLUMN("latmax", TIME, 6, "Longest latency"),
	[ROW_READ_P99] = COLUMN("r_lat99", TIME, 7, "lat99 of reads alone"),
	[ROW_WRITE_P99] = COLUMN("w_lat99", TIME, 7, "lat99 of writes alone"),
	[ROW_THROTTLED] = COLUMN("throttled", TIME, 9, "Mean time that io.max held a read or write"),
	[ROW_SHARE] = COLUMN("%svc", REAL, 5, "Share of the disks' service time (the default order)"),
	[ROW_PRESSURE] = COLUMN("%psi", REAL, 5, "Share of the time with a task waiting: io.pressure"),
	[ROW_ERRORS] = COLUMN("errs", WHOLE, 4, "I/Os that failed in the interval"),
	[ROW_NAME] = COLUMN("name", WHOLE, 0, "The cgroup's name"),
};

/* What a row's figures are made of. */
struct sums {
	double ios[NR_OPERATIONS], bytes[NR_OPERATIONS];
	double errors, service_ns, throttled_ns;
	struct iotally_histogram *latency, *read_latency, *write_latency;
	/* The time that the row's disk has to its credit, and the last disk with any I/O. */
	double disk_ns;
	const struct iotally_device *last_used;
	unsigned int depth;
};

int find_row_column(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(row_columns); i++)
		if (!strcmp(row_columns[i].name, name))
			return i;
	return -1;
}

/* Absent only if both are. */
static double plus(double a, double b)
{
	return isnan(a) ? b : isnan(b) ? a : a + b;
}

static double direct_value(const struct usage *usage, enum operation op, const char *family)
{
	return usage->direct[op] * operation_value_in(usage->disk, usage->scope, op, family);
}

static double direct_total(const struct usage *usage, const char *family)
{
	double total = NAN;

	for (enum operation op = 0; op < NR_OPERATIONS; op++)
		total = plus(total, direct_value(usage, op, family));
	return total;
}

static void add_operation(struct sums *sums, const struct usage *usage, enum operation op)
{
	const struct iotally_device *disk = usage->disk;
	const struct iotally_field *latency = operation_field_in(disk, usage->scope, op, DISK_LATENCY);
	double throttled_ns = operation_value_in(disk, usage->scope, op, DISK_THROTTLED);

	sums->ios[op] = plus(sums->ios[op], per_second(disk, direct_value(usage, op, DISK_IOS)));
	sums->bytes[op] = plus(sums->bytes[op], per_second(disk, direct_value(usage, op, DISK_BYTES)));
	/* A limit may be set on any layer, and holds an I/O that counts at the top. */
	sums->throttled_ns = plus(sums->throttled_ns, per_second(disk, throttled_ns));

	/* A histogram cannot be divided, so it goes where most of it belongs. */
	if (usage->direct[op] <= 0.5)
		return;
	add_buckets(sums->latency, disk, usage->scope, latency);
	if (op == OP_READ || op == OP_WRITE)
		add_buckets(op == OP_READ ? sums->read_latency : sums->write_latency, disk,
			    usage->scope, latency);
}

static unsigned int depth_of(const char *path)
{
	unsigned int depth = 0;

	for (; *path; path++)
		depth += *path == '/' && path[1];
	return depth;
}

static void add_usage(struct row *row, struct sums *sums, const struct usage *usage)
{
	const struct iotally_child *child = iotally_scope_child(usage->disk, usage->scope.kind,
								usage->scope.index);
	double service_ns = direct_total(usage, DISK_SERVICE), disk_ns = fmax(service_ns, 0);
	bool is_used = direct_total(usage, DISK_IOS) > 0;

	for (enum operation op = 0; op < NR_OPERATIONS; op++)
		add_operation(sums, usage, op);
	sums->errors = plus(sums->errors, ceil(direct_total(usage, DISK_ERRORS)));
	sums->service_ns = plus(sums->service_ns, service_ns);
	if (depth_of(usage->path) > sums->depth)
		sums->depth = depth_of(usage->path);

	row->is_folded |= strcmp(usage->path, row->path) != 0;
	row->is_removed &= iotally_child_is_removed(child);
	row->is_overflow |= iotally_child_role(child) == IOTALLY_ROLE_OVERFLOW;
	row->on_other_disks |= is_used && sums->last_used && sums->last_used != usage->disk;
	if (is_used)
		sums->last_used = usage->disk;
	/* Nothing completes on a hung disk, so it is the best guess for a cgroup that only waits. */
	else if (oldest_io_ns(usage->disk) >= STALL_NS)
		disk_ns = -1 / oldest_io_ns(usage->disk);
	else
		return;
	if (disk_ns >= sums->disk_ns) {
		sums->disk_ns = disk_ns;
		row->disk = usage->disk;
	}
}

static void clear_sums(struct sums *sums)
{
	for (enum operation op = 0; op < NR_OPERATIONS; op++) {
		sums->ios[op] = NAN;
		sums->bytes[op] = NAN;
	}
	sums->errors = NAN;
	sums->service_ns = NAN;
	sums->throttled_ns = NAN;
	iotally_histogram_clear(sums->latency);
	iotally_histogram_clear(sums->read_latency);
	iotally_histogram_clear(sums->write_latency);
	sums->disk_ns = -INFINITY;
	sums->last_used = NULL;
	sums->depth = 0;
}

static void set_values(struct row *row, const struct sums *sums, double all_service_ns)
{
	double transfers = plus(sums->ios[OP_READ], sums->ios[OP_WRITE]), *values = row->values;

	values[ROW_IOS] = plus(transfers, sums->ios[OP_DISCARD]);
	values[ROW_READS] = sums->ios[OP_READ];
	values[ROW_WRITES] = sums->ios[OP_WRITE];
	values[ROW_READ_MIB] = sums->bytes[OP_READ] / MIB;
	values[ROW_WRITE_MIB] = sums->bytes[OP_WRITE] / MIB;
	values[ROW_MIB] = plus(values[ROW_READ_MIB], values[ROW_WRITE_MIB]);
	values[ROW_MEAN] = histogram_mean(sums->latency);
	values[ROW_P50] = histogram_percentile(sums->latency, 50);
	values[ROW_P99] = histogram_percentile(sums->latency, 99);
	values[ROW_MAX] = histogram_percentile(sums->latency, 100);
	values[ROW_READ_P99] = histogram_percentile(sums->read_latency, 99);
	values[ROW_WRITE_P99] = histogram_percentile(sums->write_latency, 99);
	values[ROW_THROTTLED] = ratio(sums->throttled_ns, transfers);
	values[ROW_SHARE] = 100 * ratio(sums->service_ns, all_service_ns);
	values[ROW_ERRORS] = sums->errors;
}

/* How much of @path is left when it is folded. */
static size_t folded_length(const char *path, unsigned int depth)
{
	const char *end = path;

	for (unsigned int i = 0; i < depth && *end; i++)
		end = strchrnul(end + 1, '/');
	return depth ? (size_t)(end - path) : strlen(path);
}

static bool is_below(const char *path, const char *ancestor)
{
	return path && !strncmp(path, ancestor, strlen(ancestor)) && path[strlen(ancestor)] == '/';
}

static bool is_selected(const struct usage *usage, const struct choices *choices)
{
	return iotally_selection_matches_scope(choices->selection, usage->disk, usage->scope.kind,
					       usage->scope.index);
}

/* Fill @row from the usages that belong with @usage, and return the one after them. */
static const struct usage *fill_row(struct row *row, struct sums *sums, const struct usage *usage,
				    const struct choices *choices)
{
	size_t length = folded_length(usage->path, choices->depth);

	*row = (struct row){ .path = allocated(strndup(usage->path, length)), .is_removed = true };
	clear_sums(sums);
	for (; usage->path && folded_length(usage->path, choices->depth) == length &&
	       !strncmp(usage->path, row->path, length); usage++)
		if (is_selected(usage, choices))
			add_usage(row, sums, usage);
	return usage;
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(((const struct row *)a)->name.text, ((const struct row *)b)->name.text);
}

static void set_labels(struct rows *rows, bool paths)
{
	qsort(rows->items, rows->count, sizeof(*rows->items), compare_texts);
	for (size_t i = 0; i < rows->count; i++) {
		struct row *row = &rows->items[i];
		bool is_ambiguous = (i && !compare_texts(row - 1, row)) ||
				    (i + 1 < rows->count && !compare_texts(row, row + 1));

		row->label = format_text("%s%s%s", paths || is_ambiguous ? row->path : row->name.text,
					 row->is_folded ? "/*" : "", row->is_removed ? " (gone)" : "");
	}
}

/* From high to low, and then the absent. */
static int compare_values(const struct row *first, const struct row *second, enum row_column column)
{
	double a = fmax(first->values[column], -1), b = fmax(second->values[column], -1);

	return (a < b) - (a > b);
}

static int compare_rows(const void *a, const void *b, void *column)
{
	enum row_column sort = *(enum row_column *)column;

	return (sort == ROW_NAME ? 0 : compare_values(a, b, sort) ?: compare_values(a, b, ROW_SHARE) ?:
				       compare_values(a, b, ROW_PRESSURE)) ?:
	       strverscmp(((const struct row *)a)->label, ((const struct row *)b)->label);
}

struct rows rows_build(const struct usage *usages, const struct choices *choices,
		       const struct pressures *pressures)
{
	struct sums sums = {
		.latency = must(iotally_histogram_new()),
		.read_latency = must(iotally_histogram_new()),
		.write_latency = must(iotally_histogram_new()),
	};
	double all_service_ns = 0;
	const struct usage *usage;
	struct rows rows = {};

	for (usage = usages; usage->path; usage++)
		all_service_ns = plus(all_service_ns, direct_total(usage, DISK_SERVICE));
	rows.items = allocated(calloc(usage - usages + 1, sizeof(*rows.items)));

	for (usage = usages; usage->path;) {
		struct row *row = &rows.items[rows.count];
		bool waits;

		usage = fill_row(row, &sums, usage, choices);
		set_values(row, &sums, all_service_ns);
		/* Pressure includes descendants', so the root's is the whole machine's. */
		row->values[ROW_PRESSURE] = depth_of(row->path) ? pressure_of(pressures, row->path) : NAN;
		waits = !row->is_removed && row->values[ROW_PRESSURE] >= MIN_PRESSURE &&
			!is_below(usage->path, row->path);
		if (!sums.last_used && !waits) {
			free(row->path);
			continue;
		}
		row->name = cgroup_name_parse(row->path);
		if (sums.depth > rows.max_depth)
			rows.max_depth = sums.depth;
		rows.count++;
	}
	set_labels(&rows, choices->paths);
	qsort_r(rows.items, rows.count, sizeof(*rows.items), compare_rows, (void *)&choices->sort);

	iotally_histogram_free(sums.latency);
	iotally_histogram_free(sums.read_latency);
	iotally_histogram_free(sums.write_latency);
	return rows;
}

void rows_free(struct rows *rows)
{
	for (size_t i = 0; i < rows->count; i++) {
		free(rows->items[i].path);
		free(rows->items[i].label);
		cgroup_name_free(&rows->items[i].name);
	}
	free(rows->items);
}
