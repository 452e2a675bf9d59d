// SPDX-License-Identifier: GPL-2.0
/* A device's record and values. */
#include <string.h>

#include "internal.h"

const char *iotally_device_name(const struct iotally_device *device)
{
	return device->name;
}

uint64_t iotally_device_id(const struct iotally_device *device)
{
	return device->id;
}

const struct iotally_source *iotally_device_source(const struct iotally_device *device)
{
	return device->source;
}

bool iotally_device_is_enabled(const struct iotally_device *device)
{
	return device->enabled;
}

bool iotally_device_is_disk(const struct iotally_device *device)
{
	return !strcmp(device->source->name, "block");
}

unsigned int iotally_device_nr_queues(const struct iotally_device *device)
{
	return device->nr_queues;
}

uint64_t iotally_device_resets(const struct iotally_device *device)
{
	return device->resets;
}

uint64_t iotally_device_time_ns(const struct iotally_device *device)
{
	return device->time_ns;
}

uint64_t iotally_device_created_ns(const struct iotally_device *device)
{
	return device->created_ns;
}

uint64_t iotally_device_reset_ns(const struct iotally_device *device)
{
	return device->reset_ns;
}

uint64_t iotally_device_elapsed_ns(const struct iotally_device *device)
{
	return device->elapsed_ns;
}

bool iotally_device_is_idle(const struct iotally_device *device)
{
	const struct iotally_field *shared;

	if (device->values.count != 1 || !iotally_device_is_disk(device))
		return !device->values.count;
	shared = iotally_device_field(device, "interrupts");
	return shared && device->values.entries[0].key == iot_key(NO_QUEUE, shared, 0);
}

static const char *after(const char *text)
{
	return text + strlen(text) + 1;
}

const char *iotally_device_attr(const struct iotally_device *device, const char *key)
{
	const char *end = device->attrs + device->attrs_size;

	for (const char *pair = device->attrs; pair < end; pair = after(after(pair)))
		if (!strcmp(pair, key))
			return after(pair);
	return NULL;
}

const char *iotally_device_attr_key(const struct iotally_device *device, size_t index)
{
	const char *end = device->attrs + device->attrs_size;

	for (const char *pair = device->attrs; pair < end; pair = after(after(pair)))
		if (!index--)
			return pair;
	return NULL;
}

const struct iotally_field *iotally_device_field(const struct iotally_device *device,
						 const char *name)
{
	return iotally_source_find(device->source, IOTALLY_SCOPE_DEVICE, name);
}

int iot_set_absent(struct iotally_device *device, unsigned int field)
{
	if (!device->absent)
		device->absent = iot_alloc(&device->snapshot->arena,
					   (device->source->nr_fields + 7) / 8);
	if (!device->absent)
		return -1;
	device->absent[field / 8] |= 1 << field % 8;
	return 0;
}

bool iot_has_value(const struct iotally_device *device, unsigned int queue,
		   const struct iotally_field *field)
{
	if (!field || field != iotally_source_field(device->source, field->index))
		return false;
	if (field->kind == IOTALLY_KIND_GAUGE && !device->enabled)
		return false;
	if (field->scope == IOTALLY_SCOPE_QUEUE)
		return queue < device->nr_queues;
	return queue == NO_QUEUE && !iot_is_absent(device, field->index);
}

size_t iot_values_seek(const struct iot_values *values, uint64_t key)
{
	size_t low = 0, high = values->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (values->entries[middle].key < key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool iotally_device_queue_value(const struct iotally_device *device, unsigned int queue,
				const struct iotally_field *field, uint64_t *value)
{
	const struct iot_values *values = &device->values;
	uint64_t key;
	size_t at;

	*value = 0;
	if (!iot_has_value(device, queue, field))
		return false;
	key = iot_key(queue, field, 0);
	at = iot_values_seek(values, key);
	if (at < values->count && values->entries[at].key == key)
		*value = values->entries[at].value;
	return true;
}

bool iotally_device_value(const struct iotally_device *device, const struct iotally_field *field,
			  uint64_t *value)
{
	return iotally_device_queue_value(device, NO_QUEUE, field, value);
}
