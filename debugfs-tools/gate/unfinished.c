// SPDX-License-Identifier: GPL-2.0
/* The I/O that a window's figures lack. */
#include <math.h>

#include "gate/unfinished.h"

struct unfinished unfinished_of(const struct measure *measure, const struct comparison *comparison,
				const struct pair *pair)
{
	const struct iotally_device *device = pair->devices[AFTER], *now;

	if (!device || is_child(pair) || measure->aspect == ASPECT_COUNT || !source_of(device)->unfinished)
		return (struct unfinished){};
	now = iotally_snapshot_find(comparison->end ?: comparison->windows[AFTER], iotally_device_name(device));
	if (!now || iotally_device_id(now) != iotally_device_id(device))
		return (struct unfinished){};
	return source_of(device)->unfinished(now, measure->field);
}

double value_with(const struct measure *measure, const struct pair *pair, struct unfinished unfinished)
{
	double value = measure_value(measure, pair, AFTER), pending = fmax(unfinished.count, 1), done;
	struct measure other = *measure;

	if (measure->aspect < ASPECT_MEAN || unfinished.oldest_ns <= value)
		return value;
	other.aspect = ASPECT_COUNT;
	done = measure_value(&other, pair, AFTER);
	if (measure->aspect == ASPECT_MEAN)
		return (value * done + unfinished.oldest_ns * pending) / (done + pending);
	other = *measure;
	other.percent *= (done + pending) / done;
	return other.percent > 100 ? unfinished.oldest_ns : fmin(measure_value(&other, pair, AFTER), unfinished.oldest_ns);
}

double nr_untimed(const struct measure *measure, const struct pair *pair, int side)
{
	const struct iotally_device *device = pair->devices[side];

	if (measure->aspect < ASPECT_MEAN || measure->of_queues || !source_of(device)->untimed)
		return 0;
	return source_of(device)->untimed(device, pair->scopes[side], measure->field);
}
