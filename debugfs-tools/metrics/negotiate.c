// SPDX-License-Identifier: GPL-2.0
/* Choose an exposition format, by name or from an HTTP Accept header, and a content coding. */
#include <stdlib.h>
#include <string.h>

#include "metrics/encoder.h"
#include "util/message.h"

#define BLANKS		" \t"
#define MAX_NEEDS	2

/* A client that names one of these parameters must give this value. */
static const struct offer {
	const struct format *format;
	struct label needs[MAX_NEEDS];
	/* A client that leaves them out asks for something else. */
	bool mandatory;
} offers[] = {
	{ &text_format, { { "version", "0.0.4" } }, false },
	{ &openmetrics_format, { { "version", "1.0.0" } }, false },
	{ &protobuf_format,
	  { { "proto", "io.prometheus.client.MetricFamily" }, { "encoding", "delimited" } }, true },
};

const struct format *format_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(offers); i++)
		if (!strcmp(offers[i].format->name, name))
			return offers[i].format;
	return NULL;
}

/* Cut the next item off a list, without the blanks and quotes around it. */
static char *next_item(char **list, const char *separator)
{
	char *item = strsep(list, separator), *end;

	if (!item)
		return "";
	item += strspn(item, BLANKS "\"");
	for (end = item + strlen(item); end > item && strchr(BLANKS "\"", end[-1]);)
		*--end = '\0';
	return item;
}

static const struct offer *find_offer(const char *media_type)
{
	size_t length = strlen(media_type);

	if (!strcmp(media_type, "*/*") || !strcasecmp(media_type, "text/*"))
		return &offers[0];
	for (size_t i = 0; i < ARRAY_SIZE(offers); i++) {
		const char *offered = offers[i].format->content_type;

		if (!strncasecmp(offered, media_type, length) && offered[length] == ';')
			return &offers[i];
	}
	return NULL;
}

/* How much a client with these parameters wants the offer: 0 for not at all. */
static double quality_of(const struct offer *offer, char *parameters)
{
	unsigned int met = 0;
	double quality = 1;

	while (parameters) {
		char *rest = next_item(&parameters, ";");
		const char *name = next_item(&rest, "="), *value = next_item(&rest, "");

		if (!strcasecmp(name, "q"))
			quality = strtod(value, NULL);
		for (size_t i = 0; i < MAX_NEEDS && offer->needs[i].name; i++) {
			if (strcasecmp(name, offer->needs[i].name))
				continue;
			if (strcmp(value, offer->needs[i].value))
				return 0;
			met |= 1 << i;
		}
	}
	return offer->mandatory && met != (1 << MAX_NEEDS) - 1 ? 0 : quality;
}

const struct format *format_negotiate(const char *accept)
{
	char *copy = allocated(strdup(accept ?: "")), *ranges = copy;
	const struct format *best = &text_format;
	double best_quality = 0;

	while (ranges) {
		char *range = next_item(&ranges, ",");
		const struct offer *offer = find_offer(next_item(&range, ";"));
		double quality = offer ? quality_of(offer, range) : 0;

		if (quality > best_quality) {
			best = offer->format;
			best_quality = quality;
		}
	}
	free(copy);
	return best;
}

bool accepts_gzip(const char *codings)
{
	static const struct offer coding;
	char *copy = allocated(strdup(codings ?: "")), *rest = copy;
	double named = -1, any = 0;

	while (rest) {
		char *parameters = next_item(&rest, ",");
		const char *name = next_item(&parameters, ";");

		if (!strcasecmp(name, "gzip"))
			named = quality_of(&coding, parameters);
		else if (!strcmp(name, "*"))
			any = quality_of(&coding, parameters);
	}
	free(copy);
	return (named < 0 ? any : named) > 0;
}
