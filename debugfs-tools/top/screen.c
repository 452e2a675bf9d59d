// SPDX-License-Identifier: GPL-2.0
/* top's full screen: what goes where, and when it is drawn. */
#include <curses.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "top/screen.h"
#include "top/terminal.h"
#include "util/escape.h"
#include "util/message.h"
#include "util/output.h"

/* The cgroups get what these leave. */
#define DEVICE_ROWS	MAX(LINES / 4, 2)
#define NOTE_ROWS	MAX(LINES / 6, 1)

static void rebuild(struct screen *screen)
{
	const struct stored *stored = screen->stored;
	const struct iotally_snapshot *window;
	char *message;

	if (stored)
		window = stored->position == WHOLE_SPAN ? stored->total : stored->window;
	else
		window = screen->live->window;
	frame_free(&screen->frame);
	if (window)
		screen->frame = frame_build(window, screen->choices,
					    stored ? NULL : &screen->live->pressures,
					    stored && window == stored->total ? &stored->findings : NULL);
	message = terminal_take_message();
	if (message) {
		free(screen->message);
		/* It was escaped when it was said, and will be again when it is drawn. */
		screen->message = unescape(message);
		free(message);
	}
}

/* Whole notes, as far as they have room, and always the first. */
static void add_notes(struct lines *lines, const struct lines *notes)
{
	size_t limit = lines->count + NOTE_ROWS, shown = 0;

	for (; shown < notes->count && (lines->count + 1 < limit || !shown ||
					(lines->count < limit && shown + 1 == notes->count)); shown++)
		lines_wrap(lines, notes->items[shown].style, notes->items[shown].text, COLS);
	if (shown < notes->count)
		lines_add(lines, notes->items[shown].style,
			  format_text("and %zu more: -b prints them all", notes->count - shown));
}

/* What the table of cgroups shows. It does not depend on which columns have room. */
static void add_status(struct lines *lines, const struct screen *screen)
{
	const struct choices *choices = screen->choices;
	size_t count = screen->frame.rows.count;
	struct buffer line;

	buffer_open(&line);
	if (count > screen->page_rows)
		fprintf(line.file, "%zu-%zu of ", screen->first_row + 1, screen->first_row + screen->page_rows);
	fprintf(line.file, "%zu cgroup%s on ", count, count == 1 ? "" : "s");
	if (choices->device)
		fputs(choices->device, line.file);
	else
		fprintf(line.file, "%s %ss", choices->names_devices ? "these" : "all", choices->source->noun);
	fprintf(line.file, ", by %s", choices->sort ? choices->sort->name : "name");
	if (choices->depth)
		fprintf(line.file, ", to depth %u", choices->depth);
	lines_add(lines, STYLE_TITLE, buffer_close(&line));
}

static char *list_live_keys(const struct source *source)
{
	struct buffer line;

	fputs("Sort:", buffer_open(&line));
	for (const struct sort_key *sort = source->top->sort_keys; sort->key; sort++)
		fprintf(line.file, " %c", sort->key);
	fprintf(line.file, " n  d %s  -/+ fold  ? keys  q quit", source->noun);
	return buffer_close(&line);
}

static void add_keys(struct lines *footer, const struct screen *screen)
{
	const struct stored *stored = screen->stored;
	char *text;

	if (screen->shows_help)
		text = format_text("Any key goes back");
	else if (screen->is_paused)
		text = format_text("PAUSED  Space go on  ? keys  q quit");
	else if (!stored)
		text = list_live_keys(screen->choices->source);
	else if (stored->position == WHOLE_SPAN)
		text = format_text("Whole span  Left/Right step  w worst  ? keys  q quit");
	else
		text = format_text("%zu of %zu  Left/Right  w worst  a all  ? keys  q quit",
				   stored->position + 1, stored->count);
	lines_add(footer, STYLE_HEADING, text);
}

static void add_tables(struct lines *body, struct screen *screen, size_t footer_rows)
{
	const struct frame *frame = &screen->frame;
	size_t count = frame->rows.count;

	add_title(body, frame);
	add_device_table(body, frame, screen->choices, COLS, DEVICE_ROWS);
	add_notes(body, &frame->alerts);
	lines_add(body, STYLE_PLAIN, allocated(strdup("")));

	/* The status and the headings take a line each. */
	screen->page_rows = MAX(LINES - (int)(body->count + 2 + footer_rows), 1);
	screen->first_row = MIN(screen->first_row, count - MIN(count, screen->page_rows));
	add_status(body, screen);
	add_cgroup_table(body, frame, screen->choices, COLS, screen->first_row, screen->page_rows);
}

static void draw(struct screen *screen)
{
	const struct stored *stored = screen->stored;
	struct lines body = {}, footer = {};

	if (!screen->shows_help)
		add_notes(&footer, &screen->frame.hints);
	if (screen->message)
		lines_wrap(&footer, STYLE_TITLE, screen->message, COLS);
	add_keys(&footer, screen);

	if (screen->shows_help)
		add_key_help(&body, screen->choices->source);
	else if (screen->frame.window)
		add_tables(&body, screen, footer.count);
	else if (stored)
		lines_wrap(&body, STYLE_TITLE, describe_gap(&stored->intervals[stored->position]).text, COLS);
	else
		lines_wrap(&body, STYLE_TITLE, screen->live->schedule.module_gone ?
			   "The module is not loaded." : "Measuring the first interval...", COLS);
	terminal_draw(&body, &footer);
	lines_free(&body);
	lines_free(&footer);
}

void screen_run(struct screen *screen)
{
	struct live *live = screen->live;

	terminal_open();
	if (live) {
		/* The last interval of a count stays on the screen for as long as the others. */
		live->schedule.count += live->schedule.count > 0;
		schedule_next(&live->schedule);
	}
	for (;;) {
		bool is_running = live && !screen->is_paused;
		int key;

		rebuild(screen);
		draw(screen);
		key = terminal_wait(is_running ? live->schedule.deadline_ns : FOREVER);
		if (key == 'q' && !screen->shows_help)
			break;
		if (key != ERR && key != KEY_RESIZE)
			screen_press(screen, key);
		/* Also after a key, or one that is held down would stop the clock. */
		if (!live || screen->is_paused || clock_ns(CLOCK_MONOTONIC) < live->schedule.deadline_ns)
			continue;
		if (!schedule_next(&live->schedule))
			break;
		live_read(live);
	}
	frame_free(&screen->frame);
	free(screen->message);
}
