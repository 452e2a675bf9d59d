// SPDX-License-Identifier: GPL-2.0
/* Times as people type them: -10m, @SECONDS, or a day, a time of day and a zone. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "history/span.h"
#include "util/message.h"
#include "util/units.h"

#define SECONDS_PER_DAY	86400

struct typed_time {
	struct tm fields;
	uint64_t fraction_ns;
	bool has_day, has_clock, has_zone;
};

/* Move *@text past @format and the blanks after it, if it starts so. */
static bool take(const char **text, const char *format, struct tm *fields)
{
	struct tm parsed = *fields;
	const char *rest = strptime(*text, format, &parsed);

	if (!rest)
		return false;
	*fields = parsed;
	*text = rest + strspn(rest, " ");
	return true;
}

/* Digits after a point or a comma. A double would round a time since 1970. */
static uint64_t take_fraction(const char **text)
{
	uint64_t ns = 0, place = NSEC_PER_SEC;

	if ((**text == '.' || **text == ',') && isdigit((unsigned char)(*text)[1]))
		while (isdigit((unsigned char)*++*text))
			ns += (**text - '0') * (place /= 10);
	return ns;
}

static void add_days(struct tm *fields, int days)
{
	fields->tm_mday += days;
	/* This only carries days into months. It leaves the zone's offset at zero. */
	timegm(fields);
}

static bool parse_fields(const char *text, time_t now, struct typed_time *time)
{
	struct tm *fields = &time->fields, zone = {};

	localtime_r(&now, fields);
	fields->tm_hour = 0;
	fields->tm_min = 0;
	fields->tm_sec = 0;
	time->has_day = true;
	if (take(&text, "yesterday", fields))
		add_days(fields, -1);
	else if (!take(&text, "today", fields) && !take(&text, "%Y-%m-%d", fields) &&
		 !(strspn(text, "0123456789") == 8 && take(&text, "%Y%m%d", fields)))
		time->has_day = false;
	if (time->has_day && toupper((unsigned char)*text) == 'T')
		text++;

	time->has_clock = take(&text, "%H:%M:%S", fields) || take(&text, "%H:%M", fields) ||
			  (time->has_day && take(&text, "%H%M%S", fields));
	if (time->has_clock)
		time->fraction_ns = take_fraction(&text);
	time->has_zone = take(&text, " %z", &zone) || take(&text, " UTC", &zone);
	fields->tm_gmtoff = zone.tm_gmtoff;
	return !*text && (time->has_day || time->has_clock);
}

/*
 * The moment that @time means, @days later, or -1 if there is none, as on 30 February.
 * The hour at the end of summer time comes twice: take the @later one, or the earlier.
 */
static time_t moment(const struct typed_time *time, int days, bool later)
{
	struct tm wanted = time->fields, got;
	time_t found = -1;

	if (!time->has_day)
		add_days(&wanted, days);
	for (int summer = 0; summer < 2; summer++) {
		time_t seconds;

		got = wanted;
		got.tm_isdst = summer;
		seconds = time->has_zone ? timegm(&got) - time->fields.tm_gmtoff : mktime(&got);
		if (got.tm_mday == wanted.tm_mday &&
		    (!time->has_clock || (got.tm_hour == wanted.tm_hour && got.tm_min == wanted.tm_min)) &&
		    (found < 0 || (seconds > found) == (later && time->has_clock)))
			found = seconds;
	}
	return found;
}

/*
 * A time of day alone is the first from @from on, or if that is 0, the last up to @now. One that
 * came twice on its day is also the first from @from on, or else the @later or the earlier one.
 */
static time_t place(const struct typed_time *time, time_t now, time_t from, bool later)
{
	int near = from ? (from - now) / SECONDS_PER_DAY : 0;
	time_t seconds = -1;

	if (time->has_day) {
		seconds = moment(time, 0, false);
		return (from ? seconds < from : later) ? moment(time, 0, true) : seconds;
	}
	for (int days = -2; days <= 3; days++) {
		for (int turn = 0; turn < 2; turn++) {
			seconds = from ? moment(time, near + days, turn) : moment(time, -days, !turn);
			if (seconds >= 0 && (from ? seconds >= from : seconds <= now))
				return seconds;
		}
	}
	return seconds;
}

static bool parse_relative(const char *text, uint64_t now_ns, uint64_t *ns)
{
	const char *ago = strstr(text, " ago");
	uint64_t back_ns = 0;
	bool valid;
	char *span;

	if (*text == '-')
		span = format_text("%s", text + 1);
	else if (ago && !strcmp(ago, " ago"))
		span = format_text("%.*s", (int)(ago - text), text);
	else
		span = format_text("%s", strcmp(text, "now") ? "" : "0");
	valid = parse_duration(span, &back_ns);
	free(span);
	*ns = now_ns - MIN(back_ns, now_ns);
	return valid;
}

static bool parse_time(const char *text, uint64_t now_ns, uint64_t from_ns, bool later, uint64_t *ns)
{
	time_t now = now_ns / NSEC_PER_SEC, from = from_ns / NSEC_PER_SEC, seconds;
	struct typed_time time = {};

	if (parse_relative(text, now_ns, ns))
		return true;
	if (*text == '@' && isdigit((unsigned char)text[1])) {
		seconds = strtoll(text + 1, (char **)&text, 10);
		time.fraction_ns = take_fraction(&text);
		if (*text)
			return false;
	} else if (parse_fields(text, now, &time)) {
		seconds = place(&time, now, from, later);
	} else {
		return false;
	}
	*ns = seconds * NSEC_PER_SEC + time.fraction_ns;
	return seconds >= 0 && seconds < (time_t)(INT64_MAX / NSEC_PER_SEC);
}

const char *span_parse_times(struct span *span, uint64_t now_ns)
{
	span->since_ns = 0;
	span->until_ns = UINT64_MAX;
	if (span->since && !parse_time(span->since, now_ns, 0, false, &span->since_ns))
		return span->since;
	if (span->until && !parse_time(span->until, now_ns, span->since_ns, true, &span->until_ns))
		return span->until;
	return NULL;
}
