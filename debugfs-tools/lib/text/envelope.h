/* SPDX-License-Identifier: GPL-2.0 */
/* The header and the trailer of a recording, and whether what lies between them is whole. */
#ifndef IOTALLY_ENVELOPE_H
#define IOTALLY_ENVELOPE_H

#include <stdbool.h>
#include <stdint.h>

/* It starts zeroed. */
struct iot_envelope {
	/* Of the recording that is being read. */
	bool has_header, promises_trailer;
	uint64_t checksum, nr_snapshots;
	char *mounts;
	/* Of all that have ended. */
	unsigned int flaws;
	int status;
};

/* Look at a line between snapshots, without changing it. Returns 0, or -1 for want of memory. */
int iot_envelope_read(struct iot_envelope *envelope, const char *line);

/* The recording has ended without a trailer. */
void iot_envelope_end(struct iot_envelope *envelope);

#endif /* IOTALLY_ENVELOPE_H */
