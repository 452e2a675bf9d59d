// SPDX-License-Identifier: GPL-2.0
/*
 * The cgroup file system knows the cgroups that exist, and the module's snapshot
 * those that did I/O, for a minute after their removal. Only the first is cheap.
 */
#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/host.h"
#include "select/select.h"
#include "source/values.h"
#include "trace/cgroups.h"
#include "util/message.h"

/* Past this many, the paths are forgotten and looked up again. */
#define MAX_KNOWN	65536

/* A cgroup's id is its directory's inode number, and also its file handle, of this type. */
#define FILEID_KERNFS	0xfe
#define ROOT_ID		1

/* Where the io controller's hierarchy is, with cgroup v1 and with v2. */
static const char *const mount_points[] = { "/sys/fs/cgroup/blkio", "/sys/fs/cgroup" };

static char *path_of_fd(int fd)
{
	char *link = format_text("/proc/self/fd/%d", fd), *path = realpath(link, NULL);

	free(link);
	return path;
}

static char *path_below(int root, uint64_t id)
{
	struct file_handle *handle = allocated(malloc(sizeof(*handle) + sizeof(id)));
	char *top, *whole, *path = NULL;
	int fd;

	handle->handle_bytes = sizeof(id);
	handle->handle_type = FILEID_KERNFS;
	memcpy(handle->f_handle, &id, sizeof(id));
	fd = open_by_handle_at(root, handle, O_PATH | O_CLOEXEC);
	free(handle);
	if (fd < 0)
		return NULL;
	top = path_of_fd(root);
	whole = path_of_fd(fd);
	if (top && whole && !strncmp(whole, top, strlen(top)))
		path = format_text("%s", whole[strlen(top)] ? whole + strlen(top) : "/");
	free(whole);
	free(top);
	close(fd);
	return path;
}

static char *ask_file_system(uint64_t id)
{
	char *path = NULL;

	for (size_t i = 0; !path && i < ARRAY_SIZE(mount_points); i++) {
		char *mount_point = host_path("%s", mount_points[i]);
		int root = open(mount_point, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		struct stat st;

		free(mount_point);
		if (root < 0)
			continue;
		/* A container's own mount starts further down, and would give other paths. */
		if (!fstat(root, &st) && st.st_ino == ROOT_ID)
			path = path_below(root, id);
		close(root);
	}
	return path;
}

static int compare_ids(const void *left, const void *right)
{
	const struct cgroup_path *a = left, *b = right;

	return (a->id > b->id) - (a->id < b->id);
}

/* What is known already stays as it is. */
static const struct cgroup_path *remember(struct cgroup_paths *paths, uint64_t id, const char *path)
{
	struct cgroup_path key = { .id = id };
	struct cgroup_path **node = allocated(tsearch(&key, &paths->known, compare_ids));

	if (*node == &key) {
		key.path = path ? format_text("%s", path) : NULL;
		key.is_selected = iotally_selection_matches_cgroup(paths->selection, path ?: "");
		*node = memcpy(allocated(malloc(sizeof(key))), &key, sizeof(key));
		paths->count++;
	}
	return *node;
}

static void ask_module(struct cgroup_paths *paths)
{
	struct iotally_snapshot *snapshot = iotally_snapshot_take_with(IOTALLY_CGROUPS);
	const struct iotally_device *device;
	const struct iotally_child *child;

	if (!snapshot)
		return;
	paths->snapshot_ns = iotally_snapshot_time_ns(snapshot);
	for_each_selected(device, snapshot, NULL)
		for (size_t i = 0; (child = iotally_scope_child(device, IOTALLY_SCOPE_CGROUP, i)); i++)
			if (iotally_child_id(child))
				remember(paths, iotally_child_id(child), iotally_child_name(child));
	iotally_snapshot_free(snapshot);
}

const struct cgroup_path *cgroup_paths_find(struct cgroup_paths *paths, uint64_t id, uint64_t time_ns)
{
	struct cgroup_path key = { .id = id }, **node = tfind(&key, &paths->known, compare_ids);
	const struct cgroup_path *found;
	char *path;

	if (node)
		return *node;
	if (paths->count > MAX_KNOWN)
		cgroup_paths_clear(paths);
	path = id ? ask_file_system(id) : NULL;
	/* One snapshot serves all the I/Os that completed before it. */
	if (id && !path && time_ns >= paths->snapshot_ns)
		ask_module(paths);
	found = remember(paths, id, path);
	free(path);
	return found;
}

static void forget(void *node)
{
	free(((struct cgroup_path *)node)->path);
	free(node);
}

void cgroup_paths_clear(struct cgroup_paths *paths)
{
	tdestroy(paths->known, forget);
	*paths = (struct cgroup_paths){ .selection = paths->selection };
}
