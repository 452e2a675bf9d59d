/* SPDX-License-Identifier: GPL-2.0 */
/* top's full screen, and its keys. */
#ifndef IOTALLY_TOP_SCREEN_H
#define IOTALLY_TOP_SCREEN_H

#include "top/feed.h"
#include "top/frame.h"

/**
 * struct screen - one of @live and @stored is NULL
 * @choices: keys change them
 * @live: the running kernel
 * @stored: a recording or a history
 * @frame: what is shown; without a window if there is nothing
 * @first_row: how far the cgroups are scrolled
 * @page_rows: how many of them had room
 * @message: shown until the next key, or NULL
 * @is_paused: no snapshots are taken
 * @shows_help: the keys are listed in place of the tables
 */
struct screen {
	struct choices *choices;
	struct live *live;
	struct stored *stored;
	struct frame frame;
	size_t first_row, page_rows;
	char *message;
	bool is_paused, shows_help;
};

/* Until the user quits, or the schedule ends. */
void screen_run(struct screen *screen);

/* keys.c */
void screen_press(struct screen *screen, int key);
void add_key_help(struct lines *lines, const struct source *source);

#endif /* IOTALLY_TOP_SCREEN_H */
