/* SPDX-License-Identifier: GPL-2.0 */
/* Aligned tables, on libsmartcols. Cells and headings are escaped for a terminal. */
#ifndef IOTALLY_TABLE_H
#define IOTALLY_TABLE_H

#include <libsmartcols.h>
#include <stdbool.h>
#include <stdio.h>

/* The headings end with NULL. The first @nr_left columns hold text, the others figures. */
struct libscols_table *table_new(const char *const *headings, size_t nr_left);
struct libscols_column *table_add_column(struct libscols_table *table, const char *heading,
					 int flags);

/* A column that is at least @width wide, whatever its cells hold. */
void table_add_wide_column(struct libscols_table *table, const char *heading, int flags, int width);

/* A row with the cells up to NULL. */
__attribute__((__sentinel__))
struct libscols_line *table_add_row(struct libscols_table *table, ...);
void table_set_cell(struct libscols_line *row, size_t column, const char *text);

/* Put @text on a line of its own above the row, so that it widens no column. */
void table_set_caption(struct libscols_line *row, const char *text);

/*
 * Print the table, unless it has no rows, and free it. *@follows says whether a
 * blank line must part it from earlier output, and is kept up to date.
 */
void table_print(struct libscols_table *table, FILE *out, bool *follows);

#endif /* IOTALLY_TABLE_H */
