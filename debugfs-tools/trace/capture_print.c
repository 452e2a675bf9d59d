// SPDX-License-Identifier: GPL-2.0
/* iotally trace -f: from a file, which may be compressed, to lines or an iolog. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/capture.h"
#include "trace/capture_reader.h"
#include "trace/iolog.h"
#include "util/decompress.h"
#include "util/message.h"

#define BLOCK_SIZE	(64 << 10)

struct printer {
	const struct capture_request *request;
	const char *name;
	/* NULL for the iolog. */
	const struct trace_format *format;
	struct iolog iolog;
	bool has_heading;
	uint64_t printed, lost;
};

/* It waits for the first line, so that a file that is no capture gives only its error. */
static void print_heading(struct printer *printer)
{
	if (!printer->has_heading && printer->format->heading)
		printer->format->heading(stdout);
	printer->has_heading = true;
}

static void print_completion(void *context, const struct completion *io)
{
	struct printer *printer = context;

	if (printer->printed == printer->request->limit)
		return;
	printer->printed++;
	if (printer->format) {
		print_heading(printer);
		printer->format->completion(io, stdout);
	} else if (!iolog_add(&printer->iolog, io)) {
		die("%s has an I/O at sector %" PRIu64 " of '%s', which fio cannot replay: name other disks",
		    printer->name, io->sector, io->device);
	}
}

static void print_lost(void *context, uint64_t count)
{
	struct printer *printer = context;

	if (printer->printed == printer->request->limit)
		return;
	printer->lost += count;
	if (printer->format) {
		print_heading(printer);
		printer->format->lost(count, stdout);
	}
}

static int open_file(const struct printer *printer)
{
	const char *path = printer->request->path;
	int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
	struct stat st;

	if (fd < 0)
		die("cannot open %s: %m", printer->name);
	if (!fstat(fd, &st) && S_ISDIR(st.st_mode))
		die("%s is a directory: name a file that 'iotally trace -o' made", path);
	return fd;
}

/* Compressed data that stops too soon is a cut file, as the reader will find. */
static void feed(struct printer *printer, struct capture_reader *reader, int fd)
{
	struct archive *archive = decompressor_new();
	struct archive_entry *entry;
	const void *block;
	la_int64_t offset;
	size_t size;
	char more;
	int ret;

	ret = archive_read_open_fd(archive, fd, BLOCK_SIZE) ?: archive_read_next_header(archive, &entry);
	while (!ret && printer->printed < printer->request->limit) {
		ret = archive_read_data_block(archive, &block, &size, &offset);
		if (!ret && !capture_reader_feed(reader, block, size))
			break;
		finish_output(EXIT_SUCCESS);
	}
	if (ret < 0 && read(fd, &more, 1))
		die("cannot read %s: %s", printer->name, archive_error_string(archive) ?: "it is damaged");
	if (ret < 0)
		say("%s cannot be decompressed to its end: %s", printer->name,
		    archive_error_string(archive) ?: "it is damaged");
	archive_read_free(archive);
}

static void print_iolog(struct printer *printer)
{
	struct iolog *log = &printer->iolog;

	if (!log->nr_actions)
		die("%s has no I/O that passes the filters, and fio refuses an empty iolog", printer->name);
	/* The layers of a stack each have the same I/O, which would be replayed on all of them. */
	if (log->nr_devices > 1 && !printer->request->filter.nr_devices)
		die("%s has I/Os of %zu disks, such as %s and %s: name those to replay", printer->name,
		    log->nr_devices, log->devices[0], log->devices[1]);
	iolog_print(log, stdout);
	if (log->has_discards)
		say("the iolog has discards, which fio 3.33 skips with 'bad ddir': use a current fio, or leave them out with --op");
	if (log->has_writes || log->has_discards)
		say("the iolog writes, so it names no disk: give fio --replay_redirect=TARGET, whose data it destroys");
}

void capture_print(const struct capture_request *request, const struct trace_format *format)
{
	struct printer printer = {
		.request = request,
		.name = strcmp(request->path, "-") ? request->path : "standard input",
		.format = format,
	};
	const struct capture_visitor visitor = { print_completion, print_lost, &printer };
	struct capture_reader *reader = capture_reader_new(&request->filter, &visitor);
	int fd = open_file(&printer);
	enum capture_verdict verdict;
	bool had_enough;

	feed(&printer, reader, fd);
	close(fd);
	had_enough = printer.printed == request->limit;
	verdict = capture_reader_finish(reader);
	if (!had_enough && verdict == CAPTURE_FAULTY)
		die("%s %s", printer.name, capture_reader_fault(reader));
	if (!had_enough && verdict == CAPTURE_CUT)
		say("%s is cut short, or still being written: it was read up to its last whole record",
		    printer.name);
	if (!had_enough && capture_reader_missing_device(reader))
		die("no disk '%s' in %s: without operands, 'iotally trace -f' shows those that did I/O",
		    capture_reader_missing_device(reader), printer.name);

	if (format)
		print_heading(&printer);
	else
		print_iolog(&printer);
	finish_output(EXIT_SUCCESS);
	if (printer.lost)
		say("%" PRIu64 " I/Os were lost while capturing, and are missing", printer.lost);
	iolog_clear(&printer.iolog);
	capture_reader_free(reader);
}
