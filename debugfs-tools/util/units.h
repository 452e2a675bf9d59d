/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers as people read and type them. NAN stands for an absent value. */
#ifndef IOTALLY_UNITS_H
#define IOTALLY_UNITS_H

#include <iotally.h>

#define NSEC_PER_SEC	1000000000ULL

/* A short string that is returned by value, to be used as human(...).text. */
struct figure {
	char text[40];
};

/* Three significant digits and a unit, such as 82.7us, 3.91MiB or 12.3k; "-" for NAN. */
struct figure human(double value, enum iotally_unit unit);

/* The same, but a count keeps all its digits. */
struct figure human_total(uint64_t value, enum iotally_unit unit);

struct figure human_percent(double percent);

/* A time of CLOCK_REALTIME as "2024-02-29 23:59:59 +0100". */
struct figure human_date(uint64_t realtime_ns);

/* The same, with up to 9 @decimals of the second. */
struct figure human_precise_date(uint64_t realtime_ns, int decimals);

/* The quotient, or NAN if @divisor is zero. */
double ratio(double value, double divisor);

/* A time such as 2, 0.5s, 10ms, 250us, 5m or 1h. Without a unit it is in seconds. */
bool parse_duration(const char *text, uint64_t *ns);

/* A decimal number and nothing else. */
bool parse_count(const char *text, uint64_t *count);

/* A number of bytes such as 4096, 16k or 8M, in powers of 1,024. */
bool parse_size(const char *text, uint64_t *size);

/* A number of that unit, such as 2.5k, 1.5MiB or 2ms. Alone it is in bytes or nanoseconds. */
bool parse_quantity(const char *text, enum iotally_unit unit, double *value);

#endif /* IOTALLY_UNITS_H */
