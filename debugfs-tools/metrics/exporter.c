// SPDX-License-Identifier: GPL-2.0
/* Decide which series a snapshot yields. */
#include <stdlib.h>
#include <string.h>

#include "metrics/exporter.h"
#include "util/escape.h"
#include "util/message.h"
#include "util/select.h"
#include "util/values.h"

static const struct family up_family = {
	.name = "iotally_up",
	.help = "1 if the statistics could be read; 0 if the module is absent or unreadable",
	.type = FAMILY_GAUGE,
};

static const struct family build_family = {
	.name = "iotally_build",
	.help = "The version of the exporter",
	.type = FAMILY_INFO,
};

static const struct family device_family = {
	.name = "iotally_device",
	.help = "The identity of a device",
	.type = FAMILY_INFO,
};

static const struct family enabled_family = {
	.name = "iotally_enabled",
	.help = "1 if the device is being counted; 0 if it is disabled",
	.type = FAMILY_GAUGE,
};

/* A device that is exported. */
struct subject {
	const struct iotally_device *device;
	const struct identity *identity;
	char *name;
	/* Whether it yields more than its info series. */
	bool active;
};

struct scrape {
	struct exporter *exporter;
	struct encoder encoder;
	struct subject *subjects;
	size_t nr_subjects;
};

#define for_each_subject(subject, scrape)					\
	for (struct subject *subject = (scrape)->subjects;			\
	     subject < (scrape)->subjects + (scrape)->nr_subjects; subject++)

static void add_pattern(struct patterns *patterns, const char *pattern)
{
	if (!*pattern)
		die_usage("a pattern cannot be empty");
	patterns->items = allocated(reallocarray(patterns->items, patterns->count + 1,
						 sizeof(*patterns->items)));
	patterns->items[patterns->count++] = pattern;
}

bool exporter_option(struct exporter *exporter, int key, const char *argument)
{
	if (key == 'i' || key == 'x')
		add_pattern(key == 'i' ? &exporter->include : &exporter->exclude, argument);
	else if (key == 'q')
		exporter->kinds |= WITH_QUEUES;
	else if (key == 'a')
		exporter->all = true;
	else
		return false;
	return true;
}

/* Made for each scrape, because a link under /dev may lead to another disk by then. */
static struct iotally_selection *look_up(const struct patterns *patterns)
{
	return select_devices((char **)patterns->items, patterns->count, false);
}

/* node_exporter has its names from /proc/diskstats, where the '!' of sysfs is a '/'. */
static char *label_name(const struct iotally_device *device)
{
	char *name = escape(iotally_device_name(device), ESCAPE_UTF8);

	for (char *c = name; iotally_device_is_disk(device) && (c = strchr(c, '!'));)
		*c = '/';
	return name;
}

static int compare_subjects(const void *left, const void *right)
{
	const struct subject *a = left, *b = right;

	return strcmp(a->name, b->name) ?: (a->identity->id < b->identity->id ? -1 : 1);
}

/* A device that was replaced while the snapshot was read is in it twice. The newer stays. */
static void drop_namesakes(struct scrape *scrape)
{
	struct subject *end = scrape->subjects + scrape->nr_subjects;
	size_t kept = 0;

	qsort(scrape->subjects, scrape->nr_subjects, sizeof(*end), compare_subjects);
	for_each_subject(subject, scrape) {
		if (subject + 1 < end && !strcmp(subject->name, subject[1].name))
			free(subject->name);
		else
			scrape->subjects[kept++] = *subject;
	}
	scrape->nr_subjects = kept;
}

static void choose_subjects(struct scrape *scrape, const struct iotally_snapshot *snapshot)
{
	struct exporter *exporter = scrape->exporter;
	struct iotally_selection *include = look_up(&exporter->include);
	struct iotally_selection *exclude = look_up(&exporter->exclude);
	size_t room = iotally_snapshot_nr_devices(snapshot) + 1, count = 0;
	const struct iotally_device **devices = allocated(calloc(room, sizeof(*devices)));
	const struct iotally_device *device;

	for_each_selected(device, snapshot, include)
		if (!exporter->exclude.count || !iotally_selection_matches(exclude, device))
			devices[count++] = device;
	identity_cache_update(&exporter->identities, snapshot, devices, count);

	scrape->subjects = allocated(calloc(room, sizeof(*scrape->subjects)));
	scrape->nr_subjects = count;
	for (size_t i = 0; i < count; i++)
		scrape->subjects[i] = (struct subject){
			.device = devices[i],
			.identity = &exporter->identities.entries[i],
			.name = label_name(devices[i]),
			.active = exporter->all || !iotally_device_is_idle(devices[i]),
		};
	drop_namesakes(scrape);

	free(devices);
	iotally_selection_free(exclude);
	iotally_selection_free(include);
}

/* To Prometheus, an empty label and a missing one are the same. */
static void add_label(struct sample *sample, const char *name, const char *value)
{
	if (value && *value)
		sample->labels[sample->nr_labels++] = (struct label){ name, value };
}

static void export_info(struct scrape *scrape, const struct subject *subject)
{
	const struct iotally_device *device = subject->device;
	char *dm_name = escape(iotally_device_dm_name(device) ?: "", ESCAPE_UTF8);
	char *layer = escape(iotally_device_attr(device, "layer") ?: "", ESCAPE_UTF8);
	char *source = escape(iotally_source_name(iotally_device_source(device)), ESCAPE_UTF8);
	struct sample sample = { .value = 1 };

	add_label(&sample, "device", subject->name);
	add_label(&sample, "dm_name", dm_name);
	add_label(&sample, "layer", layer);
	add_label(&sample, "model", subject->identity->model);
	add_label(&sample, "serial", subject->identity->serial);
	add_label(&sample, "source", source);
	encoder_add(&scrape->encoder, &device_family, &sample);
	free(source);
	free(layer);
	free(dm_name);
}

/* A disabled device is not known to be idle. */
static void export_enabled(struct scrape *scrape, const struct subject *subject)
{
	struct sample sample = { .value = iotally_device_is_enabled(subject->device) };

	add_label(&sample, "device", subject->name);
	if (subject->active || !sample.value)
		encoder_add(&scrape->encoder, &enabled_family, &sample);
}

/* The value of the label that tells a child from its siblings, or NULL for the device. */
static char *child_label(const struct iotally_device *device, struct scope scope)
{
	const struct iotally_child *child = iotally_scope_child(device, scope.kind, scope.index);

	if (child)
		return escape(iotally_child_name(child), ESCAPE_UTF8);
	return scope.kind == IOTALLY_SCOPE_DEVICE ? NULL : format_text("%zu", scope.index);
}

static void export_value(struct scrape *scrape, const struct family *family,
			 const struct family_member *member, const struct subject *subject,
			 struct scope scope)
{
	struct sample sample = {};
	char *child;

	if (!get_value(subject->device, scope, member->field, &sample.value))
		return;
	if (family->type == FAMILY_HISTOGRAM) {
		sample.histogram = get_histogram(subject->device, scope, member->field);
		if (!iotally_histogram_count(sample.histogram) && !scrape->exporter->all)
			return;
	}
	child = child_label(subject->device, scope);
	add_label(&sample, "device", subject->name);
	add_label(&sample, member->label.name, member->label.value);
	add_label(&sample, iotally_scope_name(scope.kind), child);
	encoder_add(&scrape->encoder, family, &sample);
	free(child);
}

static void export_family(struct scrape *scrape, const struct family *family,
			  const struct subject *subject)
{
	enum iotally_scope kind = iotally_field_scope(family_shape(family));

	if (kind != IOTALLY_SCOPE_DEVICE && !(scrape->exporter->kinds & 1U << kind))
		return;
	for (size_t i = 0; i < family->nr_members; i++)
		if (family->members[i].source == iotally_device_source(subject->device))
			for_each_scope(scope, subject->device, kind)
				export_value(scrape, family, &family->members[i], subject, scope);
}

static void export_devices(struct scrape *scrape, const struct family_list *list)
{
	for_each_subject(subject, scrape)
		export_info(scrape, subject);
	for_each_subject(subject, scrape)
		export_enabled(scrape, subject);
	for (size_t i = 0; i < list->count; i++)
		for_each_subject(subject, scrape)
			if (subject->active)
				export_family(scrape, &list->families[i], subject);
}

struct buffer exporter_render(struct exporter *exporter, const struct iotally_snapshot *snapshot,
			      const struct format *format)
{
	struct scrape scrape = { .exporter = exporter };
	struct sample up = { .value = !!snapshot }, build = { .value = 1 };
	struct family_list list = {};

	encoder_open(&scrape.encoder, format);
	encoder_add(&scrape.encoder, &up_family, &up);
	add_label(&build, "version", iotally_version());
	encoder_add(&scrape.encoder, &build_family, &build);
	if (snapshot) {
		list = family_list_new(snapshot, exporter->kinds & ~WITH_QUEUES);
		choose_subjects(&scrape, snapshot);
		export_devices(&scrape, &list);
	}
	encoder_close(&scrape.encoder);

	for (size_t i = 0; i < scrape.nr_subjects; i++)
		free(scrape.subjects[i].name);
	free(scrape.subjects);
	family_list_free(&list);
	return scrape.encoder.output;
}

void exporter_free(struct exporter *exporter)
{
	identity_cache_free(&exporter->identities);
	free(exporter->include.items);
	free(exporter->exclude.items);
}
