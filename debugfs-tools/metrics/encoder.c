// SPDX-License-Identifier: GPL-2.0
/* What the exposition formats share. */
#include "metrics/encoder.h"
#include "util/message.h"

void encoder_open(struct encoder *encoder, const struct format *format)
{
	*encoder = (struct encoder){ .format = format };
	buffer_open(&encoder->output);
}

void encoder_end_family(struct encoder *encoder)
{
	if (encoder->family && encoder->format->end)
		encoder->format->end(encoder);
	encoder->family = NULL;
}

void encoder_add(struct encoder *encoder, const struct family *family, const struct sample *sample)
{
	if (family != encoder->family) {
		encoder_end_family(encoder);
		encoder->family = family;
		encoder->format->begin(encoder);
	}
	encoder->format->sample(encoder, sample);
}

void encoder_close(struct encoder *encoder)
{
	encoder_end_family(encoder);
	fputs(encoder->format->trailer, encoder->output.file);
	buffer_close(&encoder->output);
}
