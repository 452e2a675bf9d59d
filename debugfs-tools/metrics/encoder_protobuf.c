// SPDX-License-Identifier: GPL-2.0
/* Prometheus's protobuf format, with native histograms. */
#include <limits.h>
#include <stdlib.h>

#include "metrics/encoder.h"
#include "metrics/metrics.pb-c.h"
#include "util/message.h"

/* A native histogram has 2^schema buckets to each power of two. */
#define LATENCY_SCHEMA	3
#define LOG2_SCHEMA	0

static const Prom__Family__Type types[] = {
	[FAMILY_COUNTER] = PROM__FAMILY__TYPE__COUNTER,
	[FAMILY_GAUGE] = PROM__FAMILY__TYPE__GAUGE,
	[FAMILY_HISTOGRAM] = PROM__FAMILY__TYPE__HISTOGRAM,
	[FAMILY_INFO] = PROM__FAMILY__TYPE__GAUGE,
};

/* The messages that one bucket may need. */
struct bucket_room {
	Prom__Edge edge;
	Prom__Span span;
};

/*
 * Messages that follow each other are read as one, with their repeated fields
 * joined. So a family is packed piece by piece, and is never a tree in memory.
 */
static void put_piece(struct encoder *encoder, const Prom__Family *piece)
{
	uint8_t *packed = allocated(malloc(prom__family__get_packed_size(piece)));

	fwrite(packed, 1, prom__family__pack(piece, packed), encoder->pending.file);
	free(packed);
}

static void begin_family(struct encoder *encoder)
{
	const struct family *family = encoder->family;
	Prom__Family piece = PROM__FAMILY__INIT;

	piece.name = format_text("%s%s", family->name, family_suffix(family));
	piece.help = (char *)family->help;
	piece.has_type = true;
	piece.type = types[family->type];
	buffer_open(&encoder->pending);
	put_piece(encoder, &piece);
	free(piece.name);
}

/* Each family follows its size, as a varint. */
static void end_family(struct encoder *encoder)
{
	struct buffer *pending = &encoder->pending;
	FILE *out = encoder->output.file;
	size_t size;

	buffer_close(pending);
	for (size = pending->size; size >= 0x80; size >>= 7)
		putc((size & 0x7f) | 0x80, out);
	putc(size, out);
	fwrite(pending->data, 1, pending->size, out);
	free(pending->data);
}

static void add_classic(Prom__Histogram *message, struct bucket_room *room,
			const struct family *family, const struct reading *reading)
{
	for_each_classic_edge(bucket, family) {
		Prom__Edge *edge = &room[message->n_edges].edge;

		prom__edge__init(edge);
		edge->count_up_to = count_up_to(reading, bucket);
		edge->edge = family_edge(family, bucket);
		message->edges[message->n_edges++] = edge;
	}
}

/* The kernel's first bucket reaches down to 0, which makes it the zero bucket. */
static void add_native(Prom__Histogram *message, struct bucket_room *room,
		       const struct family *family, const struct reading *reading)
{
	const struct iotally_field *shape = family_shape(family);
	bool latency = iotally_field_kind(shape) == IOTALLY_KIND_LATENCY;
	int first = iotally_field_first_bucket(shape), span_end = 0;
	Prom__Span *span = NULL;
	uint64_t previous = 0;

	/* Powers of two in nanoseconds are the edges of no schema in seconds. */
	if (!latency && family->unit == IOTALLY_UNIT_NS)
		return;

	message->has_schema = true;
	message->schema = latency ? LATENCY_SCHEMA : LOG2_SCHEMA;
	message->has_zero_edge = true;
	message->zero_edge = family_edge(family, first);
	message->has_zero_count = true;
	message->zero_count = count_up_to(reading, first);

	for (size_t i = 0; i < reading->nr_buckets; i++) {
		uint64_t count = reading->buckets[i].value;
		int bucket = reading->buckets[i].bucket;

		if (bucket <= first || bucket > iotally_field_last_bucket(shape))
			continue;
		if (!span || bucket != span_end) {
			span = &room[message->n_spans].span;
			prom__span__init(span);
			span->gap = bucket - span_end;
			message->spans[message->n_spans++] = span;
		}
		span->length++;
		span_end = bucket + 1;
		message->deltas[message->n_deltas++] = count - previous;
		previous = count;
	}
}

static void put_series(struct encoder *encoder, const struct sample *sample, Prom__Series series)
{
	Prom__Label labels[MAX_LABELS], *label_list[MAX_LABELS];
	Prom__Family piece = PROM__FAMILY__INIT;
	Prom__Series *series_list = &series;

	for (size_t i = 0; i < sample->nr_labels; i++) {
		prom__label__init(&labels[i]);
		labels[i].name = (char *)sample->labels[i].name;
		labels[i].value = (char *)sample->labels[i].value;
		label_list[i] = &labels[i];
	}
	series.labels = label_list;
	series.n_labels = sample->nr_labels;
	piece.series = &series_list;
	piece.n_series = 1;
	put_piece(encoder, &piece);
}

/* It carries the classic buckets too, for a Prometheus that takes no native ones. */
static void put_histogram(struct encoder *encoder, const struct sample *sample)
{
	const struct family *family = encoder->family;
	size_t nr_buckets = iotally_field_last_bucket(family_shape(family)) -
			    iotally_field_first_bucket(family_shape(family));
	struct bucket_room *room = allocated(calloc(nr_buckets, sizeof(*room)));
	Prom__Histogram message = PROM__HISTOGRAM__INIT;
	Prom__Series series = PROM__SERIES__INIT;

	message.count = count_up_to(&sample->reading, INT_MAX);
	message.sum = family_scale(family, sample->reading.value);
	message.edges = allocated(calloc(nr_buckets, sizeof(*message.edges)));
	message.spans = allocated(calloc(nr_buckets, sizeof(*message.spans)));
	message.deltas = allocated(calloc(nr_buckets, sizeof(*message.deltas)));
	add_classic(&message, room, family, &sample->reading);
	add_native(&message, room, family, &sample->reading);
	series.histogram = &message;
	put_series(encoder, sample, series);

	free(message.deltas);
	free(message.spans);
	free(message.edges);
	free(room);
}

static void put_sample(struct encoder *encoder, const struct sample *sample)
{
	Prom__Series series = PROM__SERIES__INIT;
	Prom__Value value = PROM__VALUE__INIT;

	if (encoder->family->type == FAMILY_HISTOGRAM) {
		put_histogram(encoder, sample);
		return;
	}
	value.value = family_scale(encoder->family, sample->reading.value);
	if (encoder->family->type == FAMILY_COUNTER)
		series.counter = &value;
	else
		series.gauge = &value;
	put_series(encoder, sample, series);
}

const struct format protobuf_format = {
	.name = "protobuf",
	.content_type = "application/vnd.google.protobuf; proto=io.prometheus.client.MetricFamily; encoding=delimited",
	.trailer = "",
	.begin = begin_family,
	.sample = put_sample,
	.end = end_family,
};
