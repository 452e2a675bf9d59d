// SPDX-License-Identifier: GPL-2.0
/* Self-measurement: a counter is the sum of perf events, one for each thread or CPU. */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/perf/pmu.h"

/* How often to start over on a process that keeps starting threads. */
#define MAX_ATTEMPTS	100

struct iotally_counter {
	int *fds;
	size_t nr_fds;
	uint64_t base;
};

struct request {
	enum iot_pmu pmu;
	const char *name, *device;
	pid_t pid;
	struct perf_event_attr attr;
};

struct threads {
	pid_t *ids;
	size_t count;
};

static void close_events(struct iotally_counter *counter)
{
	while (counter->nr_fds)
		close(counter->fds[--counter->nr_fds]);
	free(counter->fds);
	counter->fds = NULL;
}

void iotally_counter_close(struct iotally_counter *counter)
{
	int error = errno;

	if (counter)
		close_events(counter);
	free(counter);
	errno = error;
}

static int refused(const struct request *request, int error)
{
	return iot_pmu_refused(request->pmu, request->name, request->device, error);
}

/* The error @absent, unless it is 0, means that there is nothing to count there. */
static int add_event(struct iotally_counter *counter, struct request *request, pid_t thread,
		     int cpu, int absent)
{
	int *fds = iot_grow(counter->fds, counter->nr_fds, sizeof(*fds));
	int fd;

	if (!fds)
		return -1;
	counter->fds = fds;
	fd = syscall(SYS_perf_event_open, &request->attr, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return errno == absent ? 0 : refused(request, errno);
	fds[counter->nr_fds++] = fd;
	return 0;
}

static int attach_thread(struct iotally_counter *counter, struct request *request)
{
	return add_event(counter, request, 0, -1, 0);
}

/* ENODEV comes from a CPU that is offline, or from all if the device is gone. */
static int attach_cpus(struct iotally_counter *counter, struct request *request)
{
	long nr_cpus = sysconf(_SC_NPROCESSORS_CONF);

	for (int cpu = 0; cpu < nr_cpus; cpu++)
		if (add_event(counter, request, -1, cpu, ENODEV))
			return -1;
	return counter->nr_fds ? 0 : refused(request, ENODEV);
}

static int no_process(pid_t pid)
{
	return iot_fail(ESRCH, "no process %d: check the pid, and that it is still running", pid);
}

static int compare_ids(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

static int add_thread(struct threads *threads, pid_t id)
{
	pid_t *ids = iot_grow(threads->ids, threads->count, sizeof(*ids));

	if (!ids)
		return -1;
	threads->ids = ids;
	ids[threads->count++] = id;
	return 0;
}

/* In ascending order. The caller frees the array, also after a failure. */
static int list_threads(pid_t pid, struct threads *threads)
{
	struct dirent *entry;
	char path[32];
	int ret = 0;
	DIR *dir;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	dir = opendir(path);
	if (!dir)
		return errno == ENOENT ? no_process(pid) : iot_fail(errno, "cannot read %s: %m", path);
	while (!ret && (entry = readdir(dir)))
		if (entry->d_name[0] != '.')
			ret = add_thread(threads, atoi(entry->d_name));
	closedir(dir);
	if (ret || !threads->count)
		return ret ?: no_process(pid);
	qsort(threads->ids, threads->count, sizeof(pid_t), compare_ids);
	return 0;
}

/*
 * A thread that starts while its siblings are being attached may or may not
 * inherit an event, and nothing tells which. Returns 1 if there was one.
 */
static int try_process(struct iotally_counter *counter, struct request *request)
{
	struct threads before = {}, after = {};
	int ret = list_threads(request->pid, &before);

	for (size_t i = 0; !ret && i < before.count; i++)
		ret = add_event(counter, request, before.ids[i], -1, ESRCH);
	if (!ret)
		ret = counter->nr_fds ? list_threads(request->pid, &after) : no_process(request->pid);
	for (size_t i = 0; !ret && i < after.count; i++)
		ret = !bsearch(&after.ids[i], before.ids, before.count, sizeof(pid_t), compare_ids);
	free(before.ids);
	free(after.ids);
	return ret;
}

static int attach_process(struct iotally_counter *counter, struct request *request)
{
	request->attr.inherit_thread = !request->attr.inherit;
	request->attr.inherit = 1;
	for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
		int ret = try_process(counter, request);

		if (ret <= 0)
			return ret;
		close_events(counter);
	}
	return iot_fail(EAGAIN, "process %d starts threads too fast to attach to: stop it first",
			request->pid);
}

static struct iotally_counter *open_counter(struct request *request, unsigned int flags,
					    int (*attach)(struct iotally_counter *counter,
							  struct request *request))
{
	unsigned int known = IOTALLY_COUNTER_DISABLED;
	struct iotally_counter *counter;

	if (request->pmu == IOT_PMU_TASK)
		known |= IOTALLY_COUNTER_CHILDREN;
	if (flags & ~known) {
		iot_fail(EINVAL, "this kind of counter does not take the flags %#x", flags & ~known);
		return NULL;
	}
	if (iot_pmu_describe(request->pmu, request->name, request->device, &request->attr))
		return NULL;
	request->attr.disabled = !!(flags & IOTALLY_COUNTER_DISABLED);
	request->attr.inherit = !!(flags & IOTALLY_COUNTER_CHILDREN);

	counter = iot_zalloc(sizeof(*counter));
	if (!counter || !attach(counter, request))
		return counter;
	iotally_counter_close(counter);
	return NULL;
}

struct iotally_counter *iotally_counter_open_thread(const char *name, const char *device,
						    unsigned int flags)
{
	struct request request = { .pmu = IOT_PMU_TASK, .name = name, .device = device };

	return open_counter(&request, flags, attach_thread);
}

struct iotally_counter *iotally_counter_open_process(const char *name, pid_t pid,
						     const char *device, unsigned int flags)
{
	struct request request = {
		.pmu = IOT_PMU_TASK, .name = name, .device = device, .pid = pid ?: getpid(),
	};

	return open_counter(&request, flags, attach_process);
}

struct iotally_counter *iotally_counter_open_device(const char *name, const char *device,
						    unsigned int flags)
{
	struct request request = { .pmu = IOT_PMU_DEVICE, .name = name, .device = device };

	return open_counter(&request, flags, attach_cpus);
}

static int control(struct iotally_counter *counter, unsigned long command, const char *verb)
{
	for (size_t i = 0; i < counter->nr_fds; i++)
		if (ioctl(counter->fds[i], command, 0))
			return iot_fail(errno, "cannot %s the counter: %m", verb);
	return 0;
}

int iotally_counter_enable(struct iotally_counter *counter)
{
	return control(counter, PERF_EVENT_IOC_ENABLE, "enable");
}

int iotally_counter_disable(struct iotally_counter *counter)
{
	return control(counter, PERF_EVENT_IOC_DISABLE, "disable");
}

static int read_total(const struct iotally_counter *counter, uint64_t *total)
{
	uint64_t sum = 0, value;

	for (size_t i = 0; i < counter->nr_fds; i++) {
		ssize_t size = read(counter->fds[i], &value, sizeof(value));

		if (size < 0)
			return iot_fail(errno, "cannot read the counter: %m");
		if (size != sizeof(value))
			return iot_fail(EIO, "the kernel has shut the counter down: open it again");
		sum += value;
	}
	*total = sum;
	return 0;
}

/* PERF_EVENT_IOC_RESET would keep what threads and children counted before they ended. */
int iotally_counter_reset(struct iotally_counter *counter)
{
	return read_total(counter, &counter->base);
}

int iotally_counter_read(struct iotally_counter *counter, uint64_t *value)
{
	if (read_total(counter, value))
		return -1;
	*value -= counter->base;
	return 0;
}
