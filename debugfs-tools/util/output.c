// SPDX-License-Identifier: GPL-2.0
/* Output to files that the user names, and into memory. */
#include <errno.h>
#include <fcntl.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/message.h"
#include "util/output.h"

FILE *output_open(const char *path, bool replace)
{
	int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, fd;
	struct stat st;
	bool special;

	if (!strcmp(path, "-"))
		return stdout;
	special = !stat(path, &st) && !S_ISREG(st.st_mode);
	if (special && S_ISBLK(st.st_mode))
		die("%s is a block device, and output would destroy its data: name a file", path);

	fd = open(path, replace || special ? flags : flags | O_EXCL, 0666);
	if (fd < 0 && errno == EEXIST)
		die("%s exists: choose another name, or replace it with --force", path);
	if (fd < 0)
		die("cannot write %s: %m", path);
	return allocated(fdopen(fd, "w"));
}

void output_begin(FILE *out)
{
	/* Pipes and terminals give EINVAL. */
	if (out != stdout && out != stderr && ftruncate(fileno(out), 0) && errno != EINVAL)
		die("cannot empty the output file: %m");
}

bool output_close(FILE *out, const char *path)
{
	bool is_stdout = out == stdout, failed = fflush(out) || ferror(out);

	if (out != stdout && out != stderr)
		failed |= fclose(out) != 0;
	else
		clearerr(out);
	if (failed)
		say("cannot write %s: %m", is_stdout ? "the output" : path);
	return !failed;
}

FILE *buffer_open(struct buffer *buffer)
{
	buffer->file = allocated(open_memstream(&buffer->data, &buffer->size));
	__fsetlocking(buffer->file, FSETLOCKING_BYCALLER);
	return buffer->file;
}

char *buffer_close(struct buffer *buffer)
{
	bool failed = ferror(buffer->file);

	return allocated(fclose(buffer->file) || failed ? NULL : buffer->data);
}
