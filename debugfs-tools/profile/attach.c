// SPDX-License-Identifier: GPL-2.0
/* What /proc knows of a running process. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "profile/attach.h"
#include "profile/processes.h"
#include "util/message.h"

int attach_open(pid_t pid)
{
	int fd = syscall(SYS_pidfd_open, pid, 0);

	if (fd < 0 && errno == ESRCH)
		die("no process %d: check the pid, and that it is still running", pid);
	if (fd < 0 && (errno == EINVAL || errno == ENOENT))
		die("%d is a thread: give its process, the Tgid in /proc/%d/status", pid, pid);
	if (fd < 0)
		die("cannot attach to process %d: %m", pid);
	return fd;
}

bool attach_has_ended(int fd)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0) > 0;
}

static FILE *open_proc(pid_t pid, const char *name)
{
	char *path = format_text("/proc/%d/%s", pid, name);
	FILE *in = fopen(path, "re");

	if (!in)
		die("cannot read %s: %m", path);
	free(path);
	return in;
}

static void read_command(struct process *process)
{
	FILE *in = open_proc(process->pid, "comm");
	char command[COMMAND_SIZE] = "";
	size_t size = fread(command, 1, sizeof(command), in);

	/* The last byte is a newline. */
	command[size ? size - 1 : 0] = '\0';
	memcpy(process->command, command, sizeof(command));
	fclose(in);
}

/*
 * A file's name may have gone to a newer one, as after an upgrade. A link in map_files
 * leads to what is mapped, while the process lives: so each file is opened now.
 */
static struct binary *map_file(struct process *process, struct mapping mapping, char *path)
{
	char *link = format_text("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, process->pid,
				 mapping.start, mapping.end);
	size_t length = strlen(path), mark = strlen(" (deleted)");

	if (length > mark && !strcmp(path + length - mark, " (deleted)"))
		path[length - mark] = '\0';
	mapping.binary = binary_get_at(path, link);
	process_map(process, mapping);
	free(link);
	return mapping.binary;
}

static void read_mappings(struct process *process)
{
	char *link = format_text("/proc/%d/exe", process->pid), *line = NULL, program[PATH_MAX] = "";
	FILE *in = open_proc(process->pid, "maps");
	size_t room = 0;

	if (readlink(link, program, sizeof(program) - 1) < 0)
		say("process %d has no program, so its I/O has no functions", process->pid);
	while (getline(&line, &room, in) > 0) {
		struct mapping mapping = {};
		struct binary *binary;
		bool is_program;
		char modes[5];
		int path = 0;

		line[strcspn(line, "\n")] = '\0';
		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %n", &mapping.start,
			   &mapping.end, modes, &mapping.offset, &path) != 4 ||
		    modes[2] != 'x' || line[path] != '/')
			continue;
		is_program = !strcmp(line + path, program);
		binary = map_file(process, mapping, line + path);
		if (is_program)
			process->program = binary;
	}
	fclose(in);
	free(line);
	free(link);
}

void attach_describe(pid_t pid)
{
	struct process *process = process_get(pid);

	process->is_attached = true;
	read_command(process);
	read_mappings(process);
}
