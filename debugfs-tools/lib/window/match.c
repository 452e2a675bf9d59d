// SPDX-License-Identifier: GPL-2.0
/*
 * Which devices of two windows are the same. The kernel hands a name such as sda or
 * dm-0 to the next device that comes, so a name is the last resort.
 */
#include <string.h>

#include "lib/window/window.h"

/* Best first. Paths to one disk share its identity, so there the name breaks the tie. */
enum evidence { SAME_ID, SAME_IDENTITY_AND_NAME, SAME_IDENTITY, SAME_DM_NAME, SAME_NAME, NR_EVIDENCE };

/* 1 if both have @key with equal values, -1 if they have different ones, or else 0. */
static int compare_key(const struct iotally_device *a, const struct iotally_device *b, const char *key)
{
	const char *first = iotally_device_attr(a, key), *second = first ? iotally_device_attr(b, key) : NULL;

	return !second ? 0 : strcmp(first, second) ? -1 : 1;
}

static bool has_evidence(const struct iotally_device *a, const struct iotally_device *b,
			 enum evidence evidence)
{
	bool same_load = !strcmp(a->snapshot->load, b->snapshot->load);

	switch (evidence) {
	case SAME_ID:
		return a->id == b->id && a->created_ns == b->created_ns && same_load;
	case SAME_IDENTITY_AND_NAME:
		return !strcmp(a->name, b->name) && compare_key(a, b, "identity") > 0;
	case SAME_IDENTITY:
		return compare_key(a, b, "identity") > 0 && compare_key(a, b, "layer") >= 0;
	case SAME_DM_NAME:
		return compare_key(a, b, "dm_name") > 0;
	default:
		/* Within one load, a new id means that the old device was removed. */
		return !same_load && !strcmp(a->name, b->name) && !compare_key(a, b, "dm_name");
	}
}

void iot_match_devices(const struct iotally_snapshot *earlier, const struct iotally_snapshot *later,
		       const struct iotally_device **partners, bool *matched)
{
	const size_t count = earlier->nr_devices;

	for (enum evidence evidence = 0; evidence < NR_EVIDENCE; evidence++) {
		size_t at = 0;

		for (size_t i = later->nr_devices; i--;) {
			const struct iotally_device *device = later->devices[i];

			/* Newest first; but ids are in order, so one search goes on from the last. */
			at = evidence == SAME_ID ? at : 0;
			for (size_t tries = 0; !matched[i] && tries < count; tries++) {
				const struct iotally_device *past;

				at = (at ?: count) - 1;
				past = earlier->devices[at];
				/* A loop device keeps its id when it gets another file. */
				matched[i] = !partners[at] && has_evidence(past, device, evidence) &&
					     compare_key(past, device, "identity") >= 0 &&
					     iot_source_equal(past->source, device->source);
				if (matched[i])
					partners[at] = device;
			}
		}
	}
}
