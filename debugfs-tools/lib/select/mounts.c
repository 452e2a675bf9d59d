// SPDX-License-Identifier: GPL-2.0
/*
 * The device under a path, by the table of mounts. The path itself is not touched: its
 * file system may hang, or be closed to this user, and the file may be deleted.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "lib/select/operand.h"
#include "lib/select/sysfs.h"

struct iot_mount {
	const struct iot_mount *earlier;
	const char *point, *source;
	dev_t number;
};

/* The kernel writes a blank or a backslash as three octal digits. */
static const char *decode(struct iot_arena *arena, const char *word)
{
	char *text = iot_strdup(arena, word), *end = text;

	for (; text && *word; word++) {
		bool is_escape = *word == '\\' && strspn(word + 1, "01234567") >= 3;

		*end++ = is_escape ? strtol((char[]){ word[1], word[2], word[3], '\0' }, NULL, 8) : *word;
		word += is_escape ? 3 : 0;
	}
	if (text)
		*end = '\0';
	return text;
}

static void add_mount(struct iotally_snapshot *snapshot, const char *line)
{
	const char *type = strstr(line, " - ");
	char *point = NULL, *source = NULL;
	struct iot_mount mount = { .earlier = snapshot->mounts };
	unsigned int major, minor;

	if (type && sscanf(line, "%*s %*s %u:%u %*s %ms", &major, &minor, &point) == 3 &&
	    sscanf(type, " - %*s %ms", &source) == 1) {
		mount.point = decode(&snapshot->arena, point);
		mount.source = decode(&snapshot->arena, source);
		mount.number = makedev(major, minor);
	}
	if (mount.point && mount.source)
		snapshot->mounts = iot_memdup(&snapshot->arena, &mount, sizeof(mount)) ?: mount.earlier;
	free(point);
	free(source);
}

static void read_mounts(struct iotally_snapshot *snapshot)
{
	char path[PATH_MAX], *line = NULL;
	FILE *in = iot_path(path, "/proc/self/mountinfo") ? fopen(path, "re") : NULL;
	size_t size;

	while (in && getline(&line, &size, in) > 0)
		add_mount(snapshot, line);
	if (in)
		fclose(in);
	free(line);
}

static dev_t node_number(const char *node)
{
	char path[PATH_MAX];
	struct stat st;

	if (!iot_skip_prefix(node, "/dev/") || !iot_path(path, "%s", node) || stat(path, &st))
		return 0;
	return S_ISBLK(st.st_mode) ? st.st_rdev : 0;
}

dev_t iot_device_under(struct iotally_snapshot *snapshot, const char *path)
{
	const struct iot_mount *best = NULL;
	dev_t number = node_number(path);

	if (number)
		return number;
	if (!snapshot->mounts)
		read_mounts(snapshot);
	for (const struct iot_mount *mount = snapshot->mounts; mount; mount = mount->earlier) {
		const char *rest = iot_skip_prefix(path, mount->point);

		if (rest && (!*rest || *rest == '/' || !mount->point[1]) &&
		    (!best || strlen(mount->point) > strlen(best->point)))
			best = mount;
	}
	if (!best)
		return 0;
	/* Btrfs has a number of its own, and its first device as the source. */
	return major(best->number) ? best->number : node_number(best->source);
}
