// SPDX-License-Identifier: GPL-2.0
/* The commands of the control files. docs/snapshot.md has their grammar. */

#include <linux/capability.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/user_namespace.h>

#include "core.h"

/* One command at a time, so that nothing comes between a stop and its settling. */
static DEFINE_MUTEX(control_lock);

enum { ENABLE = BIT(0), DISABLE = BIT(1), RESET = BIT(2) };

static const struct {
	const char *word;
	unsigned int actions;
} commands[] = {
	{ "reset", RESET },
	{ "enable", ENABLE },
	{ "disable", DISABLE },
	{ "1", ENABLE },
	{ "0", DISABLE | RESET },
};

typedef int step_fn(struct iotally_device *dev, struct iotally_values *scratch);
typedef bool relation_fn(const struct iotally_device *dev, const struct iotally_device *only);

int iotally_device_enable(struct iotally_device *dev)
{
	int err;

	lockdep_assert_held(&dev->lock);
	if (dev->enabled)
		return 0;
	iotally_storage_connect(dev);
	err = dev->ops ? dev->ops->start(dev->handle) : 0;
	if (err)
		iotally_storage_disconnect(dev);
	dev->enabled = !err;
	return err;
}

static int enable(struct iotally_device *dev, struct iotally_values *unused)
{
	return iotally_device_enable(dev);
}

static int stop(struct iotally_device *dev, struct iotally_values *unused)
{
	if (!dev->enabled)
		return 0;
	dev->enabled = false;
	dev->settling = true;
	if (dev->ops)
		dev->ops->stop(dev->handle);
	else
		iotally_storage_disconnect(dev);
	return 0;
}

/* A source with ops stays connected until here, so that no I/O is counted by half. */
static int settle(struct iotally_device *dev, struct iotally_values *unused)
{
	if (dev->settling && dev->ops) {
		iotally_storage_disconnect(dev);
		dev->ops->settle(dev->handle);
	}
	dev->settling = false;
	return 0;
}

static int apply_one(struct iotally_device *dev, step_fn *step, struct iotally_values *scratch)
{
	int err = -ENODEV;

	mutex_lock(&dev->lock);
	if (dev->published)
		err = step(dev, scratch);
	mutex_unlock(&dev->lock);
	return err;
}

/* A failure does not hold up the other devices. Without @related, the step goes to all. */
static int apply_each(relation_fn *related, struct iotally_device *only, step_fn *step,
		      struct iotally_values *scratch)
{
	struct iotally_device *dev;
	unsigned long id = 0;
	int err, result = 0;

	while ((dev = iotally_device_next(id + 1))) {
		id = dev->id;
		err = !related || related(dev, only) ? apply_one(dev, step, scratch) : 0;
		if (err && err != -ENODEV)
			result = err;
		iotally_device_put(dev);
		cond_resched();
	}
	return result;
}

/* To those that are @related, if any can be, and then to @only or to all. */
static int apply(struct iotally_device *only, relation_fn *related, step_fn *step,
		 struct iotally_values *scratch)
{
	int err = related ? apply_each(related, only, step, scratch) : 0;

	if (err)
		return err;
	return only ? apply_one(only, step, scratch) : apply_each(NULL, NULL, step, scratch);
}

/* Without @sum, of any. */
static bool is_part_of(const struct iotally_device *dev, const struct iotally_device *sum)
{
	return sum ? dev->whole == sum->handle : !!dev->whole;
}

static bool is_sum_of(const struct iotally_device *dev, const struct iotally_device *part)
{
	return dev->handle == part->whole;
}

/* A sum counts only while all its parts do: they are enabled with it, and it stops with them. */
static int execute(struct iotally_device *only, unsigned int actions)
{
	relation_fn *parts = !only || only->is_sum ? is_part_of : NULL;
	relation_fn *sum = only && only->whole ? is_sum_of : NULL;
	struct iotally_values *scratch = NULL;
	int err;

	if (actions & RESET) {
		scratch = iotally_zalloc(sizeof(*scratch), NUMA_NO_NODE);
		if (!scratch)
			return -ENOMEM;
	}
	err = mutex_lock_killable(&control_lock);
	if (err)
		goto out;
	/* An open file outlives its device, and must not reach those that went with it. */
	if (only && !READ_ONCE(only->published)) {
		err = -ENODEV;
		goto out_unlock;
	}
	if (actions & ENABLE)
		err = apply(only, parts, enable, NULL);
	if (actions & DISABLE) {
		err = apply(only, sum, stop, NULL);
		synchronize_rcu();
		apply(only, sum, settle, NULL);
	}
	if (actions & RESET && !err)
		err = apply(only, NULL, iotally_baseline_move, scratch);
out_unlock:
	mutex_unlock(&control_lock);
out:
	kvfree(scratch);
	return err;
}

static unsigned int parse_command(const char *word)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(word, commands[i].word))
			return commands[i].actions;
	return 0;
}

static struct iotally_device *parse_selector(const char *selector)
{
	unsigned long id;
	size_t len;

	len = str_has_prefix(selector, "device=");
	if (len && selector[len])
		return iotally_device_by_name(selector + len) ?: ERR_PTR(-ENODEV);
	len = str_has_prefix(selector, "id=");
	if (len && !kstrtoul(selector + len, 10, &id))
		return iotally_device_by_id(id) ?: ERR_PTR(-ENODEV);
	return ERR_PTR(-EINVAL);
}

/* @dev is the device that the file belongs to, or NULL. */
ssize_t iotally_control_write(struct file *file, struct iotally_device *dev,
			      const char __user *buf, size_t len)
{
	char line[sizeof("disable device=\n") + IOTALLY_MAX_NAME], *rest = line;
	unsigned int actions;
	size_t end = len;
	int err;

	/* Ask of the opener, so that a privileged program cannot be lured into the write. */
	if (!file_ns_capable(file, &init_user_ns, CAP_SYS_ADMIN))
		return -EPERM;
	if (!len || len >= sizeof(line))
		return -EINVAL;
	if (copy_from_user(line, buf, len))
		return -EFAULT;
	if (line[end - 1] == '\n')
		end--;
	line[end] = '\0';
	if (strcspn(line, "\n") != end)
		return -EINVAL;

	actions = parse_command(strsep(&rest, " "));
	if (!actions || (rest && dev))
		return -EINVAL;
	if (rest) {
		dev = parse_selector(rest);
		if (IS_ERR(dev))
			return PTR_ERR(dev);
	}
	err = execute(dev, actions);
	if (rest)
		iotally_device_put(dev);
	return err ?: len;
}
