// SPDX-License-Identifier: GPL-2.0
/* Registration for drivers. include/linux/iotally.h has the contract. */

#include <linux/device.h>
#include <linux/export.h>

#include "core.h"

int __iotally_register(struct iotally_handle *handle, const struct iotally_table *table,
		       const char *name, unsigned int nr_queues)
{
	struct iotally_device *dev;
	int err;

	memset(handle, 0, sizeof(*handle));
	dev = iotally_device_create(handle, table, name, nr_queues, NULL);
	if (IS_ERR(dev)) {
		err = PTR_ERR(dev);
	} else {
		err = iotally_device_publish(dev);
		if (err)
			iotally_device_retire(dev);
	}
	/* Other errors were logged with their reason. */
	if (err == -ENOMEM)
		pr_err("cannot register %*pE: out of memory\n", (int)strlen(name), name);
	return err;
}
EXPORT_SYMBOL_GPL(__iotally_register);

void __iotally_unregister(struct iotally_handle *handle)
{
	struct iotally_device *dev = handle->device;

	if (!dev)
		return;
	iotally_device_unpublish(dev);
	iotally_storage_disconnect(dev);
	synchronize_rcu();
	iotally_device_retire(dev);
}
EXPORT_SYMBOL_GPL(__iotally_unregister);

static void devm_unregister(void *handle)
{
	__iotally_unregister(handle);
}

int __devm_iotally_register(struct device *dev, struct iotally_handle *handle,
			    const struct iotally_table *table, const char *name,
			    unsigned int nr_queues)
{
	int err = __iotally_register(handle, table, name, nr_queues);

	if (err)
		return err;
	err = devm_add_action_or_reset(dev, devm_unregister, handle);
	if (err)
		pr_err("cannot register %*pE: out of memory\n", (int)strlen(name), name);
	return err;
}
EXPORT_SYMBOL_GPL(__devm_iotally_register);
