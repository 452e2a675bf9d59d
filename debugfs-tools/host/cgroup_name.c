// SPDX-License-Identifier: GPL-2.0
/*
 * The directories that the runtimes make:
 *
 *			systemd driver			cgroupfs driver
 *	Docker		docker-ID.scope			docker/ID
 *	containerd	cri-containerd-ID.scope		NAMESPACE/ID
 *	CRI-O		crio-ID.scope			crio-ID
 *	Podman		libpod-ID.scope			libpod-ID
 *	a pod		kubepods-CLASS-podUID.slice	podUID
 *
 * containerd with one driver under a kubelet with the other makes a single
 * directory, kubepods-CLASS-podUID.slice:cri-containerd:ID. A directory such as
 * crio-conmon-ID.scope holds the container's monitor, and is no container.
 */
#include <limits.h>
#include <regex.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/cgroup_name.h"
#include "util/escape.h"
#include "util/message.h"
#include "util/output.h"

/* The lengths at which `docker ps` cuts an id, and a uid's first dash. */
#define SHORT_ID	12
#define SHORT_UID	8
#define UID_DIGITS	32

#define HEX		"[0-9a-f]"

#define RUNTIMES "docker-|cri-containerd-|nerdctl-|crio-|libpod-|libpod-payload-|.*\\.slice:.*:"

enum pattern { CONTAINER, POD };

/* The second group of each pattern is the name that it finds. */
static const char *const patterns[] = {
	[CONTAINER] = "^(" RUNTIMES ")?(" HEX "{64})(\\.scope)?$",
	/* A static pod's uid is a hash, without dashes. */
	[POD] = "^(.*kubepods.*-)?pod(" HEX "{8}([-_]?" HEX "{4}){4}" HEX "{8})(\\.slice(:.*)?)?$",
};

/* Allocated: the name that @pattern finds in @directory, or NULL. */
static char *find(enum pattern pattern, const char *directory)
{
	static regex_t compiled[ARRAY_SIZE(patterns)];
	static bool ready[ARRAY_SIZE(patterns)];
	regmatch_t groups[3];

	/* Most directories are too short to hold an id, and a match takes long. */
	if (strlen(directory) < UID_DIGITS)
		return NULL;
	if (!ready[pattern] && regcomp(&compiled[pattern], patterns[pattern], REG_EXTENDED))
		die("out of memory");
	ready[pattern] = true;
	if (regexec(&compiled[pattern], directory, ARRAY_SIZE(groups), groups, 0))
		return NULL;
	return allocated(strndup(directory + groups[2].rm_so, groups[2].rm_eo - groups[2].rm_so));
}

/* Allocated: the unit that @directory is named after, or NULL. */
static char *find_unit(const char *directory)
{
	static const char *const types[] = { ".service", ".scope", ".slice", ".socket", ".mount", ".swap" };
	const char *type = strrchr(directory, '.');

	/* systemd puts "_" before a name that could be taken for a file of the kernel's. */
	for (size_t i = 0; type && type > directory && i < ARRAY_SIZE(types); i++)
		if (!strcmp(type, types[i]))
			return allocated(strdup(directory + (*directory == '_' && type > directory + 1)));
	return NULL;
}

/* Turn each \xNN but \x00 into its byte. */
static void unescape_unit(char *unit)
{
	for (char *at = unit; (at = strstr(at, "\\x")); at++) {
		unsigned char byte;

		if (strspn(at + 2, "0123456789abcdef") < 2 || sscanf(at + 2, "%2hhx", &byte) != 1 || !byte)
			continue;
		*at = byte;
		memmove(at + 1, at + 4, strlen(at + 4) + 1);
	}
}

static const char *runtime_of(const char *directory, const char *parent)
{
	if (strstr(directory, "docker") || !strcmp(parent, "docker"))
		return "docker";
	return strstr(directory, "libpod") ? "podman" : "container";
}

static void replace(char **text, char *with)
{
	free(*text);
	*text = with;
}

/* Take in the directory's pod and container, and return whether it has either. */
static bool add_ids(struct cgroup_name *name, const char *directory, const char *parent)
{
	char *uid = find(POD, directory), *id = find(CONTAINER, directory);

	if (uid) {
		for (char *at = uid; (at = strchr(at, '_'));)
			*at = '-';
		replace(&name->pod_uid, uid);
		/* A container around a pod is the cluster's node. */
		replace(&name->container_id, NULL);
		replace(&name->text, format_text("pod:%.*s", SHORT_UID, uid));
	}
	if (id) {
		replace(&name->container_id, id);
		replace(&name->text, name->pod_uid ?
			format_text("pod:%.*s/%.*s", SHORT_UID, name->pod_uid, SHORT_ID, id) :
			format_text("%s:%.*s", runtime_of(directory, parent), SHORT_ID, id));
	}
	return uid || id;
}

/* Whether @unit is a slice and @rest starts with a unit, whose name is enough. */
static bool only_groups(const char *unit, const char *rest)
{
	char *next = allocated(strndup(rest, strcspn(rest, "/"))), *inner = find_unit(next);
	bool groups = unit && inner && !strcmp(strrchr(unit, '.'), ".slice");

	free(inner);
	free(next);
	return groups;
}

static void put_name(FILE *list, const char *text, int most)
{
	if (text && *text)
		fprintf(list, "%.*s%c", most, text, '\0');
}

/* With a @list, the names of the cgroup and of each ancestor are written to it. */
static struct cgroup_name parse(const char *path, FILE *list)
{
	char *copy = allocated(strdup(path)), *rest = copy, *directory;
	struct cgroup_name name = {};
	const char *parent = "";

	while (*path == '/' && (directory = strtok_r(rest, "/", &rest))) {
		char *unit = find_unit(directory);

		if (unit) {
			unescape_unit(unit);
			replace(&name.unit, unit);
		}
		if (!add_ids(&name, directory, parent) && !only_groups(unit, rest))
			replace(&name.text, format_text("%s%s%s", name.text ?: "",
							name.text || !unit ? "/" : "", unit ?: directory));
		parent = directory;
		if (!list)
			continue;
		put_name(list, name.text, INT_MAX);
		put_name(list, name.unit, INT_MAX);
		put_name(list, name.container_id, INT_MAX);
		put_name(list, name.container_id, SHORT_ID);
		put_name(list, name.pod_uid, INT_MAX);
	}
	free(copy);
	name.text = name.text ?: allocated(strdup(path));
	return name;
}

struct cgroup_name cgroup_name_parse(const char *path)
{
	return parse(path, NULL);
}

char *cgroup_other_names(const char *path)
{
	struct cgroup_name name;
	struct buffer list;
	char *typed = unescape(path);

	name = parse(path, buffer_open(&list));
	/* systemd's own escapes, as in a path from the shell, read like those of an output. */
	put_name(list.file, name.unit ? typed : NULL, INT_MAX);
	fputc('\0', list.file);
	cgroup_name_free(&name);
	free(typed);
	return buffer_close(&list);
}

void cgroup_name_free(struct cgroup_name *name)
{
	free(name->text);
	free(name->unit);
	free(name->container_id);
	free(name->pod_uid);
}
