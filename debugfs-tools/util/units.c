// SPDX-License-Identifier: GPL-2.0
/* Numbers as people read and type them. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "util/units.h"

#define DIGITS		"0123456789"

struct scale {
	const char *suffix;
	double size;
};

static const struct scale counts[] = {
	{ "", 1 }, { "k", 1e3 }, { "M", 1e6 }, { "G", 1e9 }, { "T", 1e12 }, { "P", 1e15 },
	{ "E", 1e18 }, {}
};

static const struct scale bytes[] = {
	{ "B", 1 }, { "KiB", 0x1p10 }, { "MiB", 0x1p20 }, { "GiB", 0x1p30 }, { "TiB", 0x1p40 },
	{ "PiB", 0x1p50 }, { "EiB", 0x1p60 }, {}
};

static const struct scale times[] = {
	{ "ns", 1 }, { "us", 1e3 }, { "ms", 1e6 }, { "s", 1e9 }, { "m", 60e9 }, { "h", 3600e9 },
	{ "d", 86400e9 }, {}
};

static const struct scale *const scales[] = {
	[IOTALLY_UNIT_COUNT] = counts,
	[IOTALLY_UNIT_BYTES] = bytes,
	[IOTALLY_UNIT_NS] = times,
};

struct figure human(double value, enum iotally_unit unit)
{
	const struct scale *scale = scales[unit];
	struct figure figure = { "-" };
	int decimals;

	if (isnan(value))
		return figure;
	/* Move up before rounding would make a fourth digit. */
	while (scale[1].suffix && value / scale->size >= 999.5)
		scale++;
	value /= scale->size;
	decimals = value < 9.995 ? 2 : value < 99.95;
	/* One error in an hour must not read as a rate of zero. */
	while (decimals >= 2 && decimals < 9 && value * exp10(decimals) < 0.95)
		decimals++;
	if (value == floor(value) && (scale->size == 1 || unit == IOTALLY_UNIT_BYTES))
		decimals = 0;
	snprintf(figure.text, sizeof(figure.text), "%.*f%s", decimals, value,
		 value ? scale->suffix : "");
	return figure;
}

struct figure human_total(uint64_t value, enum iotally_unit unit)
{
	struct figure figure;

	if (unit != IOTALLY_UNIT_COUNT)
		return human(value, unit);
	snprintf(figure.text, sizeof(figure.text), "%" PRIu64, value);
	return figure;
}

struct figure human_percent(double percent)
{
	struct figure figure = { "-" };

	if (!isnan(percent))
		snprintf(figure.text, sizeof(figure.text), "%.1f%%", percent);
	return figure;
}

struct figure human_precise_date(uint64_t realtime_ns, int decimals)
{
	time_t seconds = realtime_ns / NSEC_PER_SEC;
	struct figure figure = { "-" };
	char fraction[16], format[32];
	struct tm local;

	snprintf(fraction, sizeof(fraction), ".%09u", (unsigned int)(realtime_ns % NSEC_PER_SEC));
	snprintf(format, sizeof(format), "%%F %%T%.*s %%z", decimals ? decimals + 1 : 0, fraction);
	if (localtime_r(&seconds, &local))
		strftime(figure.text, sizeof(figure.text), format, &local);
	return figure;
}

struct figure human_date(uint64_t realtime_ns)
{
	return human_precise_date(realtime_ns, 0);
}

double ratio(double value, double divisor)
{
	return divisor ? value / divisor : NAN;
}

bool parse_duration(const char *text, uint64_t *ns)
{
	/* strtod() alone would take signs, exponents, hexadecimal and "nan". */
	const char *suffix = text + strspn(text, DIGITS ".");
	char *end;
	double value = strtod(text, &end);

	if (end == text || end != suffix)
		return false;
	for (const struct scale *scale = times; scale->suffix; scale++) {
		if (strcmp(*suffix ? suffix : "s", scale->suffix) || value * scale->size >= 0x1p62)
			continue;
		*ns = llround(value * scale->size);
		return true;
	}
	return false;
}

bool parse_count(const char *text, uint64_t *count)
{
	if (!*text || text[strspn(text, DIGITS)])
		return false;
	errno = 0;
	*count = strtoull(text, NULL, 10);
	return !errno;
}

bool parse_size(const char *text, uint64_t *size)
{
	const char *suffix = text + strspn(text, DIGITS);

	errno = 0;
	*size = strtoull(text, NULL, 10);
	if (suffix == text || errno)
		return false;
	if (!*suffix)
		return true;
	/* A unit may be cut to its first letter. */
	for (const struct scale *scale = bytes; scale->suffix; scale++)
		if (!strncasecmp(suffix, scale->suffix, suffix[1] ? sizeof("KiB") : 1))
			return !__builtin_mul_overflow(*size, (uint64_t)scale->size, size);
	return false;
}

bool parse_quantity(const char *text, enum iotally_unit unit, double *value)
{
	const char *suffix = text + strspn(text, DIGITS ".");
	char *end;

	*value = strtod(text, &end);
	if (end == text || end != suffix)
		return false;
	for (const struct scale *scale = scales[unit]; *suffix && scale->suffix; scale++) {
		/* As in parse_size(), a unit of bytes may be cut to its first letter. */
		if (unit == IOTALLY_UNIT_BYTES ? strncasecmp(suffix, scale->suffix, suffix[1] ? sizeof("KiB") : 1) :
						 strcmp(suffix, scale->suffix))
			continue;
		*value *= scale->size;
		return true;
	}
	return !*suffix;
}
