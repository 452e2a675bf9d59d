// SPDX-License-Identifier: GPL-2.0
/* The kinds of compression that the command reads. */
#include "util/decompress.h"
#include "util/message.h"

struct archive *decompressor_new(void)
{
	struct archive *archive = allocated(archive_read_new());

	archive_read_support_filter_gzip(archive);
	archive_read_support_filter_bzip2(archive);
	archive_read_support_filter_xz(archive);
	archive_read_support_filter_zstd(archive);
	archive_read_support_format_empty(archive);
	archive_read_support_format_raw(archive);
	return archive;
}
