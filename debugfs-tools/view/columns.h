/* SPDX-License-Identifier: GPL-2.0 */
/* The figures that stat shows for a disk, a partition or a cgroup. */
#ifndef IOTALLY_COLUMNS_H
#define IOTALLY_COLUMNS_H

#include "source/values.h"
#include "util/units.h"

#define RATE_COLUMNS	"r/s,w/s,rMB/s,wMB/s"
#define DEFAULT_COLUMNS	RATE_COLUMNS ",lat50,lat99,svc99,aqu-sz,%util,errs,oldest"
/* The default for a file without latency. */
#define SERVICE_COLUMNS	RATE_COLUMNS ",p50,p99,max,aqu-sz,%util,errs,oldest"
#define EXTENDED_COLUMNS \
	RATE_COLUMNS ",r_await,w_await,lat,wait,svc,lat99,wait99,svc99" \
	",aqu-sz,%util,errs,pending,inflight,oldest"
#define CGROUP_COLUMNS	RATE_COLUMNS ",lat50,lat99,thr,errs"
#define EXTENDED_CGROUP_COLUMNS	RATE_COLUMNS ",lat,svc,thr,lat99,thr99,aqu-sz,errs"

struct subject;

enum column_format { FORMAT_REAL, FORMAT_WHOLE, FORMAT_TIME };

/**
 * struct column - one figure
 * @name: its heading, its name for -o, and its key in JSON
 * @compute: for column_value()
 * @operations: a bit for each operation that it covers
 * @argument: for @compute: a divisor or a percentage
 * @format: how it is written
 * @width: its text is never wider than this, for any value that a disk can reach
 * @help: for --help
 */
struct column {
	const char *name;
	double (*compute)(const struct subject *of, const struct column *column);
	unsigned int operations;
	double argument;
	enum column_format format;
	int width;
	const char *help;
};

/* Ends with an empty one. */
extern const struct column all_columns[];

/*
 * An allocated array that ends with NULL, for a list of names, for "+" and a list
 * to put after @defaults, or for "all".
 */
const struct column **columns_parse(const char *list, const char *defaults);

/* NAN if the value is absent. */
double column_value(const struct column *column, const struct iotally_device *disk,
		    struct scope scope);

/* The column in KiB per second for one in MiB per second; any other is returned as it is. */
const struct column *column_in_kib(const struct column *column);

/* Whether a file of version 1.0 lacks its fields. */
bool column_needs_latency(const struct column *column);

struct figure column_text(const struct column *column, double value);
void columns_help(void);

#endif /* IOTALLY_COLUMNS_H */
