// SPDX-License-Identifier: GPL-2.0
/*
 * NVMe multipath. A head's own completions are not reliably traced, so each
 * path counts its I/O on the head as well. Only their names tie them together
 * outside the driver: nvme1c0n1 is a path of nvme1n1.
 *
 * Whichever comes first creates the head, so a path's head never changes.
 */

#include "block/discover/discover.h"

static LIST_HEAD(heads);

static bool head_name_of(const struct gendisk *gendisk, char *name)
{
	unsigned int subsystem, controller, namespace;
	char more;

	if (sscanf(gendisk->disk_name, "nvme%uc%un%u%c", &subsystem, &controller, &namespace,
		   &more) != 3)
		return false;
	snprintf(name, DISK_NAME_LEN, "nvme%un%u", subsystem, namespace);
	return true;
}

bool iotally_is_path(const struct gendisk *gendisk)
{
	char name[DISK_NAME_LEN];

	return gendisk->flags & GENHD_FL_HIDDEN && head_name_of(gendisk, name);
}

bool iotally_is_head(const struct gendisk *gendisk)
{
	unsigned int subsystem, namespace;
	char more;

	return !queue_is_mq(gendisk->queue) &&
	       sscanf(gendisk->disk_name, "nvme%un%u%c", &subsystem, &namespace, &more) == 2;
}

static struct iotally_disk *find_head(const char *name)
{
	struct iotally_disk *head;

	lockdep_assert_held(&iotally_block_lock);
	list_for_each_entry(head, &heads, multipath.node)
		if (!strcmp(head->multipath.name, name))
			return head;
	return NULL;
}

/* True if the head of @disk has gone, and another of that name is counted. */
bool iotally_path_has_new_head(struct iotally_disk *disk)
{
	struct iotally_disk *head;
	bool found;

	mutex_lock(&iotally_block_lock);
	head = disk->head ? find_head(disk->head->multipath.name) : NULL;
	found = head && head != disk->head && head->dev;
	mutex_unlock(&iotally_block_lock);
	return found;
}

/* Returns a reference, or NULL for want of memory. */
struct iotally_disk *iotally_head_get(const char *name)
{
	struct iotally_disk *head = find_head(name);

	if (head) {
		kref_get(&head->ref);
		return head;
	}
	head = iotally_disk_alloc(nr_cpu_ids);
	if (head) {
		strscpy(head->multipath.name, name, DISK_NAME_LEN);
		list_add(&head->multipath.node, &heads);
	}
	return head;
}

int iotally_path_join(struct iotally_disk *path)
{
	char name[DISK_NAME_LEN];
	unsigned int queue;

	head_name_of(path->gendisk, name);
	path->head = iotally_head_get(name);
	if (!path->head)
		return -ENOMEM;
	for (queue = 0; queue < path->nr_hwqs; queue++)
		path->hwqs[queue].of_head = &path->head->hwqs[queue % path->head->nr_hwqs];
	list_add(&path->multipath.node, &path->head->multipath.paths);
	return 0;
}

/* A head gives up its name, and a path its place in the head's gauges. */
void iotally_multipath_leave(struct iotally_disk *disk)
{
	lockdep_assert_held(&iotally_block_lock);
	list_del_init(&disk->multipath.node);
}
