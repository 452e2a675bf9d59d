/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOTALLY_DECOMPRESS_H
#define IOTALLY_DECOMPRESS_H

#include <archive.h>

/* A reader for one file, compressed or not. Free it with archive_read_free(). */
struct archive *decompressor_new(void);

#endif /* IOTALLY_DECOMPRESS_H */
