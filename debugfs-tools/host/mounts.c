// SPDX-License-Identifier: GPL-2.0
/* Which block devices are mounted where. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "host/host.h"
#include "host/mounts.h"
#include "util/message.h"
#include "util/output.h"

/* Encoded, it must fit the text that a reader allows before a snapshot. */
#define MAX_DESCRIPTION	(16 << 10)

struct libmnt_table *mounts_read(void)
{
	struct libmnt_table *table = allocated(mnt_new_table());
	char *path = host_path("/proc/self/mountinfo");

	/* In a container, the host's /proc may not know this process. */
	if (mnt_table_parse_file(table, path) && getenv("IOTALLY_SYSROOT"))
		mnt_table_parse_file(table, "/proc/self/mountinfo");
	free(path);
	return table;
}

char *block_name(dev_t number)
{
	char *link = host_path("/sys/dev/block/%u:%u", major(number), minor(number));
	char *path = major(number) ? realpath(link, NULL) : NULL;
	char *name = path ? format_text("%s", basename(path)) : NULL;

	free(path);
	free(link);
	return name;
}

char *node_name(const char *path)
{
	struct stat st;
	char *node = host_path("%s", path);
	bool is_node = is_in_dev(path) && !stat(node, &st) && S_ISBLK(st.st_mode);

	free(node);
	return is_node ? block_name(st.st_rdev) : NULL;
}

/* The mount table names only one device of a btrfs. Takes over @member. */
static char *with_btrfs_siblings(char *member)
{
	char *pattern = host_path("/sys/fs/btrfs/*/devices/%s", member), *names = member;
	glob_t own = {}, all = {};

	if (!glob(pattern, 0, NULL, &own)) {
		free(pattern);
		*strrchr(own.gl_pathv[0], '/') = '\0';
		pattern = format_text("%s/*", own.gl_pathv[0]);
		glob(pattern, 0, NULL, &all);
	}
	for (size_t i = 0; i < all.gl_pathc; i++) {
		char *before = names;

		names = format_text("%s%s%s", i ? before : "", i ? "\n" : "", basename(all.gl_pathv[i]));
		free(before);
	}
	globfree(&all);
	globfree(&own);
	free(pattern);
	return names;
}

char *mount_devices(struct libmnt_fs *mount)
{
	/* Some file systems make up a device number. */
	char *name = block_name(mnt_fs_get_devno(mount)) ?: node_name(mnt_fs_get_srcpath(mount) ?: "");

	return name && mnt_fs_match_fstype(mount, "btrfs") ? with_btrfs_siblings(name) : name;
}

char *mounts_describe(const char *mount_point)
{
	struct libmnt_iter *mounts = allocated(mnt_new_iter(MNT_ITER_FORWARD));
	struct libmnt_table *table = mounts_read();
	struct libmnt_fs *mount;
	struct buffer text;
	FILE *out = buffer_open(&text);

	while (!mnt_table_next_fs(table, mounts, &mount)) {
		const char *target = mnt_fs_get_target(mount) ?: "";
		char *names = mount_point && strcmp(target, mount_point) ? NULL : mount_devices(mount);

		for (char *c = names; c && (c = strchr(c, '\n'));)
			*c = ',';
		if (names && ftell(out) + strlen(names) + strlen(target) < MAX_DESCRIPTION)
			fprintf(out, "%s %s\n", names, target);
		free(names);
	}
	mnt_free_iter(mounts);
	mnt_unref_table(table);
	return buffer_close(&text);
}
