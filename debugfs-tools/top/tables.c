// SPDX-License-Identifier: GPL-2.0
/* A frame as lines of text, for the screen and for files alike. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "top/frame.h"
#include "util/message.h"
#include "util/output.h"

/* Figures give way until a name has this much room: docker:4f797c539e6c. */
#define MIN_NAME_WIDTH	19
/* On the screen, names get this much if it is there, so that figures stay put as rows change. */
#define EASY_NAME_WIDTH	32
/* In a file, a longer name moves only its own figures to the right. */
#define MAX_NAME_WIDTH	48
#define MAX_DISK_WIDTH	16
#define MAX_COLUMNS	24

/* Each table's columns, from the widest choice to the narrowest. */
enum { WIDE, NORMAL, NARROW, NARROWEST, NR_LAYOUTS };

static const char *const disk_layouts[NR_LAYOUTS] = {
	[WIDE] = RATE_COLUMNS ",lat,lat50,lat99,latmax,r_lat99,w_lat99,svc,svc99,aqu-sz,%util,errs,pending,oldest",
	[NORMAL] = RATE_COLUMNS ",lat50,lat99,svc99,%util,errs,pending,oldest",
	[NARROW] = RATE_COLUMNS ",lat50,lat99,svc99,%util,oldest",
	[NARROWEST] = "rMB/s,wMB/s,lat99,svc99,%util,oldest",
};

static const char *const row_layouts[NR_LAYOUTS] = {
	[WIDE] = RATE_COLUMNS ",lat,lat50,lat99,latmax,r_lat99,w_lat99,throttled,%svc,%psi,errs",
	[NORMAL] = RATE_COLUMNS ",lat50,lat99,throttled,%svc,%psi,errs",
	[NARROW] = RATE_COLUMNS ",lat50,lat99,throttled,%svc,%psi",
	[NARROWEST] = "tps,MB/s,lat99,throttled,%svc,%psi",
};

/* In their place while a cgroup has errors. */
static const char *const failing_row_layouts[NR_LAYOUTS] = {
	[NARROW] = RATE_COLUMNS ",lat99,throttled,%svc,%psi,errs",
	[NARROWEST] = "tps,lat99,throttled,%svc,%psi,errs",
};

/**
 * struct layout - the places in both tables, whose names and first figures line up
 * @disk_columns: ends with NULL
 * @row_columns: the same
 * @name_width: of the first column
 * @disk_width: of the cgroups' last column, or 0 if there is no room for it
 * @cuts: longer names are shortened
 */
struct layout {
	const struct column *disk_columns[MAX_COLUMNS], *row_columns[MAX_COLUMNS];
	int name_width, disk_width;
	bool cuts;
};

/* Fill @columns from the @names in @table, and return their width. */
static int pick_columns(const struct column **columns, const char *names, const struct column *table)
{
	char *copy = allocated(strdup(names)), *rest = copy, *name;
	int width = 0;

	for (; (name = strsep(&rest, ",")); columns++) {
		for (*columns = table; strcmp((*columns)->name, name);)
			++*columns;
		width += 1 + (*columns)->width;
	}
	*columns = NULL;
	free(copy);
	return width;
}

/* Allocated. On the screen, the disk whose cgroups are shown is marked. */
static char *disk_label(const struct iotally_device *disk, const struct choices *choices)
{
	char *label = device_label(disk, WHOLE_DEVICE), *marked;

	marked = format_text("%s%s", strcmp(choices->disk ?: "", iotally_device_name(disk)) ? "" : "> ", label);
	free(label);
	return marked;
}

static char *row_disk_label(const struct row *row)
{
	return format_text("%s%s", row->disk ? iotally_device_name(row->disk) : "-",
			   row->on_other_disks ? "+" : "");
}

/* Takes over @text. */
static void widen_for(int *width, char *text)
{
	int wanted = text_width(text);

	*width = MAX(*width, wanted);
	free(text);
}

static struct layout choose_layout(const struct frame *frame, const struct choices *choices, int width)
{
	struct layout layout = { .name_width = strlen("Cgroup"), .disk_width = strlen("Device"), .cuts = width };
	bool is_failing = false;
	int wanted, taken = 0;

	for (size_t i = 0; i < frame->nr_disks; i++)
		widen_for(&layout.name_width, disk_label(frame->disks[i], choices));
	for (size_t i = 0; i < frame->rows.count; i++) {
		widen_for(&layout.name_width, allocated(strdup(frame->rows.items[i].label)));
		widen_for(&layout.disk_width, row_disk_label(&frame->rows.items[i]));
		is_failing |= frame->rows.items[i].values[ROW_ERRORS] > 0;
	}
	layout.disk_width = MIN(layout.disk_width, MAX_DISK_WIDTH);
	wanted = MAX(layout.name_width, width ? EASY_NAME_WIDTH : MIN_NAME_WIDTH);

	for (int i = width ? WIDE : NORMAL; i < NR_LAYOUTS; i++) {
		const char *names = is_failing && failing_row_layouts[i] ? failing_row_layouts[i] : row_layouts[i];
		int disks = pick_columns(layout.disk_columns, disk_layouts[i], all_columns);
		int rows = pick_columns(layout.row_columns, names, row_columns);

		if (i >= NARROW)
			layout.disk_width = 0;
		taken = MAX(disks, rows + (layout.disk_width ? 1 + layout.disk_width : 0));
		if (!width || width - taken >= (i == WIDE ? MIN(wanted, MAX_NAME_WIDTH) : MIN_NAME_WIDTH))
			break;
	}
	layout.name_width = MIN(wanted, width ? MAX(width - taken, 2) : MAX_NAME_WIDTH);
	return layout;
}

static void begin_line(struct buffer *line, const struct layout *layout, const char *name,
		       enum cut cut)
{
	bool overflows = !layout->cuts && text_width(name) > layout->name_width;
	char *fitted = text_fit(name, overflows ? 0 : layout->name_width, cut);

	fputs(fitted, buffer_open(line));
	free(fitted);
}

static void put_headings(struct buffer *line, const struct column *const *columns)
{
	for (; *columns; columns++)
		fprintf(line->file, " %*s", (*columns)->width, (*columns)->name);
}

static void put_figure(struct buffer *line, const struct column *column, double value)
{
	fprintf(line->file, " %*s", column->width, column_text(column, value).text);
}

void add_title(struct lines *lines, const struct frame *frame)
{
	uint64_t elapsed_ns = iotally_snapshot_elapsed_ns(frame->window);
	int decimals = elapsed_ns && elapsed_ns < NSEC_PER_SEC * 0.95 ? 3 : 0;
	struct buffer line;

	fputs(human_precise_date(iotally_snapshot_realtime_ns(frame->window), decimals).text,
	      buffer_open(&line));
	if (elapsed_ns)
		fprintf(line.file, ", over %s", human(elapsed_ns, IOTALLY_UNIT_NS).text);
	else
		fputs(", since the reset", line.file);
	if (!isnan(frame->pressure))
		fprintf(line.file, ", I/O pressure %s", human_percent(frame->pressure).text);
	lines_add(lines, STYLE_TITLE, buffer_close(&line));
}

static void add_disk(struct lines *lines, const struct layout *layout,
		     const struct iotally_device *disk, const struct choices *choices)
{
	char *label = disk_label(disk, choices);
	struct buffer line;

	begin_line(&line, layout, label, CUT_MIDDLE);
	for (const struct column *const *column = layout->disk_columns; *column; column++)
		put_figure(&line, *column, disk_figure(disk, (*column)->name));
	lines_add(lines, is_troubled(disk) ? STYLE_ALERT : STYLE_PLAIN, buffer_close(&line));
	free(label);
}

void add_disk_table(struct lines *lines, const struct frame *frame, const struct choices *choices,
		    int width, size_t max_rows)
{
	struct layout layout = choose_layout(frame, choices, width);
	size_t shown = frame->nr_disks > max_rows ? max_rows - 1 : frame->nr_disks, chosen = 0;
	struct buffer line;

	begin_line(&line, &layout, "Device", CUT_END);
	put_headings(&line, layout.disk_columns);
	lines_add(lines, STYLE_HEADING, buffer_close(&line));

	for (size_t i = 0; choices->disk && i < frame->nr_disks; i++)
		if (!strcmp(choices->disk, iotally_device_name(frame->disks[i])))
			chosen = i;
	/* The chosen disk takes the last row if it would have none. */
	for (size_t i = 0; i < shown; i++)
		add_disk(lines, &layout, frame->disks[i + 1 == shown ? MAX(i, chosen) : i], choices);
	if (shown < frame->nr_disks)
		lines_add(lines, STYLE_PLAIN, format_text("and %zu more disks", frame->nr_disks - shown));
	if (!frame->nr_disks)
		lines_add(lines, STYLE_PLAIN,
			  format_text("%s", frame->nr_idle ? "All disks are idle." : "There are no disks."));
}

static void add_row(struct lines *lines, const struct layout *layout, const struct row *row)
{
	char *disk = row_disk_label(row);
	char *fitted = text_fit(disk, layout->cuts ? layout->disk_width : 0, CUT_MIDDLE);
	bool is_id = *row->label != '/' && (row->name.container_id || row->name.pod_uid);
	struct buffer line;

	begin_line(&line, layout, row->label, is_id ? CUT_END : CUT_MIDDLE);
	for (const struct column *const *column = layout->row_columns; *column; column++)
		put_figure(&line, *column, row->values[*column - row_columns]);
	if (layout->disk_width)
		fprintf(line.file, " %s", fitted);
	lines_add(lines, row->values[ROW_ERRORS] > 0 ? STYLE_ALERT : STYLE_PLAIN, buffer_close(&line));
	free(fitted);
	free(disk);
}

void add_cgroup_table(struct lines *lines, const struct frame *frame, const struct choices *choices,
		      int width, size_t first, size_t max_rows)
{
	struct layout layout = choose_layout(frame, choices, width);
	struct buffer line;

	begin_line(&line, &layout, "Cgroup", CUT_END);
	put_headings(&line, layout.row_columns);
	fputs(layout.disk_width ? " Device" : "", line.file);
	lines_add(lines, STYLE_HEADING, buffer_close(&line));
	for (size_t i = first; i < frame->rows.count && i - first < max_rows; i++)
		add_row(lines, &layout, &frame->rows.items[i]);
}

static void add_notes(struct lines *lines, const struct lines *notes)
{
	for (size_t i = 0; i < notes->count; i++)
		lines_wrap(lines, notes->items[i].style, notes->items[i].text, 0);
}

void frame_print(const struct frame *frame, const struct choices *choices)
{
	struct lines lines = {};

	add_title(&lines, frame);
	add_disk_table(&lines, frame, choices, 0, SIZE_MAX);
	add_notes(&lines, &frame->alerts);
	if (frame->rows.count) {
		lines_add(&lines, STYLE_PLAIN, allocated(strdup("")));
		add_cgroup_table(&lines, frame, choices, 0, 0, SIZE_MAX);
	}
	add_notes(&lines, &frame->hints);
	for (size_t i = 0; i < lines.count; i++)
		puts(lines.items[i].text);
	lines_free(&lines);
}
