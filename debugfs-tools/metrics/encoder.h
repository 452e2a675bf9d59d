/* SPDX-License-Identifier: GPL-2.0 */
/* The exposition formats of Prometheus. */
#ifndef IOTALLY_ENCODER_H
#define IOTALLY_ENCODER_H

#include <stdio.h>

#include "metrics/family.h"
#include "metrics/tally.h"
#include "util/output.h"

#define MAX_LABELS	10

/* One series, or one histogram. The values of labels are printable UTF-8. */
struct sample {
	struct label labels[MAX_LABELS];
	size_t nr_labels;
	struct reading reading;
};

struct encoder;

/**
 * struct format - an exposition format
 * @name: what --format calls it
 * @content_type: its media type and the parameters that an Accept header may name
 * @trailer: what follows the last family
 * @begin: starts the encoder's family, which has at least one sample
 * @sample: adds to it
 * @end: finishes it, or is NULL
 */
struct format {
	const char *name;
	const char *content_type;
	const char *trailer;
	void (*begin)(struct encoder *encoder);
	void (*sample)(struct encoder *encoder, const struct sample *sample);
	void (*end)(struct encoder *encoder);
};

extern const struct format text_format;
extern const struct format openmetrics_format;
extern const struct format protobuf_format;

/* The format of that name, or NULL. */
const struct format *format_find(const char *name);

/* The format that an HTTP Accept header, which may be NULL, prefers. The default is text. */
const struct format *format_negotiate(const char *accept);

/* Whether an HTTP Accept-Encoding header, which may be NULL, allows gzip. */
bool accepts_gzip(const char *codings);

struct encoder {
	const struct format *format;
	const struct family *family;
	struct buffer output;
	/* For a format that needs a family's size before its content. */
	struct buffer pending;
};

void encoder_open(struct encoder *encoder, const struct format *format);

/* A family's samples must follow each other, and it must last until the next call. */
void encoder_add(struct encoder *encoder, const struct family *family, const struct sample *sample);

/* End the family now, so that it need not last. */
void encoder_end_family(struct encoder *encoder);

/* Closes the encoder's output. */
void encoder_close(struct encoder *encoder);

#endif /* IOTALLY_ENCODER_H */
