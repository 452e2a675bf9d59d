// SPDX-License-Identifier: GPL-2.0
/* iotally metrics */
#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/command.h"
#include "metrics/exporter.h"
#include "util/input.h"
#include "util/select.h"

enum { OPTION_FORMAT = LONG_ONLY };

static const struct command_option options[] = {
	{ 'o', "output", "FILE", "Replace FILE atomically, instead of printing" },
	{ OPTION_FORMAT, "format", "FORMAT", "text (the default), openmetrics or protobuf" },
	INCLUDE_OPTION,
	EXCLUDE_OPTION,
	QUEUES_OPTION,
	ALL_OPTION,
	{ 'f', "file", "FILE", "Read a saved snapshot; - is standard input" },
	{}
};

/* Renaming over a device node or over the input would destroy it. */
static void check_output(const char *path, const char *input)
{
	struct stat out, in;

	if (stat(path, &out))
		return;
	if (!S_ISREG(out.st_mode))
		die("%s is not a regular file: name one, or redirect the output instead", path);
	if (input && !stat(input, &in) && in.st_dev == out.st_dev && in.st_ino == out.st_ino)
		die("%s is the snapshot being read: write to another file", path);
}

/* Give @fd the access of the file that it replaces, or else that of a new file. */
static int set_access(int fd, const char *path)
{
	mode_t mask = umask(0);
	struct stat old;

	umask(mask);
	if (stat(path, &old))
		return fchmod(fd, DEFFILEMODE & ~mask);
	if (fchown(fd, geteuid() ? (uid_t)-1 : old.st_uid, old.st_gid) && errno != EPERM)
		return -1;
	return fchmod(fd, old.st_mode & DEFFILEMODE);
}

static int write_whole(int fd, const char *data, size_t size)
{
	for (ssize_t done; size; data += done, size -= done) {
		done = write(fd, data, size);
		if (done < 0)
			return -1;
	}
	return 0;
}

/*
 * The temporary name does not end in .prom, so node_exporter passes over it.
 * There is no fsync: after a crash the values are void anyway.
 */
static void replace_file(const char *path, const struct buffer *content)
{
	char *real = realpath(path, NULL);
	const char *target = real ?: path;
	char *temporary = format_text("%s.XXXXXX", target);
	sigset_t all;
	int fd, error;

	/* No signal may leave the temporary file behind. The process ends soon after. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	fd = mkstemp(temporary);
	if (fd < 0)
		die("cannot create a file beside %s: %m: %s", path,
		    errno == ENOENT ? "create its directory" : "choose a directory that you can write to");
	if (set_access(fd, target) || write_whole(fd, content->data, content->size) || close(fd) ||
	    rename(temporary, target)) {
		error = errno;
		unlink(temporary);
		die("cannot write %s, which is left as it was: %s", path, strerror(error));
	}
	free(temporary);
	free(real);
}

static int metrics(int argc, char **argv)
{
	const struct format *format = &text_format;
	const char *output = NULL, *file = NULL;
	struct iotally_selection *operands;
	struct iotally_snapshot *snapshot;
	struct exporter exporter = {};
	struct buffer content;
	int key, status;

	while ((key = next_option(argc, argv)) != -1) {
		if (exporter_option(&exporter, key, optarg))
			continue;
		if (key == 'o')
			output = strcmp(optarg, "-") ? optarg : NULL;
		if (key == 'f')
			file = optarg;
		if (key == OPTION_FORMAT)
			format = format_find(optarg);
		if (!format)
			die_usage("unknown format '%s'", optarg);
	}
	for (int i = optind; i < argc; i++)
		exporter_option(&exporter, 'i', argv[i]);
	if (output)
		check_output(output, file);
	else if (format == &protobuf_format && isatty(STDOUT_FILENO))
		die_usage("protobuf is binary, and needs --output or a pipe");

	operands = select_devices(argv + optind, argc - optind, !file);
	snapshot = file ? latest_snapshot(file, NULL) : iotally_snapshot_take();
	status = !snapshot || iotally_selection_check(operands, snapshot) ? EXIT_FAILURE : 0;
	if (status)
		say("%s", iotally_error());

	/* After a failure too, since a file that stayed as it was would pass for current. */
	if (output || !status) {
		content = exporter_render(&exporter, snapshot, format);
		if (output)
			replace_file(output, &content);
		else
			fwrite(content.data, 1, content.size, stdout);
		free(content.data);
	}

	iotally_snapshot_free(snapshot);
	iotally_selection_free(operands);
	exporter_free(&exporter);
	return status;
}

const struct command metrics_command = {
	.name = "metrics",
	.operands = "[DEVICE...]",
	.summary = "Print the raw values as Prometheus metrics",
	.options = options,
	.examples =
	"  iotally metrics nvme0n1          One disk\n"
	"  iotally metrics -q -x 'loop*'    With queues, without loop devices\n"
	"  iotally metrics -o /var/lib/prometheus/node-exporter/iotally.prom\n"
	"                                   For node_exporter's textfile collector\n",
	.run = metrics,
};
