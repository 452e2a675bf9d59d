// SPDX-License-Identifier: GPL-2.0
/*
 * Feed the module random input, from a fixed seed, and print how much it took.
 *
 *	garble control FILE COUNT	commands; each is checked against the grammar
 *	garble pmu NAME COUNT		attributes, and ioctls on the events that open
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <regex.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define PICK(array)		((array)[random() % ARRAY_SIZE(array)])
#define ONE_IN(n)		(!(random() % (n)))

/* Random bytes alone never get past the first word. Nothing here disables a device. */
static size_t random_command(char *buffer)
{
	static const char *const words[] = {
		"reset", "reset ", "enable", "1", " ", "\n", "device=", "id=", "vda", "2", "%s%n",
		"99999999999999999999999", "-", "reset device=", "enable id=",
	};
	size_t len = 0;
	int parts, bytes;

	for (parts = 1 + random() % 4; parts; parts--) {
		if (!ONE_IN(4))
			len += sprintf(buffer + len, "%s", PICK(words));
		else
			for (bytes = 2 + random() % (ONE_IN(10) ? 2000 : 8); bytes; bytes--)
				buffer[len++] = random();
	}
	buffer[len] = '\0';
	return len;
}

static int garble_control(const char *path, int count)
{
	int fd = open(path, O_WRONLY), taken = 0;
	char buffer[8192];
	regex_t grammar;
	size_t len;

	if (fd < 0)
		err(1, "%s", path);
	if (regcomp(&grammar, "^(reset|enable|1)( device=vda| id=\\+?[0-9]+)?\n?$", REG_EXTENDED))
		errx(1, "bad grammar");
	while (count--) {
		len = random_command(buffer);
		if (write(fd, buffer, len) < 0) {
			if (errno != EINVAL && errno != ENODEV)
				err(1, "writing '%s'", buffer);
		} else if (strlen(buffer) != len || regexec(&grammar, buffer, 0, NULL, 0)) {
			errx(1, "'%s' was taken", buffer);
		} else {
			taken++;
		}
	}
	return taken;
}

static uint64_t random_word(int small)
{
	return ONE_IN(10) ? (uint64_t)random() << random() % 64 : (uint64_t)(random() % small);
}

static void random_attr(struct perf_event_attr *attr, unsigned int type)
{
	uint64_t *flags = (uint64_t *)&attr->read_format + 1;
	int bits;

	memset(attr, 0, sizeof(*attr));
	attr->config = random_word(ONE_IN(2) ? 8 : 0x180);
	attr->config1 = random_word(6);
	attr->config2 = random_word(1);
	attr->sample_period = random_word(1);
	attr->read_format = random_word(16);
	for (bits = random() % 4; bits; bits--)
		*flags |= 1ULL << random() % 40;
	if (ONE_IN(10))
		((uint8_t *)attr)[random() % sizeof(*attr)] = random();
	attr->type = type;
	attr->size = sizeof(*attr);
	/* These would make perf's core signal us, or patch the kernel for side-band records. */
	attr->sigtrap = 0;
	attr->text_poke = 0;
}

static int garble_pmu(const char *name, int count)
{
	static const int ioctls[] = {
		PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_DISABLE, PERF_EVENT_IOC_RESET,
		PERF_EVENT_IOC_REFRESH,
	};
	int fds[] = { -1, -1, -1, -1, -1, -1, -1, -1 }, taken = 0, fd, *slot;
	struct perf_event_attr attr;
	char path[128], buffer[1024];
	unsigned int type;
	FILE *file;

	snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s/type", name);
	file = fopen(path, "r");
	if (!file || fscanf(file, "%u", &type) != 1)
		err(1, "%s", path);
	while (count--) {
		random_attr(&attr, type);
		fd = syscall(SYS_perf_event_open, &attr, ONE_IN(2) ? -1 : 0, (int)(random() % 4) - 1,
			     ONE_IN(3) ? PICK(fds) : -1, 0);
		if (fd >= 0) {
			slot = &PICK(fds);
			close(*slot);
			*slot = fd;
			taken++;
		}
		ioctl(PICK(fds), PICK(ioctls), random() % 2);
		if (read(PICK(fds), buffer, sizeof(buffer)) < 0 && errno != EBADF)
			err(1, "reading an event");
	}
	return taken;
}

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "usage: garble control FILE COUNT | garble pmu NAME COUNT");
	printf("%d\n", (strcmp(argv[1], "pmu") ? garble_control : garble_pmu)(argv[2], atoi(argv[3])));
	return 0;
}
