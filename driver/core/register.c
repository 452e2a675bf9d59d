// SPDX-License-Identifier: GPL-2.0
/* Registration for drivers. include/linux/iotally.h has the contract. */

#include <linux/device.h>
#include <linux/export.h>

#include "core/storage.h"
#include "lib/log.h"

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

/* With an @owner, the device is unregistered when that is unbound. */
int __iotally_register_device(struct device *owner, struct iotally_handle *handle,
			      const struct iotally_table *table, const char *name,
			      const struct iotally_config *config)
{
	struct iotally_device *dev;
	int err;

	memset(handle, 0, sizeof(*handle));
	dev = iotally_device_create(handle, table, name, config, &(struct iotally_traits){ });
	if (IS_ERR(dev)) {
		err = PTR_ERR(dev);
	} else {
		err = iotally_device_publish(dev);
		if (err)
			iotally_device_retire(dev);
	}
	if (!err && owner)
		err = devm_add_action_or_reset(owner, devm_unregister, handle);
	/* Other errors were logged with their reason. */
	if (err == -ENOMEM)
		pr_err("cannot register %*pE: out of memory\n", (int)strlen(name), name);
	return err;
}
EXPORT_SYMBOL_GPL(__iotally_register_device);
