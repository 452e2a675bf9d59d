// SPDX-License-Identifier: GPL-2.0
/* What the keys of top's screen do. */
#include <curses.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "select/select.h"
#include "top/screen.h"
#include "util/message.h"

#define CONTROL_L	12
#define ESCAPE		27

void add_key_help(struct lines *lines, const struct source *source)
{
	static const char *const help[] = {
		"n           Sort by name",
		"d, D        Show the cgroups of the next or previous device",
		"Esc         Show those of all devices",
		"-, +        Fold cgroups into their parents, or unfold them",
		"c           Show paths or names",
		"Up, Down    Scroll; also PgUp, PgDn, Home and End",
		"Space       Pause",
		"Left, Right Step through a recording or a history",
		"w, a        Its interval with the slowest I/O, or all of it",
		"q           Quit",
	};

	lines_add(lines, STYLE_HEADING, format_text("Key         Effect"));
	for (const struct sort_key *sort = source->top->sort_keys; sort->key; sort++)
		if (sort->help)
			lines_add(lines, STYLE_PLAIN, allocated(strdup(sort->help)));
	for (size_t i = 0; i < ARRAY_SIZE(help); i++)
		lines_add(lines, STYLE_PLAIN, allocated(strdup(help[i])));
}

/* Go by name, which unlike the table's order holds still. Past the last come all devices. */
static void choose_device(struct screen *screen, int direction)
{
	const struct iotally_device *current = NULL, *next = NULL;
	const struct frame *frame = &screen->frame;
	struct choices *choices = screen->choices;

	for (size_t i = 0; i < frame->nr_devices; i++)
		if (!strcmp(choices->device ?: "", iotally_device_name(frame->devices[i])))
			current = frame->devices[i];
	for (size_t i = 0; direction && i < frame->nr_devices; i++) {
		const struct iotally_device *device = frame->devices[i];

		if ((!current || (direction * compare_devices(device, current) > 0 &&
				  strcmp(choices->device, iotally_device_name(device)))) &&
		    (!next || direction * compare_devices(device, next) < 0))
			next = device;
	}
	free(choices->device);
	choices->device = next ? allocated(strdup(iotally_device_name(next))) : NULL;
}

static void fold(struct screen *screen, bool deeper)
{
	unsigned int max = screen->frame.rows.max_depth, *depth = &screen->choices->depth;

	if (deeper)
		*depth = *depth && *depth + 1 < max ? *depth + 1 : 0;
	else
		*depth = MAX(*depth ? MIN(*depth, max) : max, 2) - 1;
}

/* Drawing keeps the result from passing the end. */
static bool scroll_by_key(struct screen *screen, int key)
{
	size_t step = key == KEY_UP || key == KEY_DOWN ? 1 :
		      key == KEY_PPAGE || key == KEY_NPAGE ? screen->page_rows : screen->frame.rows.count;

	if (key == KEY_UP || key == KEY_PPAGE || key == KEY_HOME)
		screen->first_row -= MIN(step, screen->first_row);
	else if (key == KEY_DOWN || key == KEY_NPAGE || key == KEY_END)
		screen->first_row += step;
	else
		return false;
	return true;
}

static void step_by_key(struct screen *screen, int key)
{
	struct stored *stored = screen->stored;
	size_t position = stored->position, last = stored->count - 1;

	if (key == KEY_RIGHT)
		position = position == WHOLE_SPAN ? 0 : MIN(position + 1, last);
	else if (key == KEY_LEFT)
		position = position == WHOLE_SPAN ? last : position - (position > 0);
	else if (key == 'w' || key == 'a')
		position = key == 'w' ? stored->worst : WHOLE_SPAN;
	if (position != stored->position && !stored_seek(stored, position))
		screen->message = format_text("A pipe can be read only once: save it to a file to step through it");
}

static bool choose_by_key(struct screen *screen, int key)
{
	const struct source_top *top = screen->choices->source->top;
	const struct sort_key *sort = top->sort_keys;

	while (sort->key && sort->key != key)
		sort++;
	if (sort->key)
		screen->choices->sort = find_column(top->row_columns, sort->column);
	else if (key == 'n')
		screen->choices->sort = NULL;
	else if (key == 'd' || key == 'D' || key == ESCAPE)
		choose_device(screen, key == ESCAPE ? 0 : key == 'd' ? 1 : -1);
	else if (key == '-' || key == '+' || key == '=')
		fold(screen, key != '-');
	else
		return false;
	return true;
}

void screen_press(struct screen *screen, int key)
{
	free(screen->message);
	screen->message = NULL;

	if (screen->shows_help || key == '?' || key == 'h')
		screen->shows_help = !screen->shows_help;
	else if (key == CONTROL_L)
		clearok(curscr, true);
	else if (key == 'c')
		screen->choices->paths = !screen->choices->paths;
	else if (key == ' ' && screen->live)
		screen->is_paused = !screen->is_paused;
	else if (choose_by_key(screen, key))
		screen->first_row = 0;
	else if (!scroll_by_key(screen, key) && screen->stored)
		step_by_key(screen, key);
}
