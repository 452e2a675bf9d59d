// SPDX-License-Identifier: GPL-2.0
/* A libFuzzer target: read any bytes as a capture, and print all that comes of it in each format. */
#undef NDEBUG
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "trace/capture_reader.h"
#include "trace/iolog.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct result {
	FILE *out;
	char *text;
	size_t size, nr_lines;
	struct iolog iolog;
	enum capture_verdict verdict;
};

static void completion(void *context, const struct completion *io)
{
	struct result *result = context;

	trace_text.completion(io, result->out);
	trace_json.completion(io, result->out);
	iolog_add(&result->iolog, io);
	result->nr_lines += 2;
}

static void lost(void *context, uint64_t count)
{
	struct result *result = context;

	trace_text.lost(count, result->out);
	result->nr_lines++;
}

/* No name in the file may break a line. */
static void check_lines(const struct result *result)
{
	size_t count = 0;

	for (const char *at = result->text; (at = strchr(at, '\n')); at++)
		count++;
	assert(count == result->nr_lines);
}

static void read_in_pieces(struct result *result, const uint8_t *data, size_t size, size_t piece)
{
	const struct capture_filter filter = {
		.devices = (char *[]){ "/dev/mapper/*", "*[!z]" },
		.nr_devices = size % 3,
	};
	const struct capture_visitor visitor = { completion, lost, result };
	struct capture_reader *reader = capture_reader_new(&filter, &visitor);

	result->out = open_memstream(&result->text, &result->size);
	assert(result->out);
	for (size_t at = 0; at < size && capture_reader_feed(reader, data + at, MIN(piece, size - at));)
		at += piece;
	result->verdict = capture_reader_finish(reader);
	assert((result->verdict == CAPTURE_FAULTY) == !!capture_reader_fault(reader));
	result->nr_lines += iolog_print(&result->iolog, result->out);
	fclose(result->out);
	check_lines(result);
	iolog_clear(&result->iolog);
	capture_reader_free(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct result whole = {}, pieces = {};

	read_in_pieces(&whole, data, size, size);
	read_in_pieces(&pieces, data, size, 7 + size % 50);
	assert(whole.verdict == pieces.verdict && !strcmp(whole.text, pieces.text));
	free(whole.text);
	free(pieces.text);
	return 0;
}
