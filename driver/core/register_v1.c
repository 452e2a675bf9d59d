// SPDX-License-Identifier: GPL-2.0
/* Registration for drivers that were compiled with their own copy of iotally 1.0's header. */

#include <linux/export.h>
#include <linux/iotally.h>

#include "lib/alloc.h"

/* Today's structs begin with these. */
struct field_v1 {
	const char *name, *help;
	u8 scope, kind, unit, flags;
};

struct table_v1 {
	const char *name;
	const struct field_v1 *fields;
	unsigned int nr_fields;
};

int __iotally_register(struct iotally_handle *handle, const struct table_v1 *old,
		       const char *name, unsigned int nr_queues);
int __devm_iotally_register(struct device *owner, struct iotally_handle *handle,
			    const struct table_v1 *old, const char *name, unsigned int nr_queues);

int __devm_iotally_register(struct device *owner, struct iotally_handle *handle,
			    const struct table_v1 *old, const char *name, unsigned int nr_queues)
{
	struct iotally_field *fields = iotally_zalloc(old->nr_fields * sizeof(*fields), NUMA_NO_NODE);
	struct iotally_table table = { old->name, fields, old->nr_fields };
	const struct field_v1 *row = old->fields;
	unsigned int i;
	int err;

	memset(handle, 0, sizeof(*handle));
	if (!fields)
		return -ENOMEM;
	for (i = 0; i < old->nr_fields; i++, row++)
		fields[i] = (struct iotally_field){
			row->name, row->help, row->scope, row->kind, row->unit, row->flags
		};
	err = __iotally_register_device(owner, handle, &table, name, __iotally_queues(nr_queues));
	kvfree(fields);
	return err;
}
EXPORT_SYMBOL_GPL(__devm_iotally_register);

int __iotally_register(struct iotally_handle *handle, const struct table_v1 *old,
		       const char *name, unsigned int nr_queues)
{
	return __devm_iotally_register(NULL, handle, old, name, nr_queues);
}
EXPORT_SYMBOL_GPL(__iotally_register);
