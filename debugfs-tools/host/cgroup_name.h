/* SPDX-License-Identifier: GPL-2.0 */
/* What a cgroup's path says about who runs in it. */
#ifndef IOTALLY_CGROUP_NAME_H
#define IOTALLY_CGROUP_NAME_H

/**
 * struct cgroup_name - the names that people know a cgroup by
 * @text: short, for a table: db.service, docker:4f797c539e6c,
 *	pod:74c13223/34dc0b5e626f, or else the path. It need not be unique.
 * @unit: the innermost systemd unit, without systemd's escapes
 * @container_id: all 64 digits of the innermost container's id
 * @pod_uid: as Kubernetes shows it
 *
 * All but @text are NULL if the path has none. Any of them but the ids may hold
 * any byte, so escape them for output.
 */
struct cgroup_name {
	char *text, *unit, *container_id, *pod_uid;
};

struct cgroup_name cgroup_name_parse(const char *path);
void cgroup_name_free(struct cgroup_name *name);

/* An iotally_namer: each name that an output has for the cgroup or for an ancestor. */
char *cgroup_other_names(const char *path);

#endif /* IOTALLY_CGROUP_NAME_H */
