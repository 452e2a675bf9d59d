// SPDX-License-Identifier: GPL-2.0
/* A timeline as a picture: for each device, a heat map of latency above its throughput. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/escape.h"
#include "util/message.h"
#include "util/units.h"
#include "view/timeline.h"

/* The layout, in pixels. */
#define WIDTH		1000
#define HEADER		56
#define LEFT		96
#define PLOT_WIDTH	780
#define LEGEND		(LEFT + PLOT_WIDTH + 16)
#define HEAT_TOP	28
#define HEAT_HEIGHT	240
#define FLOW_TOP	(HEAT_TOP + HEAT_HEIGHT + 18)
#define FLOW_HEIGHT	110
#define PANEL_HEIGHT	(FLOW_TOP + FLOW_HEIGHT + 60)

#define BUCKETS_PER_OCTAVE	8
/* Three octaves always hold two of the marks at 1, 2 and 5 times a power of ten. */
#define MIN_ROWS		(3 * BUCKETS_PER_OCTAVE)
#define NR_SHADES		32

static const char *const flow_colours[NR_FLOWS] = { "#0072b2", "#d55e00" };

/* The ranges of a panel. Rates are per second. */
struct plot {
	FILE *out;
	const struct timeline *timeline;
	const struct panel *panel;
	int first_row, last_row;
	double least_rate, most_rate, most_flow;
};

static void put_text(FILE *out, double x, double y, const char *attributes, const char *text)
{
	char *safe = escape(text, ESCAPE_XML);

	fprintf(out, "<text x='%.1f' y='%.1f' %s>%s</text>\n", x, y, attributes, safe);
	free(safe);
}

static void put_line(FILE *out, double x1, double y1, double x2, double y2, const char *colour)
{
	fprintf(out, "<path d='M%.1f %.1fL%.1f %.1f' stroke='%s'/>\n", x1, y1, x2, y2, colour);
}

static void put_frame(FILE *out, int top, int height, const char *title)
{
	char turned[80];

	fprintf(out, "<rect x='%d' y='%d' width='%d' height='%d' fill='none' stroke='#555'/>\n",
		LEFT, top, PLOT_WIDTH, height);
	snprintf(turned, sizeof(turned), "text-anchor='middle' transform='rotate(-90 22 %d)'",
		 top + height / 2);
	put_text(out, 22, top + height / 2, turned, title);
}

/* A grid line with its value. */
static void put_level(FILE *out, double y, const char *text)
{
	put_line(out, LEFT - 4, y, LEFT + PLOT_WIDTH, y, "#ddd");
	put_text(out, LEFT - 8, y + 4, "text-anchor='end'", text);
}

/* From pale to dark, so that it also reads in grey. */
static void put_cell(FILE *out, double x, double y, double width, double height, int shade)
{
	static const double stops[][3] = {
		{ 253, 214, 130 }, { 246, 140, 60 }, { 205, 50, 70 }, { 110, 20, 110 }, { 25, 10, 60 },
	};
	double position = shade * (ARRAY_SIZE(stops) - 1.0) / NR_SHADES;
	int stop = position;

	fprintf(out, "<rect x='%.2f' y='%.2f' width='%.2f' height='%.2f' fill='#", x, y, width, height);
	for (int i = 0; i < 3; i++)
		fprintf(out, "%02x", (unsigned int)(stops[stop][i] +
			(position - stop) * (stops[stop + 1][i] - stops[stop][i])));
	fputs("'/>\n", out);
}

/* On an axis, 1ms reads better than 1.00ms. */
static struct figure mark(double value, enum iotally_unit unit)
{
	struct figure long_form = human(value, unit), figure;
	char *suffix;
	double number = strtod(long_form.text, &suffix);

	snprintf(figure.text, sizeof(figure.text), "%g%.8s", number, suffix);
	return figure;
}

/* The least of 1, 2 and 5 times a power of ten that is not below @value. */
static double round_up(double value)
{
	double power = pow(10, floor(log10(value)));

	return power * (value <= power ? 1 : value <= 2 * power ? 2 : value <= 5 * power ? 5 : 10);
}

static double total_ns(const struct timeline *timeline)
{
	return fmax(timeline->edges_ns[timeline->nr_columns], 1);
}

static double time_x(const struct plot *plot, double ns)
{
	return LEFT + PLOT_WIDTH * ns / total_ns(plot->timeline);
}

/* Rounded as it is printed, or a seam would show between two cells. */
static double column_x(const struct plot *plot, size_t column)
{
	return round(4 * time_x(plot, plot->timeline->edges_ns[column])) / 4;
}

static double column_rate(const struct plot *plot, size_t column, double amount)
{
	const double *edges = plot->timeline->edges_ns + column;

	return edges[1] > edges[0] ? amount * NSEC_PER_SEC / (edges[1] - edges[0]) : 0;
}

/* The height of the upper edge of a row, which need not be whole. */
static double row_y(const struct plot *plot, double row)
{
	return HEAT_TOP + HEAT_HEIGHT * (plot->last_row - row) / (plot->last_row - plot->first_row + 1);
}

static void find_ranges(struct plot *plot)
{
	int margin;

	plot->first_row = NR_BUCKETS;
	plot->least_rate = INFINITY;
	for (size_t column = 0; column < plot->timeline->nr_columns; column++) {
		const struct slice *slice = &plot->panel->slices[column];

		for (int row = 0; row < NR_BUCKETS; row++) {
			double rate = column_rate(plot, column, slice->counts[row]);

			if (!rate)
				continue;
			plot->first_row = fmin(plot->first_row, row);
			plot->last_row = fmax(plot->last_row, row);
			plot->least_rate = fmin(plot->least_rate, rate);
			plot->most_rate = fmax(plot->most_rate, rate);
		}
		for (size_t i = 0; i < NR_FLOWS; i++)
			plot->most_flow = fmax(plot->most_flow,
					       column_rate(plot, column, slice->bytes[i]));
	}
	margin = fmax((MIN_ROWS - (plot->last_row - plot->first_row)) / 2, 2);
	plot->first_row -= margin;
	plot->last_row += margin;
	/* One decade at least, with the most in the darkest shade. */
	plot->least_rate = fmin(plot->least_rate, plot->most_rate / 10);
}

static void draw_latency_axis(const struct plot *plot)
{
	static const int multiples[] = { 1, 2, 5 };
	bool wide = plot->last_row - plot->first_row > 12 * BUCKETS_PER_OCTAVE;

	for (double decade = 10; decade < 1e13; decade *= 10) {
		for (size_t i = 0; i < (wide ? 1 : ARRAY_SIZE(multiples)); i++) {
			double ns = decade * multiples[i];
			double row = log2(ns / NSEC_PER_SEC) * BUCKETS_PER_OCTAVE - FIRST_BUCKET;

			if (row >= plot->first_row - 1 && row <= plot->last_row)
				put_level(plot->out, row_y(plot, row), mark(ns, IOTALLY_UNIT_NS).text);
		}
	}
}

static void draw_heat_legend(const struct plot *plot)
{
	const double top = HEAT_TOP + 22, height = HEAT_HEIGHT - 22, step = height / NR_SHADES;

	put_text(plot->out, LEGEND, HEAT_TOP + 10, "", "I/Os per second");
	fputs("<g class='legend' shape-rendering='crispEdges'>\n", plot->out);
	for (int shade = 0; shade < NR_SHADES; shade++)
		put_cell(plot->out, LEGEND, top + height - (shade + 1) * step, 16, step, shade);
	fputs("</g>\n", plot->out);
	for (int i = 0; i <= 4; i++) {
		double rate = plot->least_rate * pow(plot->most_rate / plot->least_rate, i / 4.0);

		put_text(plot->out, LEGEND + 22, top + height - height * i / 4 + 4, "",
			 mark(rate, IOTALLY_UNIT_COUNT).text);
	}
}

/* Shades are logarithmic, so that one slow I/O shows beside a million fast ones. */
static void draw_heat(const struct plot *plot)
{
	double range = log(plot->most_rate / plot->least_rate);

	draw_latency_axis(plot);
	fputs("<g class='heat' shape-rendering='crispEdges'>\n", plot->out);
	for (size_t column = 0; column < plot->timeline->nr_columns; column++) {
		double x = column_x(plot, column), width = column_x(plot, column + 1) - x;

		for (int row = 0; row < NR_BUCKETS; row++) {
			double rate = column_rate(plot, column, plot->panel->slices[column].counts[row]);
			double y = row_y(plot, row);

			if (rate)
				put_cell(plot->out, x, y, width, row_y(plot, row - 1) - y,
					 fmin(NR_SHADES * log(rate / plot->least_rate) / range,
					      NR_SHADES - 1));
		}
	}
	fputs("</g>\n", plot->out);
	draw_heat_legend(plot);
}

static void draw_flows(const struct plot *plot)
{
	double most = fmax(plot->most_flow, 4), unit = exp2(10 * floor(log2(most) / 10));
	double step = round_up(most / unit / 4) * unit, top = ceil(most / step) * step;
	const double bottom = FLOW_TOP + FLOW_HEIGHT;

	for (double level = 0; level <= top; level += step)
		put_level(plot->out, bottom - FLOW_HEIGHT * level / top,
			  mark(level, IOTALLY_UNIT_BYTES).text);

	for (size_t i = 0; i < NR_FLOWS && plot->panel->flows[i]; i++) {
		/* The second is dashed, so that the first shows through when they are equal. */
		const char *dashes = i ? "5 2" : "none";

		fprintf(plot->out, "<g class='flow' fill='none' stroke='%s' stroke-width='1.5' stroke-dasharray='%s'>\n<path d='",
			flow_colours[i], dashes);
		for (size_t column = 0; column < plot->timeline->nr_columns; column++) {
			double rate = column_rate(plot, column, plot->panel->slices[column].bytes[i]);

			fprintf(plot->out, "%c%.1f %.1fH%.1f", column ? 'L' : 'M', column_x(plot, column),
				bottom - FLOW_HEIGHT * rate / top, column_x(plot, column + 1));
		}
		fprintf(plot->out, "'/>\n<path d='M%d %zuh18'/>\n</g>\n", LEGEND, FLOW_TOP + 8 + 18 * i);
		put_text(plot->out, LEGEND + 22, FLOW_TOP + 12 + 18 * i, "", plot->panel->flows[i]);
	}
}

static void draw_time_axis(const struct plot *plot)
{
	double total = total_ns(plot->timeline), seconds = total / NSEC_PER_SEC;
	double unit = NSEC_PER_SEC * (seconds > 3 * 3600 ? 3600 : seconds > 300 ? 60 : 1);
	double step = round_up(total / unit / 10);
	const double bottom = FLOW_TOP + FLOW_HEIGHT;
	char text[64];

	for (int i = 0; i * step * unit <= total; i++) {
		double x = time_x(plot, i * step * unit);

		put_line(plot->out, x, HEAT_TOP + HEAT_HEIGHT, x, HEAT_TOP + HEAT_HEIGHT + 4, "#555");
		put_line(plot->out, x, bottom, x, bottom + 4, "#555");
		snprintf(text, sizeof(text), "%g", i * step);
		put_text(plot->out, x, bottom + 18, "text-anchor='middle'", text);
	}
	snprintf(text, sizeof(text), "time (%s)",
		 unit == NSEC_PER_SEC ? "seconds" : unit == 60 * NSEC_PER_SEC ? "minutes" : "hours");
	put_text(plot->out, LEFT + PLOT_WIDTH / 2, bottom + 36, "text-anchor='middle'", text);
}

static void draw_panel(struct plot *plot)
{
	find_ranges(plot);
	put_text(plot->out, LEFT, HEAT_TOP - 8, "font-size='14' font-weight='bold'",
		 plot->panel->label);
	if (plot->most_rate)
		draw_heat(plot);
	else
		put_text(plot->out, LEFT + PLOT_WIDTH / 2, HEAT_TOP + HEAT_HEIGHT / 2,
			 "text-anchor='middle'", "No I/O was timed.");
	put_frame(plot->out, HEAT_TOP, HEAT_HEIGHT, plot->panel->latency ?: "latency");
	draw_flows(plot);
	put_frame(plot->out, FLOW_TOP, FLOW_HEIGHT, "throughput per second");
	draw_time_axis(plot);
}

void timeline_draw(const struct timeline *timeline, const char *title, FILE *out)
{
	size_t height = HEADER + timeline->nr_panels * PANEL_HEIGHT;
	char *span = format_text("%s from %s", human(total_ns(timeline), IOTALLY_UNIT_NS).text,
				 human_date(timeline->began_realtime_ns).text);

	fprintf(out, "<?xml version='1.0' encoding='UTF-8'?>\n"
		"<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%zu' viewBox='0 0 %d %zu'\n"
		" font-family='sans-serif' font-size='12' fill='#222'>\n"
		"<rect width='100%%' height='100%%' fill='white'/>\n", WIDTH, height, WIDTH, height);
	put_text(out, LEFT, 26, "font-size='17' font-weight='bold'", title);
	put_text(out, LEFT, 44, "", timeline->nr_panels ? span : "No device did any I/O.");
	for (size_t i = 0; i < timeline->nr_panels; i++) {
		struct plot plot = { .out = out, .timeline = timeline, .panel = timeline->panels[i] };

		fprintf(out, "<g transform='translate(0 %zu)'>\n", HEADER + i * PANEL_HEIGHT);
		draw_panel(&plot);
		fputs("</g>\n", out);
	}
	fputs("</svg>\n", out);
	free(span);
}
