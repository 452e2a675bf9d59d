// SPDX-License-Identifier: GPL-2.0
/* The ELF files that a profile runs through, and their symbols. */
#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/binaries.h"
#include "util/message.h"

struct site unknown_site = { .function = "[unknown]" };
struct site kernel_site = { .function = "[kernel]" };

static void *binaries;

static int compare_binaries(const void *left, const void *right)
{
	const struct binary *a = left, *b = right;

	return strcmp(a->path, b->path) ?: memcmp(&a->build_id, &b->build_id, sizeof(a->build_id));
}

struct binary *binary_get(const char *path, const struct build_id *build_id)
{
	struct binary key = { .path = (char *)path, .build_id = *build_id }, *binary;
	struct binary **node = allocated(tsearch(&key, &binaries, compare_binaries));

	if (*node != &key)
		return *node;
	binary = allocated(malloc(sizeof(*binary)));
	*binary = key;
	binary->path = allocated(strdup(path));
	*node = binary;
	return binary;
}

static void free_site(void *node)
{
	struct site *site = node;

	free(site->function);
	free(site);
}

static void free_binary(void *node)
{
	struct binary *binary = node;

	tdestroy(binary->sites, free_site);
	dwfl_end(binary->symbols);
	if (binary->elf) {
		elf_end(binary->elf);
		close(binary->fd);
	}
	free(binary->path);
	free(binary);
}

void binaries_free(void)
{
	tdestroy(binaries, free_binary);
	binaries = NULL;
}

static bool is_the_mapped_file(const struct binary *binary, Elf *elf)
{
	const struct build_id *wanted = &binary->build_id;
	const void *bytes;

	if (elf_kind(elf) != ELF_K_ELF)
		return false;
	return !wanted->size || (dwelf_elf_gnu_build_id(elf, &bytes) == wanted->size &&
				 !memcmp(bytes, wanted->bytes, wanted->size));
}

static bool open_path(struct binary *binary, const char *path)
{
	struct stat st;
	Elf *elf;

	/* Opening a device or a pipe that has taken the name could do harm, or hang. */
	if (stat(path, &st) || !S_ISREG(st.st_mode))
		return false;
	binary->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (binary->fd < 0)
		return false;
	elf = elf_begin(binary->fd, ELF_C_READ, NULL);
	if (is_the_mapped_file(binary, elf)) {
		binary->elf = elf;
		return true;
	}
	elf_end(elf);
	close(binary->fd);
	return false;
}

struct binary *binary_get_at(const char *path, const char *link)
{
	struct binary opened = {}, *binary;
	const void *bytes;
	ssize_t size;

	elf_version(EV_CURRENT);
	size = open_path(&opened, link) ? dwelf_elf_gnu_build_id(opened.elf, &bytes) : 0;
	if (size > 0 && (size_t)size <= sizeof(opened.build_id.bytes)) {
		opened.build_id.size = size;
		memcpy(opened.build_id.bytes, bytes, size);
	}
	binary = binary_get(path, &opened.build_id);
	if (opened.elf && !binary->elf) {
		binary->elf = opened.elf;
		binary->fd = opened.fd;
		binary->was_tried = true;
	} else if (opened.elf) {
		elf_end(opened.elf);
		close(opened.fd);
	}
	return binary;
}

bool binary_open(struct binary *binary, pid_t pid)
{
	char *inside;

	if (binary->was_tried)
		return binary->elf;
	binary->was_tried = true;
	elf_version(EV_CURRENT);
	/* The process may be in a container, or may have ended. */
	inside = format_text("/proc/%d/root%s", pid, binary->path);
	if (!open_path(binary, inside))
		open_path(binary, binary->path);
	free(inside);
	return binary->elf;
}

uint64_t binary_bias(const struct binary *binary, uint64_t start, uint64_t offset, uint64_t size)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    segment.p_offset < offset + size && offset < segment.p_offset + segment.p_filesz)
			return start - offset + segment.p_offset - segment.p_vaddr;
	return start - offset;
}

Dwfl_Module *binary_report(const struct binary *binary, Dwfl *dwfl, uint64_t bias)
{
	int fd = fcntl(binary->fd, F_DUPFD_CLOEXEC, 0);
	Dwfl_Module *module;

	if (fd < 0)
		die("cannot keep %s open (%m): raise 'ulimit -n'", binary->path);
	module = dwfl_report_elf(dwfl, binary_name(binary), binary->path, fd, bias, true);
	if (!module)
		close(fd);
	return module;
}

const char *binary_name(const struct binary *binary)
{
	return basename(binary->path);
}

static int compare_sites(const void *left, const void *right)
{
	const struct site *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

struct site *binary_site(struct binary *binary, uint64_t address)
{
	struct site key = { .binary = binary, .address = address };
	struct site **node = allocated(tsearch(&key, &binary->sites, compare_sites));

	if (*node == &key)
		*node = memcpy(allocated(malloc(sizeof(key))), &key, sizeof(key));
	return *node;
}

static const char *find_symbol(struct binary *binary, uint64_t address)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = dwfl_standard_find_debuginfo };
	const char *name;
	GElf_Off offset;
	GElf_Sym symbol;

	if (!binary->symbols && binary->elf) {
		binary->symbols = allocated(dwfl_begin(&callbacks));
		binary->module = binary_report(binary, binary->symbols, 0);
		dwfl_report_end(binary->symbols, NULL, NULL);
	}
	if (!binary->module)
		return NULL;
	name = dwfl_module_addrinfo(binary->module, address, &offset, &symbol, NULL, NULL, NULL);
	/* In a stripped file, the nearest symbol without a size is some other function. */
	return name && *name && offset < symbol.st_size ? name : NULL;
}

/* Takes over @name. Where C++ programs run, their library is there to ask. */
static char *demangle(char *name)
{
	static char *(*cxa_demangle)(const char *name, char *buffer, size_t *size, int *status);
	static bool was_tried;
	char *plain = NULL;
	int status;

	if (strncmp(name, "_Z", 2))
		return name;
	if (!was_tried) {
		void *library = dlopen("libstdc++.so.6", RTLD_LAZY);

		cxa_demangle = library ? dlsym(library, "__cxa_demangle") : NULL;
		was_tried = true;
	}
	if (cxa_demangle)
		plain = cxa_demangle(name, NULL, NULL, &status);
	if (!plain)
		return name;
	free(name);
	return plain;
}

const char *site_function(struct site *site)
{
	const char *name;

	if (site->function)
		return site->function;
	name = find_symbol(site->binary, site->address);
	if (name)
		site->function = demangle(allocated(strndup(name, strcspn(name, "@"))));
	else
		site->function = format_text("%s+%#" PRIx64, binary_name(site->binary), site->address);
	return site->function;
}
