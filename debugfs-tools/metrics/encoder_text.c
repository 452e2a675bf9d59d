// SPDX-License-Identifier: GPL-2.0
/* The two text formats: Prometheus 0.0.4 and OpenMetrics 1.0.0. */
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "metrics/encoder.h"
#include "util/units.h"

static const char *const type_names[] = {
	[FAMILY_COUNTER] = "counter",
	[FAMILY_GAUGE] = "gauge",
	[FAMILY_HISTOGRAM] = "histogram",
	[FAMILY_INFO] = "info",
};

/* The text is printable, so it has no newline to escape. */
static void put_escaped(FILE *out, const char *text, bool quotes)
{
	for (; *text; text++) {
		if (*text == '\\' || (quotes && *text == '"'))
			putc_unlocked('\\', out);
		putc_unlocked(*text, out);
	}
}

static void put_label(FILE *out, char separator, const char *name, const char *value)
{
	putc_unlocked(separator, out);
	fputs(name, out);
	fputs("=\"", out);
	put_escaped(out, value, true);
	putc_unlocked('"', out);
}

/* Without floating point, so that every digit is right. */
static void put_value(FILE *out, uint64_t value, enum iotally_unit unit)
{
	if (unit == IOTALLY_UNIT_NS)
		fprintf(out, " %llu.%09llu\n", value / NSEC_PER_SEC, value % NSEC_PER_SEC);
	else
		fprintf(out, " %" PRIu64 "\n", value);
}

static void put_series(struct encoder *encoder, const char *suffix, const struct sample *sample,
		       const char *edge)
{
	FILE *out = encoder->output.file;

	fputs(encoder->family->name, out);
	fputs(suffix, out);
	for (size_t i = 0; i < sample->nr_labels; i++)
		put_label(out, i ? ',' : '{', sample->labels[i].name, sample->labels[i].value);
	if (edge)
		put_label(out, ',', "le", edge);
	if (sample->nr_labels)
		putc_unlocked('}', out);
}

/*
 * An edge is a label, so its spelling names the series. This is the canonical
 * one of OpenMetrics, which Prometheus also gives to edges that come as protobuf:
 * 0.5, 1.0, 1.048576e+06. No classic edge has more than 15 digits.
 */
static struct figure spell_edge(double edge)
{
	struct figure figure;
	char *exponent, *end;

	if (edge < 1e6) {
		snprintf(figure.text, sizeof(figure.text), edge == (int)edge ? "%.1f" : "%.15g", edge);
		return figure;
	}
	snprintf(figure.text, sizeof(figure.text), "%.14e", edge);
	exponent = strchr(figure.text, 'e');
	for (end = exponent; end[-1] == '0';)
		end--;
	memmove(end, exponent, strlen(exponent) + 1);
	return figure;
}

static void put_histogram(struct encoder *encoder, const struct sample *sample)
{
	const struct reading *reading = &sample->reading;
	const struct family *family = encoder->family;
	uint64_t count = count_up_to(reading, INT_MAX);
	FILE *out = encoder->output.file;

	for_each_classic_edge(bucket, family) {
		put_series(encoder, "_bucket", sample, spell_edge(family_edge(family, bucket)).text);
		put_value(out, count_up_to(reading, bucket), IOTALLY_UNIT_COUNT);
	}
	put_series(encoder, "_bucket", sample, "+Inf");
	put_value(out, count, IOTALLY_UNIT_COUNT);
	put_series(encoder, "_count", sample, NULL);
	put_value(out, count, IOTALLY_UNIT_COUNT);
	put_series(encoder, "_sum", sample, NULL);
	put_value(out, reading->value, family->unit);
}

static void put_sample(struct encoder *encoder, const struct sample *sample)
{
	if (encoder->family->type == FAMILY_HISTOGRAM) {
		put_histogram(encoder, sample);
		return;
	}
	put_series(encoder, family_suffix(encoder->family), sample, NULL);
	put_value(encoder->output.file, sample->reading.value, encoder->family->unit);
}

static void begin_text(struct encoder *encoder)
{
	const struct family *family = encoder->family;
	FILE *out = encoder->output.file;

	fprintf(out, "# HELP %s%s ", family->name, family_suffix(family));
	put_escaped(out, family->help, false);
	fprintf(out, "\n# TYPE %s%s %s\n", family->name, family_suffix(family),
		type_names[family->type == FAMILY_INFO ? FAMILY_GAUGE : family->type]);
}

static void begin_openmetrics(struct encoder *encoder)
{
	const struct family *family = encoder->family;
	FILE *out = encoder->output.file;

	fprintf(out, "# HELP %s ", family->name);
	put_escaped(out, family->help, true);
	fprintf(out, "\n# TYPE %s %s\n", family->name, type_names[family->type]);
	if (family->unit != IOTALLY_UNIT_COUNT)
		fprintf(out, "# UNIT %s %s\n", family->name,
			family->unit == IOTALLY_UNIT_NS ? "seconds" : "bytes");
}

const struct format text_format = {
	.name = "text",
	.content_type = "text/plain; version=0.0.4; charset=utf-8",
	.trailer = "",
	.begin = begin_text,
	.sample = put_sample,
};

const struct format openmetrics_format = {
	.name = "openmetrics",
	.content_type = "application/openmetrics-text; version=1.0.0; charset=utf-8",
	.trailer = "# EOF\n",
	.begin = begin_openmetrics,
	.sample = put_sample,
};
