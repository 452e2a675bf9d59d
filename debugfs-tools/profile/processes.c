// SPDX-License-Identifier: GPL-2.0
/* What code each profiled process has mapped. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "profile/processes.h"
#include "util/message.h"

struct mmap_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, size, offset;
	/* With PERF_RECORD_MISC_MMAP_BUILD_ID; otherwise a device and an inode. */
	uint8_t build_id_size, reserved[3], build_id[20];
	uint32_t protection, flags;
	char path[];
};

struct comm_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	char command[];
};

struct task_record {
	struct perf_event_header header;
	uint32_t pid, parent_pid, tid, parent_tid;
};

static void *processes;

void processes_request(struct perf_event_attr *attr)
{
	attr->mmap = 1;
	attr->mmap2 = 1;
	attr->build_id = 1;
	attr->comm = 1;
	attr->comm_exec = 1;
	attr->task = 1;
}

static int compare_processes(const void *left, const void *right)
{
	const struct process *a = left, *b = right;

	return (a->pid > b->pid) - (a->pid < b->pid);
}

struct process *process_get(pid_t pid)
{
	struct process key = { .pid = pid, .nr_threads = 1, .command = "[unknown]" };
	struct process **node = allocated(tsearch(&key, &processes, compare_processes));

	if (*node == &key)
		*node = memcpy(allocated(malloc(sizeof(key))), &key, sizeof(key));
	return *node;
}

static void drop_unwinder(struct process *process)
{
	dwfl_end(process->unwinder);
	process->unwinder = NULL;
}

static void forget_code(struct process *process)
{
	drop_unwinder(process);
	free(process->mappings);
	process->mappings = NULL;
	process->nr_mappings = 0;
	process->program = NULL;
}

static void free_process(void *process)
{
	forget_code(process);
	free(process);
}

void processes_free(void)
{
	tdestroy(processes, free_process);
	processes = NULL;
}

void process_map(struct process *process, struct mapping mapping)
{
	process->mappings = allocated(reallocarray(process->mappings, process->nr_mappings + 1,
						   sizeof(mapping)));
	process->mappings[process->nr_mappings++] = mapping;
	drop_unwinder(process);
}

/* No record tells of munmap(): a mapping ends where another takes its place. */
static void unmap(struct process *process, uint64_t start, uint64_t end)
{
	for (size_t i = process->nr_mappings; i--;) {
		struct mapping old = process->mappings[i], after = old;

		if (old.end <= start || end <= old.start)
			continue;
		process->mappings[i] = process->mappings[--process->nr_mappings];
		drop_unwinder(process);
		if (end < old.end) {
			after.offset += end - old.start;
			after.start = end;
			process_map(process, after);
		}
		if (old.start < start) {
			old.end = start;
			process_map(process, old);
		}
	}
}

static void on_mmap(const struct mmap_record *record)
{
	struct process *process = process_get(record->pid);
	struct mapping mapping = {
		.start = record->start, .end = record->start + record->size, .offset = record->offset,
	};
	struct build_id build_id = {};

	unmap(process, mapping.start, mapping.end);
	/* Such as [vdso] and //anon. */
	if (record->path[0] != '/' || record->path[1] == '/')
		return;
	if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID &&
	    record->build_id_size <= sizeof(build_id.bytes)) {
		build_id.size = record->build_id_size;
		memcpy(build_id.bytes, record->build_id, build_id.size);
	}
	mapping.binary = binary_get(record->path, &build_id);
	process_map(process, mapping);
	/* The kernel maps a program before its interpreter. */
	if (!process->program)
		process->program = mapping.binary;
}

static void on_comm(const struct comm_record *record)
{
	struct process *process = process_get(record->pid);

	if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC)
		forget_code(process);
	if (record->tid != record->pid)
		return;
	memset(process->command, 0, COMMAND_SIZE);
	memcpy(process->command, record->command, strnlen(record->command, COMMAND_SIZE - 1));
}

static void on_fork(const struct task_record *record)
{
	struct process *child = process_get(record->pid), *parent;

	if (record->pid == record->parent_pid) {
		child->nr_threads++;
		return;
	}
	parent = process_get(record->parent_pid);
	forget_code(child);
	child->nr_threads = 1;
	child->program = parent->program;
	memcpy(child->command, parent->command, COMMAND_SIZE);
	for (size_t i = 0; i < parent->nr_mappings; i++)
		process_map(child, parent->mappings[i]);
}

static void on_exit_thread(const struct task_record *record)
{
	struct process *process = process_get(record->pid);

	if (process->is_attached || --process->nr_threads)
		return;
	tdelete(process, &processes, compare_processes);
	free_process(process);
}

bool processes_concern(const struct perf_event_header *record)
{
	/* Each of these types starts with its pid. */
	const struct task_record *task = (const struct task_record *)record;
	struct process key = {};

	switch (record->type) {
	case PERF_RECORD_FORK:
		key.pid = task->parent_pid;
		break;
	case PERF_RECORD_SAMPLE:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_EXIT:
		key.pid = task->pid;
		break;
	default:
		return false;
	}
	return tfind(&key, &processes, compare_processes);
}

void processes_update(const struct perf_event_header *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP2:
		on_mmap((const struct mmap_record *)record);
		break;
	case PERF_RECORD_COMM:
		on_comm((const struct comm_record *)record);
		break;
	case PERF_RECORD_FORK:
		on_fork((const struct task_record *)record);
		break;
	case PERF_RECORD_EXIT:
		on_exit_thread((const struct task_record *)record);
		break;
	}
}
