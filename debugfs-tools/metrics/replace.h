/* SPDX-License-Identifier: GPL-2.0 */
/* Replace a file so that a reader sees all of the old content, or all of the new. */
#ifndef IOTALLY_REPLACE_H
#define IOTALLY_REPLACE_H

#include "util/output.h"

/* Returns NULL, or an allocated message if the file is left as it was. */
char *replace_file(const char *path, const struct buffer *content);

#endif /* IOTALLY_REPLACE_H */
