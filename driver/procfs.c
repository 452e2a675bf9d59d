// SPDX-License-Identifier: GPL-2.0
/* The snapshot and control, for hosts where debugfs is locked down or not mounted. */

#include <linux/moduleparam.h>
#include <linux/proc_fs.h>
#include <linux/user_namespace.h>

#include "core.h"

static unsigned int gid;
module_param(gid, uint, 0444);
MODULE_PARM_DESC(gid, "Group that may read /proc/iotally/snapshot (default: 0)");

static struct proc_dir_entry *dir;

static const struct proc_ops snapshot_ops = {
	.proc_open = iotally_snapshot_open,
	.proc_read_iter = seq_read_iter,
	.proc_lseek = seq_lseek,
	.proc_release = iotally_snapshot_release,
};

static ssize_t control_write(struct file *file, const char __user *buf, size_t len, loff_t *pos)
{
	return iotally_control_write(file, NULL, buf, len);
}

static const struct proc_ops control_ops = {
	.proc_write = control_write,
	.proc_lseek = noop_llseek,
};

int __init iotally_procfs_init(void)
{
	kgid_t group = make_kgid(&init_user_ns, gid);
	struct proc_dir_entry *snapshot;

	if (!gid_valid(group)) {
		pr_err("gid=%u is not a group id\n", gid);
		return -EINVAL;
	}
	dir = proc_mkdir("iotally", NULL);
	if (!dir)
		return -ENOMEM;
	snapshot = proc_create("snapshot", 0440, dir, &snapshot_ops);
	if (!snapshot || !proc_create("control", 0200, dir, &control_ops)) {
		proc_remove(dir);
		return -ENOMEM;
	}
	proc_set_user(snapshot, GLOBAL_ROOT_UID, group);
	return 0;
}

/* This also releases the files that are still open. */
void iotally_procfs_exit(void)
{
	proc_remove(dir);
}
