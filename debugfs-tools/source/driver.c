// SPDX-License-Identifier: GPL-2.0
/* What holds for the source of any driver. */
#include <math.h>

#include "source/source.h"
#include "util/macros.h"

/* A driver that uses these names means what a disk does. */
static const struct known_field fields[] = {
	{ "ios", .is_family = true, .role = ROLE_WORK },
	{ "bytes", .is_family = true, .role = ROLE_WORK },
	{ "errors", .is_family = true, .role = ROLE_ERRORS },
	{ "errors", .role = ROLE_ERRORS },
	{}
};

static double no_wait(const struct iotally_device *device __maybe_unused)
{
	return NAN;
}

const struct source driver_source = {
	.noun = "device",
	.list = "devices",
	.fields = fields,
	.oldest_wait_ns = no_wait,
	.metrics = { DEVICE_METRICS },
};
