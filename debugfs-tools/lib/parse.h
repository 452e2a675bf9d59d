/* SPDX-License-Identifier: GPL-2.0 */
/* The parser of one snapshot. The reader feeds it lines. */
#ifndef IOTALLY_PARSE_H
#define IOTALLY_PARSE_H

#include "internal.h"

#define FORMAT_VERSION		1
#define SNAPSHOT_MAGIC		"iotally-snapshot"
#define RECORDING_MAGIC		"iotally-recording"

/* Starts zeroed. */
struct iot_parser {
	/* From its header until the caller takes it; NULL between snapshots. */
	struct iotally_snapshot *snapshot;
	/* What the next records belong to. */
	struct iotally_source *source;
	struct iotally_field *field;
	struct iotally_device *device;
	unsigned int queue;
	/* The device's values so far. */
	struct iot_values raw, base;
};

/*
 * Parse a line, without blanks at either end, and overwrite it. Returns 1 if it
 * completes parser->snapshot, 0, or -1 with an error that lacks the position.
 */
int iot_parse_line(struct iot_parser *parser, char *line);
void iot_parser_free(struct iot_parser *parser);

#endif /* IOTALLY_PARSE_H */
