// SPDX-License-Identifier: GPL-2.0
/* From files, directories and tags to the devices under them. */
#include <blkid.h>
#include <fcntl.h>
#include <iotally.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "host/host.h"
#include "host/mounts.h"
#include "host/places.h"
#include "util/message.h"
#include "util/schedule.h"

#define PATIENCE_MS	1000

/* What was found out about an operand. With none of the last three, it is a device's name. */
static struct place {
	struct place *next;
	char *operand;
	char *mount_point, *node;
	/* Of a file whose mount is not in the table, as in a chroot. */
	dev_t number;
} *places;

static bool may_read_disks = true;

static const struct {
	const char *tag, *links;
} tags[] = {
	{ "UUID", "by-uuid" }, { "LABEL", "by-label" },
	{ "PARTUUID", "by-partuuid" }, { "PARTLABEL", "by-partlabel" },
};

static struct place *known_place(const char *operand)
{
	struct place *place = places;

	while (place && strcmp(place->operand, operand))
		place = place->next;
	return place;
}

static struct place *new_place(const char *operand)
{
	struct place *place = allocated(malloc(sizeof(*place)));

	*place = (struct place){ .next = places, .operand = format_text("%s", operand) };
	places = place;
	return place;
}

bool names_a_device(const char *operand)
{
	struct iotally_selection *selection = must(iotally_selection_new());
	struct iotally_snapshot *snapshot = iotally_snapshot_take();
	bool is_device;

	check(iotally_selection_add(selection, operand));
	is_device = snapshot && !iotally_selection_check(selection, snapshot);
	iotally_snapshot_free(snapshot);
	iotally_selection_free(selection);
	if (is_device && !known_place(operand))
		new_place(operand);
	return is_device;
}

/* Allocated: the link that udev makes for it. NULL if it is no tag. */
static char *tag_link(const char *operand)
{
	char *tag, *value, *link = NULL, encoded[4 * NAME_MAX];

	if (blkid_parse_tag_string(operand, &tag, &value))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(tags); i++)
		if (!strcmp(tag, tags[i].tag) && !blkid_encode_string(value, encoded, sizeof(encoded)))
			link = format_text("/dev/disk/%s/%s", tags[i].links, encoded);
	free(value);
	free(tag);
	return link;
}

static bool look_at(const char *path, struct statx *st)
{
	return !statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_MNT_ID, st);
}

static struct libmnt_fs *mount_of(struct libmnt_table *table, const struct statx *st)
{
	struct libmnt_iter *mounts = allocated(mnt_new_iter(MNT_ITER_FORWARD));
	struct libmnt_fs *mount, *found = NULL;

	while (st->stx_mask & STATX_MNT_ID && !mnt_table_next_fs(table, mounts, &mount))
		if ((uint64_t)mnt_fs_get_id(mount) == st->stx_mnt_id)
			found = mount;
	mnt_free_iter(mounts);
	return found;
}

/* What is written to an overlay goes to its upper directory. */
static void look_through_overlay(struct libmnt_fs *mount, struct statx *st)
{
	char *value = NULL, *upper;
	struct statx below;
	size_t length = 0;

	if (!mount || !mnt_fs_match_fstype(mount, "overlay") ||
	    mnt_fs_get_option(mount, "upperdir", &value, &length) || !value)
		return;
	upper = format_text("%.*s", (int)length, value);
	if (*upper == '/' && look_at(upper, &below))
		*st = below;
	free(upper);
}

/* A node is for the library to look up, and the name of a device goes before that of a file. */
static struct place *locate_file(const char *path)
{
	struct libmnt_table *table;
	struct libmnt_fs *mount;
	struct place *place;
	struct statx st;

	if (!look_at(path, &st) || S_ISBLK(st.stx_mode) || (*path != '/' && names_a_device(path)))
		return NULL;
	table = mounts_read();
	look_through_overlay(mount_of(table, &st), &st);
	mount = mount_of(table, &st);
	place = new_place(path);
	if (mount)
		place->mount_point = format_text("%s", mnt_fs_get_target(mount));
	else
		place->number = makedev(st.stx_dev_major, st.stx_dev_minor);
	mnt_unref_table(table);
	return place;
}

static char *devices_at(const char *mount_point)
{
	struct libmnt_table *table = mounts_read();
	struct libmnt_fs *mount = mnt_table_find_target(table, mount_point, MNT_ITER_BACKWARD);
	char *names = mount ? mount_devices(mount) : NULL;

	mnt_unref_table(table);
	return names;
}

char *place_devices(const char *operand)
{
	struct place *place = known_place(operand);
	char *link = place ? NULL : tag_link(operand), *names;

	if (link) {
		names = node_name(link);
		free(link);
		return names;
	}
	if (!place && strchr(operand, '/'))
		place = locate_file(operand);
	if (!place)
		return NULL;
	return place->mount_point ? devices_at(place->mount_point) :
	       place->node ? node_name(place->node) : block_name(place->number);
}

const char *place_mount_point(const char *operand)
{
	const struct place *place = known_place(operand);

	return place ? place->mount_point : NULL;
}

char *place_search(const char *operand)
{
	char *names = place_devices(operand), *link, *node = NULL;

	if (names || known_place(operand))
		return names;
	link = tag_link(operand);
	if (!link)
		locate_file(operand);
	/* libblkid knows only this system's own /dev. */
	else if (may_read_disks && !getenv("IOTALLY_SYSROOT"))
		node = blkid_evaluate_spec(operand, NULL);
	if (node)
		new_place(operand)->node = node;
	free(link);
	return place_devices(operand);
}

/* Do what a look-up does, so that the answers are in the kernel's caches. */
static __noreturn void try_file(const char *path, int fd)
{
	struct stat st;

	/* Whoever reads a stream of the parent's must not wait for this process too. */
	if (dup2(fd, STDIN_FILENO) < 0)
		_exit(EXIT_FAILURE);
	closefrom(STDIN_FILENO + 1);
	free(place_devices(path));
	if (!stat(path, &st) && S_ISREG(st.st_mode))
		iotally_file_has_snapshots(open(path, O_RDONLY));
	_exit(EXIT_SUCCESS);
}

/* On a busy machine a process may be slow without being stuck. */
static bool has_run_since(pid_t child, uint64_t *used_ns)
{
	uint64_t before_ns = *used_ns;
	clockid_t clock;

	if (!clock_getcpuclockid(child, &clock))
		*used_ns = clock_ns(clock);
	return *used_ns != before_ns;
}

static bool answers(const char *path)
{
	uint64_t used_ns = UINT64_MAX;
	int ends[2], ready;
	pid_t child = pipe(ends) ? -1 : fork();

	if (child < 0)
		die("cannot start a process: %m");
	if (!child)
		try_file(path, ends[1]);
	close(ends[1]);
	do
		ready = poll(&(struct pollfd){ .fd = ends[0], .events = POLLIN }, 1, PATIENCE_MS);
	while (!ready && has_run_since(child, &used_ns));
	close(ends[0]);
	return ready > 0 && waitpid(child, NULL, 0) == child;
}

void places_never_wait(char **operands, int count)
{
	may_read_disks = false;
	for (int i = 0; i < count; i++) {
		const char *operand = operands[i];

		if (is_in_dev(operand) || (!strchr(operand, '/') && names_a_device(operand)))
			continue;
		if (!answers(operand))
			die("the file system of '%s' seems hung: name its mount point or its device, or give a snapshot with -f",
			    operand);
	}
}
