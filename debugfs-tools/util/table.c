// SPDX-License-Identifier: GPL-2.0
/* Aligned tables, on libsmartcols. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "util/escape.h"
#include "util/message.h"
#include "util/table.h"

struct libscols_column *table_add_column(struct libscols_table *table, const char *heading,
					 int flags)
{
	char *safe = escape(heading, ESCAPE_TERMINAL);
	struct libscols_column *column = allocated(scols_table_new_column(table, safe, 0, flags));

	free(safe);
	return column;
}

/* libsmartcols ignores a width hint when no cell is wider than the heading. */
void table_add_wide_column(struct libscols_table *table, const char *heading, int flags, int width)
{
	char *padded = format_text("%*s", flags & SCOLS_FL_RIGHT ? width : -width, heading);

	table_add_column(table, padded, flags);
	free(padded);
}

struct libscols_table *table_new(const char *const *headings, size_t nr_left)
{
	struct libscols_table *table = allocated(scols_new_table());

	/* A narrow terminal must not cut or drop figures. */
	scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
	scols_table_enable_noencoding(table, true);
	scols_table_enable_ascii(table, !locale_is_utf8());
	for (size_t i = 0; headings && headings[i]; i++)
		table_add_column(table, headings[i], i < nr_left ? 0 : SCOLS_FL_RIGHT);
	return table;
}

void table_set_cell(struct libscols_line *row, size_t column, const char *text)
{
	scols_line_refer_data(row, column, escape(text, ESCAPE_TERMINAL));
}

struct libscols_line *table_add_row(struct libscols_table *table, ...)
{
	struct libscols_line *row = allocated(scols_table_new_line(table, NULL));
	const char *text;
	va_list cells;

	va_start(cells, table);
	for (size_t i = 0; (text = va_arg(cells, const char *)); i++)
		table_set_cell(row, i, text);
	va_end(cells);
	return row;
}

void table_set_caption(struct libscols_line *row, const char *text)
{
	scols_line_set_userdata(row, escape(text, ESCAPE_TERMINAL));
}

/* Empty cells at the end of a row would leave blanks. */
static void print_trimmed(const char *line, FILE *out)
{
	int length = strlen(line);

	while (length && line[length - 1] == ' ')
		length--;
	fprintf(out, "%.*s\n", length, line);
}

static void print_rows(struct libscols_table *table, FILE *out)
{
	struct libscols_iter *rows = allocated(scols_new_iter(SCOLS_ITER_FORWARD));
	struct libscols_line *row;
	char *text = NULL, *rest;

	scols_print_table_to_string(table, &text);
	rest = allocated(text);
	print_trimmed(strsep(&rest, "\n"), out);
	while (rest && !scols_table_next_line(table, rows, &row)) {
		char *caption = scols_line_get_userdata(row);

		if (caption)
			print_trimmed(caption, out);
		free(caption);
		print_trimmed(strsep(&rest, "\n"), out);
	}
	free(text);
	scols_free_iter(rows);
}

void table_print(struct libscols_table *table, FILE *out, bool *follows)
{
	if (!scols_table_is_empty(table)) {
		if (*follows)
			fputc('\n', out);
		*follows = true;
		print_rows(table, out);
	}
	scols_unref_table(table);
}
