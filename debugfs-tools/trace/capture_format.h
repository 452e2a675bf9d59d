/* SPDX-License-Identifier: GPL-2.0 */
/* A capture file: the module's records, and those that the command adds. See docs/capture.md. */
#ifndef IOTALLY_CAPTURE_FORMAT_H
#define IOTALLY_CAPTURE_FORMAT_H

#include <endian.h>
#include <stddef.h>
#include <stdint.h>
#include <uapi/linux/iotally_capture.h>

/* Any transfer as text changes one of these bytes. */
#define CAPTURE_MAGIC		"\x89iotcap\r\n\x1a\n"
#define CAPTURE_VERSION		1

struct capture_file_header {
	char magic[sizeof(CAPTURE_MAGIC)];
	__le32 version;
};

enum capture_type {
	CAPTURE_DEVICE = IOTALLY_CAPTURE_DEVICE,
	CAPTURE_CGROUP,
	CAPTURE_LOST,
	CAPTURE_CLOCK,
	CAPTURE_ROUND,
	CAPTURE_END,
};

/* Every record but an I/O begins so. Texts follow in a device's and a cgroup's. */
struct capture_note {
	struct iotally_capture_header header;
	__le64 value;
} __attribute__((__packed__));

#define CAPTURE_MAX_RECORD	0xfffc

/* The size of a record, from its first four bytes. In a damaged file it can be anything. */
static inline size_t capture_record_size(const void *record)
{
	const uint8_t *bytes = record;

	if (!(bytes[0] & IOTALLY_CAPTURE_IO))
		return bytes[2] | bytes[3] << 8;
	return sizeof(struct iotally_capture_io) +
	       (bytes[0] & IOTALLY_CAPTURE_WIDE ? sizeof(struct iotally_capture_halves) : 0);
}

/* A member of struct iotally_capture_halves, made whole. */
#define capture_value(io, member)							\
	((io)->type & IOTALLY_CAPTURE_WIDE ?						\
	 (int64_t)((uint64_t)le32toh(capture_high(io)->member) << 32 | le32toh((io)->low.member)) :	\
	 (int32_t)le32toh((io)->low.member))

static inline const struct iotally_capture_halves *capture_high(const struct iotally_capture_io *io)
{
	return (const void *)(io + 1);
}

#endif /* IOTALLY_CAPTURE_FORMAT_H */
