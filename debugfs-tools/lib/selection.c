// SPDX-License-Identifier: GPL-2.0
/* From the operands that users type to devices. */
#include <fnmatch.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "internal.h"

/* A disk that an operand stands for on this machine. */
struct disk {
	struct disk *next;
	const char *name;
};

struct operand {
	const char *text;
	/* The text without /dev/ or /dev/mapper/, for names and dm names. */
	const char *pattern;
	struct disk *disks;
	const char *partition_of;
	/* It is a path that exists, but is no disk. */
	bool is_other_file;
};

struct cgroup_glob {
	struct cgroup_glob *next;
	/* Without slashes at its end, so the root is empty. */
	char text[];
};

struct iotally_selection {
	struct cgroup_glob *cgroups;
	unsigned int children;
	struct iot_arena arena;
	struct operand *operands;
	size_t count;
};

struct iotally_selection *iotally_selection_new(void)
{
	return iot_zalloc(sizeof(struct iotally_selection));
}

void iotally_selection_free(struct iotally_selection *selection)
{
	if (!selection)
		return;
	iot_arena_free(&selection->arena);
	free(selection->operands);
	free(selection);
}

bool iot_selection_is_all(const struct iotally_selection *selection)
{
	return !selection || !selection->count;
}

static const char *skip_prefix(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static bool is_glob(const char *text)
{
	return strpbrk(text, "*?[");
}

static int add_disk(struct iot_arena *arena, struct operand *operand, const char *sysfs_path)
{
	char name[NAME_MAX + 1];
	bool is_partition;
	struct disk *disk;

	if (!iot_sysfs_disk(sysfs_path, name, &is_partition))
		return 0;
	disk = iot_alloc(arena, sizeof(*disk));
	if (!disk)
		return -1;
	disk->name = iot_strdup(arena, name);
	if (!disk->name)
		return -1;
	disk->next = operand->disks;
	operand->disks = disk;
	if (is_partition && !is_glob(operand->text))
		operand->partition_of = disk->name;
	return 0;
}

static int add_name(struct iot_arena *arena, struct operand *operand, const char *name)
{
	char path[PATH_MAX];

	if (!*name || *name == '.' || strchr(name, '/') ||
	    !iot_path(path, "/sys/class/block/%s", name))
		return 0;
	return add_disk(arena, operand, path);
}

/* By device number, since a node may have any name. The disk is not opened. */
static int add_node(struct iot_arena *arena, struct operand *operand, const char *node)
{
	char path[PATH_MAX];
	struct stat st;

	if (stat(node, &st))
		return 0;
	if (!S_ISBLK(st.st_mode)) {
		operand->is_other_file = !is_glob(operand->text);
		return 0;
	}
	if (!iot_path(path, "/sys/dev/block/%u:%u", major(st.st_rdev), minor(st.st_rdev)))
		return 0;
	return add_disk(arena, operand, path);
}

static int add_path(struct iot_arena *arena, struct operand *operand)
{
	const char *path = operand->text;
	char rooted[PATH_MAX];
	glob_t found = {};
	int ret = 0;

	if (skip_prefix(path, "/dev/") && iot_path(rooted, "%s", path))
		path = rooted;
	/* udev writes blanks in the names of links as \x20. */
	if (glob(path, GLOB_NOESCAPE | GLOB_NOCHECK, NULL, &found) == GLOB_NOSPACE)
		ret = iot_no_memory();
	for (size_t i = 0; !ret && i < found.gl_pathc; i++)
		ret = add_node(arena, operand, found.gl_pathv[i]);
	globfree(&found);
	return ret;
}

int iotally_selection_add(struct iotally_selection *selection, const char *text)
{
	struct operand *operands, operand = {};
	struct iot_arena *arena = &selection->arena;

	operands = iot_grow(selection->operands, selection->count, sizeof(*operands));
	if (!operands)
		return -1;
	selection->operands = operands;

	operand.text = iot_strdup(arena, text);
	if (!operand.text)
		return -1;
	operand.pattern = skip_prefix(operand.text, "/dev/mapper/") ?:
			  skip_prefix(operand.text, "/dev/") ?: operand.text;
	if (strchr(text, '/') && add_path(arena, &operand))
		return -1;
	if (!operand.disks && !skip_prefix(text, "/dev/mapper/") &&
	    add_name(arena, &operand, operand.pattern))
		return -1;
	operands[selection->count++] = operand;
	return 0;
}

void iotally_selection_set_children(struct iotally_selection *selection, unsigned int children)
{
	selection->children = children;
}

unsigned int iotally_selection_children(const struct iotally_selection *selection)
{
	return selection ? selection->children | (selection->cgroups ? IOTALLY_CGROUPS : 0) : 0;
}

int iotally_selection_add_cgroup(struct iotally_selection *selection, const char *text)
{
	const char *path = skip_prefix(text, "/sys/fs/cgroup");
	struct cgroup_glob *glob;
	size_t length;

	if (!path || (*path && *path != '/'))
		path = text;
	for (length = strlen(path); length && path[length - 1] == '/';)
		length--;
	glob = iot_alloc(&selection->arena, sizeof(*glob) + length + 1);
	if (!glob)
		return -1;
	memcpy(glob->text, path, length);
	glob->next = selection->cgroups;
	selection->cgroups = glob;
	return 0;
}

/* systemd writes a dash in a name as \x2d, so a backslash is no escape. */
static bool is_at_or_below(const char *glob, const char *path)
{
	const char *rest = skip_prefix(path, glob);

	return (rest && (!*rest || *rest == '/')) || !fnmatch(glob, path, FNM_NOESCAPE | FNM_LEADING_DIR);
}

bool iotally_selection_matches_cgroup(const struct iotally_selection *selection, const char *path)
{
	if (!selection || !selection->cgroups)
		return true;
	for (const struct cgroup_glob *glob = selection->cgroups; glob; glob = glob->next) {
		if (!*glob->text || is_at_or_below(glob->text, path))
			return true;
		for (const char *slash = path; (slash = strchr(slash, '/'));)
			if (is_at_or_below(glob->text, ++slash))
				return true;
	}
	return false;
}

bool iotally_selection_matches_scope(const struct iotally_selection *selection,
				     const struct iotally_device *device, enum iotally_scope scope,
				     size_t index)
{
	const struct iotally_child *child = iotally_scope_child(device, scope, index);

	if (!child)
		return index < iotally_scope_count(device, scope);
	if (!(iotally_selection_children(selection) & 1U << scope))
		return false;
	return scope != IOTALLY_SCOPE_CGROUP || iotally_selection_matches_cgroup(selection, child->name);
}

const char *iotally_selection_disk(const struct iotally_selection *selection, size_t index)
{
	return selection && index < selection->count ? selection->operands[index].partition_of : NULL;
}

static bool name_matches(const char *pattern, const char *name)
{
	return name && (!strcmp(pattern, name) || !fnmatch(pattern, name, FNM_NOESCAPE));
}

static bool operand_matches(const struct operand *operand, const struct iotally_device *device)
{
	if (device->snapshot->live && operand->disks) {
		for (const struct disk *disk = operand->disks; disk; disk = disk->next)
			if (!strcmp(disk->name, device->name))
				return true;
		/* A glob goes on to match what appears later. */
		if (!is_glob(operand->text))
			return false;
	}
	if (!skip_prefix(operand->text, "/dev/mapper/") &&
	    name_matches(operand->pattern, device->name))
		return true;
	return name_matches(operand->pattern, iotally_device_dm_name(device));
}

bool iotally_selection_matches(const struct iotally_selection *selection,
			       const struct iotally_device *device)
{
	if (iot_selection_is_all(selection))
		return true;
	for (size_t i = 0; i < selection->count; i++)
		if (operand_matches(&selection->operands[i], device))
			return true;
	return false;
}

static int check_operand(const struct operand *operand, const struct iotally_snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->nr_devices; i++)
		if (operand_matches(operand, snapshot->devices[i]))
			return 0;
	if (!snapshot->live)
		return iot_fail(ENXIO, "no device '%s' in the file: 'iotally list -f FILE' shows those that it has",
				operand->text);
	if (operand->is_other_file)
		return iot_fail(ENXIO, "'%s' is not a block device: 'iotally list' shows the devices",
				operand->text);
	return iot_fail(ENXIO, "no device '%s': 'iotally list' shows the devices", operand->text);
}

int iotally_selection_check(const struct iotally_selection *selection,
			    const struct iotally_snapshot *snapshot)
{
	for (size_t i = 0; selection && i < selection->count; i++)
		if (check_operand(&selection->operands[i], snapshot))
			return -1;
	return 0;
}
