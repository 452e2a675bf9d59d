// SPDX-License-Identifier: GPL-2.0
/*
 * Use the module as its readers do, until SIGTERM: read every file, reset, and
 * open and read perf events. Devices and the module may come and go. Fails if
 * a snapshot is cut short while the module stays, or if a count goes back.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define MAX_IDS		8192
#define MAX_EVENTS	16

static volatile sig_atomic_t stopped;
static uint64_t read_ios[MAX_IDS];
static char load[40];

static struct {
	int fd;
	uint64_t count;
} events[MAX_EVENTS];
static int nr_events;

static void stop(int signal)
{
	stopped = signal;
}

static void open_event(unsigned long id)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .config1 = id };
	FILE *file = fopen("/sys/bus/event_source/devices/iotally/type", "r");
	int fd = -1;

	if (!file)
		return;
	if (nr_events < MAX_EVENTS && fscanf(file, "%u", &attr.type) == 1)
		fd = syscall(SYS_perf_event_open, &attr, -1, rand() % 2, -1, 0);
	if (fd >= 0) {
		events[nr_events].fd = fd;
		events[nr_events++].count = 0;
	}
	fclose(file);
}

static void read_events(void)
{
	uint64_t count;
	int i;

	for (i = 0; i < nr_events; i++) {
		if (read(events[i].fd, &count, sizeof(count)) != sizeof(count))
			err(1, "reading an event");
		if (count < events[i].count || count >> 40)
			errx(1, "an event went from %lu to %lu", events[i].count, count);
		events[i].count = count;
	}
}

static void read_snapshot(void)
{
	FILE *file = fopen(rand() % 2 ? "/proc/iotally/snapshot" : "/proc/iotally/all", "r");
	char line[8192] = "", this_load[sizeof(load)];
	unsigned long id = 0;
	uint64_t ios;

	if (!file)
		return;
	while (fgets(line, sizeof(line), file)) {
		if (sscanf(line, "iotally-snapshot version=1 load=%39s", this_load) == 1 &&
		    strcmp(load, this_load)) {
			memcpy(load, this_load, sizeof(load));
			memset(read_ios, 0, sizeof(read_ios));
		}
		if (sscanf(line, "device id=%lu", &id) == 1)
			open_event(id);
		if (sscanf(line, "raw read_ios=%lu", &ios) == 1 && id < MAX_IDS) {
			if (ios < read_ios[id])
				errx(1, "device %lu went from %lu to %lu", id, read_ios[id], ios);
			read_ios[id] = ios;
		}
	}
	if (!ferror(file) && strncmp(line, "end ", 4))
		errx(1, "a snapshot ended with: %s", line);
	fclose(file);
}

static void use_debugfs(void)
{
	char buffer[4096];
	glob_t files;
	size_t i;

	if (glob("/sys/kernel/debug/iotally/devices/*/*", 0, NULL, &files))
		return;
	for (i = 0; i < files.gl_pathc; i++) {
		bool control = strstr(files.gl_pathv[i], "/control");
		int fd = open(files.gl_pathv[i], control ? O_WRONLY : O_RDONLY);

		if (fd < 0)
			continue;
		if (control)
			dprintf(fd, "reset");
		while (!control && read(fd, buffer, sizeof(buffer)) > 0)
			;
		close(fd);
	}
	globfree(&files);
}

int main(void)
{
	unsigned long rounds = 0;

	signal(SIGTERM, stop);
	do {
		clock_t began = clock();

		open_event(0);
		read_snapshot();
		read_events();
		use_debugfs();
		usleep(20000);
		read_events();
		while (nr_events)
			close(events[--nr_events].fd);
		/* Events hold the module: leave time to unload it, and most of a slow guest's CPU. */
		usleep(80000 + 8 * (clock() - began));
		rounds++;
	} while (!stopped);
	printf("%lu\n", rounds);
	return 0;
}
