/* SPDX-License-Identifier: GPL-2.0 */
/* The ELF files that a profile runs through, and their symbols, on elfutils. */
#ifndef IOTALLY_BINARIES_H
#define IOTALLY_BINARIES_H

#include <elfutils/libdwfl.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct build_id {
	/* 0 if the kernel could not read one. */
	uint8_t size;
	uint8_t bytes[20];
};

/* Binaries and sites are unique, so their pointers compare, and last until binaries_free(). */
struct binary {
	char *path;
	struct build_id build_id;
	/* NULL until binary_open() succeeds. */
	Elf *elf;

	/* Private. */
	int fd;
	bool was_tried;
	void *sites;
	Dwfl *symbols;
	Dwfl_Module *module;
};

/* An instruction, by its link-time address. Without a binary, it is in no file. */
struct site {
	struct binary *binary;
	uint64_t address;
	/* Private. */
	char *function;
};

/* Code that is in no file, and what stands for a chain without any user code. */
extern struct site unknown_site, kernel_site;

struct binary *binary_get(const char *path, const struct build_id *build_id);

/* The same for the file that can be opened as @link now, and is known as @path. */
struct binary *binary_get_at(const char *path, const char *link);
void binaries_free(void);

/* Open the file as the process @pid sees it. False if it is gone or was replaced. */
bool binary_open(struct binary *binary, pid_t pid);

/* Run-time minus link-time addresses, if the code at @offset in the file is mapped at @start. */
uint64_t binary_bias(const struct binary *binary, uint64_t start, uint64_t offset, uint64_t size);

/* Add an open binary to @dwfl, or return NULL. */
Dwfl_Module *binary_report(const struct binary *binary, Dwfl *dwfl, uint64_t bias);

/* The file's name without its directory. */
const char *binary_name(const struct binary *binary);

struct site *binary_site(struct binary *binary, uint64_t address);

/* The demangled name, or FILE+0xADDRESS where there is no symbol. This is slow at first. */
const char *site_function(struct site *site);

#endif /* IOTALLY_BINARIES_H */
