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
