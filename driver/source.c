// SPDX-License-Identifier: GPL-2.0
/* Checks the tables that sources declare, and keeps one copy of each. */

#include <linux/ctype.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "core.h"

struct iotally_source *iotally_builtin_source __ro_after_init;

static DEFINE_MUTEX(sources_lock);
static LIST_HEAD(sources);
static unsigned long last_id;

static const u16 buckets_of_kind[IOTALLY_NR_KINDS] = {
	[IOTALLY_KIND_LATENCY] = IOTALLY_LATENCY_BUCKETS,
	[IOTALLY_KIND_LOG2] = IOTALLY_LOG2_BUCKETS,
};

#define refuse(error, device, fmt, ...) ({					\
	pr_err("cannot register %*pE: " fmt "\n", (int)strlen(device), device, ##__VA_ARGS__); \
	error;									\
})

static bool is_identifier(const char *name)
{
	return name && *name >= 'a' && *name <= 'z' &&
	       !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")];
}

static bool is_one_line(const char *help)
{
	if (!help || !*help)
		return false;
	while (isascii(*help) && isprint(*help))
		help++;
	return !*help;
}

static int check_field(const struct iotally_table *table, unsigned int row, const char *device)
{
	const struct iotally_field *field = &table->fields[row], *other;
	const char *name = field->name;

	if (!is_identifier(name))
		return refuse(-EINVAL, device, "the name in row %u must match [a-z][a-z0-9_]*", row);
	if (strlen(name) > IOTALLY_MAX_NAME)
		return refuse(-E2BIG, device, "the name in row %u is longer than %d characters",
			      row, IOTALLY_MAX_NAME);
	/* The debugfs files have these keys of their own. */
	if (!strcmp(name, field->scope == IOTALLY_SCOPE_DEVICE ? "disabled" : "queue"))
		return refuse(-EINVAL, device, "the name %s is reserved", name);
	if (field->scope >= IOTALLY_NR_SCOPES || field->kind >= IOTALLY_NR_KINDS ||
	    field->unit >= IOTALLY_NR_UNITS || field->flags & ~(IOTALLY_NO_EVENT | IOTALLY_NO_TOTAL))
		return refuse(-EINVAL, device, "%s has an unknown scope, kind, unit or flag", name);
	if (field->kind == IOTALLY_KIND_LATENCY && field->unit != IOTALLY_UNIT_NS)
		return refuse(-EINVAL, device, "%s is a LATENCY, so its unit must be NS", name);
	if (!is_one_line(field->help))
		return refuse(-EINVAL, device, "the help of %s must be one line of ASCII", name);
	if (strlen(field->help) > IOTALLY_MAX_HELP)
		return refuse(-E2BIG, device, "the help of %s is longer than %d characters", name,
			      IOTALLY_MAX_HELP);
	for (other = table->fields; other < field; other++)
		if (other->scope == field->scope && !strcmp(other->name, name))
			return refuse(-EINVAL, device, "%s is declared twice", name);
	return 0;
}

static int check_table(const struct iotally_table *table, const char *device)
{
	unsigned int fields[IOTALLY_NR_SCOPES] = { }, buckets[IOTALLY_NR_SCOPES] = { }, row;
	int err;

	if (!table || !is_identifier(table->name))
		return refuse(-EINVAL, device, "the source's name must match [a-z][a-z0-9_]*");
	if (strlen(table->name) > IOTALLY_MAX_NAME)
		return refuse(-E2BIG, device, "the source's name is longer than %d characters",
			      IOTALLY_MAX_NAME);
	if (!table->fields || !table->nr_fields)
		return refuse(-EINVAL, device, "the table is empty");

	for (row = 0; row < table->nr_fields; row++) {
		const struct iotally_field *field = &table->fields[row];

		err = check_field(table, row, device);
		if (err)
			return err;
		buckets[field->scope] += buckets_of_kind[field->kind];
		if (++fields[field->scope] > IOTALLY_MAX_FIELDS)
			return refuse(-E2BIG, device, "a scope has more than %d fields",
				      IOTALLY_MAX_FIELDS);
		if (buckets[field->scope] > IOTALLY_MAX_BUCKETS)
			return refuse(-E2BIG, device, "a scope has more than %d buckets",
				      IOTALLY_MAX_BUCKETS);
	}
	return 0;
}

static const char *append(char **pool, const char *string)
{
	size_t size = strlen(string) + 1;
	char *copy = memcpy(*pool, string, size);

	*pool += size;
	return copy;
}

static void add_column(struct iotally_layout *layout, const struct iotally_field *field,
		       int first_event, char **pool)
{
	struct iotally_column *column = &layout->columns[layout->nr_columns];

	column->field = *field;
	column->field.name = append(pool, field->name);
	column->field.help = append(pool, field->help);
	column->first_bucket = layout->nr_buckets;
	column->nr_buckets = buckets_of_kind[field->kind];
	column->event = first_event + layout->nr_columns;
	if (field->kind == IOTALLY_KIND_GAUGE || field->flags & IOTALLY_NO_EVENT)
		column->event = -1;
	layout->nr_columns++;
	layout->nr_buckets += column->nr_buckets;
}

static struct iotally_source *copy_table(const struct iotally_table *table, int first_event)
{
	const struct iotally_field *field, *end = table->fields + table->nr_fields;
	struct iotally_source *source;
	struct iotally_column *next;
	size_t size;
	char *pool;
	int scope;

	size = struct_size(source, columns, table->nr_fields) + strlen(table->name) + 1;
	for (field = table->fields; field < end; field++)
		size += strlen(field->name) + 1 + strlen(field->help) + 1;
	source = iotally_zalloc(size, NUMA_NO_NODE);
	if (!source)
		return NULL;

	next = source->columns;
	pool = (char *)(next + table->nr_fields);
	source->name = append(&pool, table->name);
	for (scope = 0; scope < IOTALLY_NR_SCOPES; scope++) {
		struct iotally_layout *layout = &source->layout[scope];

		layout->columns = next;
		for (field = table->fields; field < end; field++)
			if (field->scope == scope)
				add_column(layout, field, first_event + scope * IOTALLY_MAX_FIELDS,
					   &pool);
		next += layout->nr_columns;
	}
	kref_init(&source->ref);
	source->users = 1;
	source->id = ++last_id;
	list_add(&source->node, &sources);
	return source;
}

static bool is_copy_of(const struct iotally_source *source, const struct iotally_table *table)
{
	unsigned int seen[IOTALLY_NR_SCOPES] = { }, row;

	if (table->nr_fields != source->layout[IOTALLY_SCOPE_DEVICE].nr_columns +
				source->layout[IOTALLY_SCOPE_QUEUE].nr_columns)
		return false;
	for (row = 0; row < table->nr_fields; row++) {
		const struct iotally_field *field = &table->fields[row], *copy;
		const struct iotally_layout *layout = &source->layout[field->scope];

		if (seen[field->scope] == layout->nr_columns)
			return false;
		copy = &layout->columns[seen[field->scope]++].field;
		if (strcmp(copy->name, field->name) || copy->kind != field->kind ||
		    copy->unit != field->unit || copy->flags != field->flags)
			return false;
	}
	return true;
}

static struct iotally_source *find_or_copy(const struct iotally_table *table, const char *device)
{
	struct iotally_source *source;

	list_for_each_entry(source, &sources, node) {
		if (strcmp(source->name, table->name))
			continue;
		if (source == iotally_builtin_source || !is_copy_of(source, table))
			return ERR_PTR(refuse(-EEXIST, device, "another table is called %s",
					      table->name));
		source->users++;
		kref_get(&source->ref);
		return source;
	}
	return copy_table(table, IOTALLY_DRIVER_EVENTS) ?: ERR_PTR(-ENOMEM);
}

/**
 * iotally_source_join() - get the copy of a table, for a new device
 * @table: a driver's, or NULL for the built-in one
 * @device: the device's name, for the log
 *
 * Return: the source or an ERR_PTR(). The caller owes iotally_source_leave()
 * when the device goes, and iotally_source_put() when it is freed.
 */
struct iotally_source *iotally_source_join(const struct iotally_table *table, const char *device)
{
	struct iotally_source *source = iotally_builtin_source;
	unsigned int row;
	int err;

	if (table) {
		err = check_table(table, device);
		if (err)
			return ERR_PTR(err);
		for (row = 0; row < table->nr_fields; row++)
			if (table->fields[row].kind == IOTALLY_KIND_GAUGE)
				return ERR_PTR(refuse(-EINVAL, device, "drivers cannot set a GAUGE"));
	}

	mutex_lock(&sources_lock);
	if (table) {
		source = find_or_copy(table, device);
	} else {
		source->users++;
		kref_get(&source->ref);
	}
	mutex_unlock(&sources_lock);
	return source;
}

/* With its last device goes its claim on the name: the driver may return with another table. */
void iotally_source_leave(struct iotally_source *source)
{
	mutex_lock(&sources_lock);
	if (!--source->users)
		list_del(&source->node);
	mutex_unlock(&sources_lock);
}

static void source_free(struct kref *ref)
{
	kvfree(container_of(ref, struct iotally_source, ref));
}

void iotally_source_put(struct iotally_source *source)
{
	kref_put(&source->ref, source_free);
}

const struct iotally_column *iotally_layout_find(const struct iotally_layout *layout,
						 const char *name)
{
	const struct iotally_column *column;

	iotally_for_each_column(column, layout)
		if (!strcmp(column->field.name, name))
			return column;
	return NULL;
}

int __init iotally_source_init(const struct iotally_table *builtin)
{
	int err = check_table(builtin, builtin->name);

	if (err)
		return err;
	iotally_builtin_source = copy_table(builtin, 0);
	return iotally_builtin_source ? 0 : -ENOMEM;
}

void iotally_source_exit(void)
{
	iotally_source_leave(iotally_builtin_source);
	iotally_source_put(iotally_builtin_source);
}
