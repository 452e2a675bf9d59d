// SPDX-License-Identifier: GPL-2.0
/* Families, and keyed children: in the parser, in windows, and in the command's views. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "helpers.h"
#include "lib/model/model.h"
#include "lib/window/window.h"
#include "metrics/exporter.h"
#include "view/summary.h"

#define CGROUP_FIELDS \
	"family name=ios help=All%20I/Os\n" \
	"field scope=cgroup name=read_ios kind=counter unit=count family=ios label=operation value=read\n" \
	"field scope=cgroup name=time kind=latency unit=ns first=-176 last=57\n"
/* The fields of children stand between the others. */
#define TABLE(children) \
	"source id=1 name=block primary=1 cgroups=on\n" \
	"field scope=device name=ios kind=counter unit=count\n" children \
	"field scope=queue name=ios kind=counter unit=count\n"
#define AT(load, time, children, values) \
	HEADER(load, time) TABLE(children) DEVICE_AT(1, "sda", time, 100, 400) values "end devices=1\n"
#define WITH(time, values)	AT("a", time, CGROUP_FIELDS, values)
#define CGROUP(key, rest)	"child-scope kind=cgroup key=" #key " created_ns=7 name=" rest "\n"
#define READS(count)		"child-raw read_ios=" #count "\n"
#define HEIR			CGROUP(9, "(removed) role=heir")

static const struct iotally_field *cgroup_field(const struct iotally_snapshot *snapshot,
						const char *name)
{
	return iotally_source_find(iotally_device_source(device_of(snapshot, "sda")),
				   IOTALLY_SCOPE_CGROUP, name);
}

/* "NAME=READS " for each cgroup, with a star if it is removed. */
static const char *reads_of(const struct iotally_snapshot *snapshot)
{
	const struct iotally_device *device = device_of(snapshot, "sda");
	const struct iotally_child *child;
	static char text[256];
	char *end = text;
	uint64_t reads;

	*end = '\0';
	for (size_t i = 0; (child = iotally_scope_child(device, IOTALLY_SCOPE_CGROUP, i)); i++) {
		assert_true(iotally_scope_value(device, i, cgroup_field(snapshot, "read_ios"), &reads));
		end += sprintf(end, "%s%s=%d ", iotally_child_name(child),
			       iotally_child_is_removed(child) ? "*" : "", (int)reads);
	}
	return text;
}

TEST(children_have_their_own_values)
{
	struct iotally_snapshot *snapshot = parse(WITH(1000,
		"raw ios=12\nchild-absent cgroup time\nqueue 1\nraw ios=12\n"
		CGROUP(5, "/a%20b id=28 removed=1") READS(7) "child-base read_ios=2\n"
		"child-scope kind=zone key=5 created_ns=1 name=z\n" READS(99)
		CGROUP(2, "(other) role=overflow") READS(5) CGROUP(6, "/idle")));
	const struct iotally_device *device = device_of(snapshot, "sda");
	const struct iotally_child *child = iotally_scope_child(device, IOTALLY_SCOPE_CGROUP, 1);
	uint64_t result;

	assert_string_equal(reads_of(snapshot), "(other)=5 /a b*=7 /idle=0 ");
	assert_string_equal(reads_of(iotally_window_since_reset(snapshot)), "(other)=5 /a b*=5 /idle=0 ");
	assert_int_equal(value(snapshot, "sda", "ios"), 12);
	assert_int_equal(queue_ios(snapshot, 1), 12);
	assert_int_equal(iotally_child_key(child), 5);
	assert_int_equal(iotally_child_id(child), 28);
	assert_int_equal(iotally_child_created_ns(child), 7);
	assert_int_equal(iotally_child_role(iotally_scope_child(device, IOTALLY_SCOPE_CGROUP, 0)),
			 IOTALLY_ROLE_OVERFLOW);
	assert_false(iotally_scope_value(device, 1, cgroup_field(snapshot, "time"), &result));
	assert_false(iotally_scope_value(device, 3, cgroup_field(snapshot, "read_ios"), &result));
	assert_false(iotally_scope_is_idle(device, IOTALLY_SCOPE_CGROUP, 1));
	assert_true(iotally_scope_is_idle(device, IOTALLY_SCOPE_CGROUP, 2));
	assert_true(iotally_scope_is_idle(device, IOTALLY_SCOPE_QUEUE, 0));
	assert_false(iotally_scope_is_idle(device, IOTALLY_SCOPE_QUEUE, 1));
}

TEST(the_calls_of_version_1_0_see_no_new_scope)
{
	struct iotally_snapshot *snapshot = parse(WITH(1000, CGROUP(1, "/") READS(7)));
	const struct iotally_device *device = device_of(snapshot, "sda");
	const struct iotally_source *source = iotally_device_source(device);
	uint64_t result;

	assert_int_equal(iotally_source_nr_fields(source), 2);
	assert_int_equal(iotally_field_scope(iotally_source_field(source, 1)), IOTALLY_SCOPE_QUEUE);
	assert_null(iotally_source_field(source, 2));
	assert_false(iotally_device_value(device, cgroup_field(snapshot, "read_ios"), &result));
	assert_false(iotally_device_queue_value(device, 0, cgroup_field(snapshot, "read_ios"), &result));
}

TEST(families_come_from_the_table_or_else_from_the_library)
{
	struct iotally_snapshot *snapshot = parse(WITH(1000, ""));
	const struct iotally_field *field = cgroup_field(snapshot, "read_ios");
	const struct iotally_source *source;

	assert_string_equal(iotally_field_family_help(field), "All I/Os");
	assert_string_equal(iotally_source_attr(iotally_snapshot_source(snapshot, 0), "cgroups"), "on");
	assert_null(iotally_field_label(cgroup_field(snapshot, "time")));

	snapshot = parse(HEADER("a", 1) "source id=1 name=block\n"
			 "field scope=device name=errors_medium kind=counter unit=count\n"
			 "source id=2 name=acme\n"
			 "field scope=device name=errors_medium kind=counter unit=count\nend devices=0\n");
	source = iotally_snapshot_source(snapshot, 0);
	field = iotally_source_field(source, 0);
	assert_true(iotally_source_is_primary(source));
	assert_string_equal(iotally_field_family(field), "errors_by_status");
	assert_string_equal(iotally_field_label(field), "status");
	assert_string_equal(iotally_field_label_value(field), "medium");
	source = iotally_snapshot_source(snapshot, 1);
	assert_false(iotally_source_is_primary(source));
	assert_null(iotally_field_family(iotally_source_field(source, 0)));
}

TEST(damaged_children_are_refused)
{
	static const struct {
		const char *text, *error;
	} cases[] = {
		{ WITH(1, READS(1)), "must follow a child-scope record" },
		{ WITH(1, CGROUP(1, "/a") CGROUP(1, "/b")), "the cgroup with key=1 twice" },
		{ WITH(1, CGROUP(1, "/a") READS(1) READS(2)), "has read_ios twice" },
		{ WITH(1, CGROUP(1, "")), "name is empty" },
		{ WITH(1, "child-scope kind=cgroup name=/ created_ns=1\n"), "lacks key=" },
		{ WITH(1, CGROUP(1, "/a") "child-raw-buckets time 58=1\n"), "bucket '58'" },
		{ AT("a", 1, CGROUP(1, "/a"), ""), "must follow a device record" },
		{ AT("a", 1, "field scope=queue name=x kind=gauge unit=ns family=f label=a{ value=1\n", ""),
		  "not a valid name for a label" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_null(iotally_snapshot_parse(cases[i].text, strlen(cases[i].text)));
		assert_error(EBADMSG, cases[i].error);
	}
}

/* /a and /b did 3 and 0 more before they vanished, and a cgroup that was never seen did 4. */
TEST(the_heir_has_only_what_was_counted_in_the_window)
{
	struct iotally_snapshot *window = iotally_window_between(
		parse(WITH(1000, CGROUP(1, "/a") READS(10) "child-raw-buckets time -9=10\n"
			   CGROUP(2, "/b") READS(20) CGROUP(3, "/c") READS(1) HEIR READS(100))),
		parse(WITH(2000, HEIR READS(137) "child-raw-buckets time -9=13\n"
			   CGROUP(10, "/a") READS(6) CGROUP(3, "/c") READS(3))));
	struct iotally_histogram *histogram = iotally_histogram_new();

	assert_string_equal(reads_of(window), "/c=2 (removed)=7 /a=6 ");
	assert_true(iotally_histogram_add_scope(histogram, device_of(window, "sda"), 1,
						cgroup_field(window, "time")));
	assert_int_equal(iotally_histogram_bucket(histogram, -9), 3);

	window = iotally_window_between(parse(WITH(1000, CGROUP(1, "/a") READS(10))),
					parse(WITH(2000, HEIR READS(12))));
	assert_string_equal(reads_of(window), "(removed)=2 ");
}

TEST(a_reset_closes_the_childrens_windows_too)
{
	struct iotally_snapshot *window = iot_window_closed(
		parse(WITH(1000, CGROUP(1, "/a") READS(10) "child-base read_ios=4\n"
			   CGROUP(2, "/b") READS(5) "child-base read_ios=1\n")),
		parse(WITH(2000, HEIR READS(11) "child-base read_ios=11\n"
			   CGROUP(2, "/b") READS(9) "child-base read_ios=6\n")), NULL);

	assert_string_equal(reads_of(window), "/b=5 (removed)=7 ");
}

TEST(children_that_one_end_lacks_make_no_spike)
{
	struct iotally_snapshot *window = iotally_window_between(
		parse(AT("a", 1000, "", "raw ios=50\n")),
		parse(WITH(2000, "raw ios=52\n" CGROUP(1, "/") READS(52))));

	assert_int_equal(value(window, "sda", "ios"), 2);
	assert_string_equal(reads_of(window), "");
	assert_null(cgroup_field(window, "read_ios"));
}

TEST(a_sum_joins_children_by_name)
{
	struct iotally_snapshot *sum = iotally_window_sum(
		parse(WITH(1000, CGROUP(1, "/a") READS(1) CGROUP(2, "/gone") READS(2) CGROUP(3, "/idle"))),
		parse(AT("b", 2000, CGROUP_FIELDS, CGROUP(1, "/new") READS(4)
			 CGROUP(2, "/a removed=1") READS(8) CGROUP(3, "/a") READS(16))));

	assert_string_equal(reads_of(sum), "/a=25 /gone*=2 /new=4 ");
}

/* Cgroups with the keys from @first, in descending order, each with @reads reads. */
static char *many_cgroups(int time, int first, int count, int reads, const char *more)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	fprintf(out, "iotally-snapshot version=1 load=a time_ns=%d realtime_ns=1\n%s%s", time,
		TABLE(CGROUP_FIELDS) DEVICE(1, "sda"), more);
	for (int key = first + count - 1; key >= first; key--)
		fprintf(out, "child-scope kind=cgroup key=%d created_ns=1 name=/%d\nchild-raw read_ios=%d\n",
			key, key, reads);
	fputs("end devices=1\n", out);
	fclose(out);
	return text;
}

/* With work that grew with the square of their number, this would take many minutes. */
TEST(many_children_add_up)
{
	struct iotally_snapshot *window = iotally_window_between(
		parse(many_cgroups(1, 10, 200000, 1, "")),
		parse(many_cgroups(2, 100010, 200000, 3, HEIR READS(200000))));
	struct iotally_snapshot *sum = iotally_window_sum(window, window);
	const struct scope all = { IOTALLY_SCOPE_CGROUP, EVERY_CHILD };

	/* 100,000 each vanished after one more read, stayed for two more, and came with three. */
	assert_int_equal(value_of(device_of(window, "sda"), all, "read_ios"), 600000);
	assert_int_equal(value_of(device_of(sum, "sda"), all, "read_ios"), 1200000);
}

TEST(the_number_of_children_has_a_limit)
{
	char *text = many_cgroups(1, 1, 1048577, 0, "");

	assert_null(iotally_snapshot_parse(text, strlen(text)));
	assert_error(EFBIG, "more than 1048576 partitions and cgroups");
	free(text);
}

static void put_file(const char *path, const char *text)
{
	FILE *out = fopen(path, "w");

	fputs(text, out);
	assert_int_equal(fclose(out), 0);
}

TEST(the_kinds_of_children_choose_the_file)
{
	static const char *const made[] = {
		"proc/iotally/snapshot", "proc/iotally/cgroups", "proc/iotally/control", "recording",
		"proc/iotally", "proc",
	};
	struct iotally_selection *selection = iotally_selection_new();
	char root[] = "/tmp/iotally-XXXXXX";
	struct iotally_snapshot *snapshot;
	int fd;

	assert_false(chdir(mkdtemp(root)) || mkdir("proc", 0700) || mkdir("proc/iotally", 0700));
	setenv("IOTALLY_SYSROOT", root, 1);
	put_file(made[0], AT("a", 1, "", ""));
	assert_null(iotally_snapshot_take_with(IOTALLY_CGROUPS));
	assert_error(ENODEV, "not loaded");

	put_file(made[1], WITH(1, CGROUP(1, "/") READS(3)));
	put_file(made[2], "");
	assert_string_equal(reads_of(iotally_snapshot_take_with(IOTALLY_CGROUPS)), "/=3 ");
	assert_string_equal(reads_of(iotally_snapshot_take()), "");
	assert_null(iotally_snapshot_take_with(1));
	assert_error(EINVAL, "kinds of children");

	iotally_selection_set_children(selection, IOTALLY_CGROUPS);
	assert_string_equal(reads_of(iotally_window_reset(selection)), "/=0 ");
	fd = open(made[3], O_RDWR | O_CREAT, 0600);
	assert_int_equal(iotally_recorder_take(iotally_recorder_new(fd, "file", selection)), 0);
	lseek(fd, 0, SEEK_SET);
	assert_int_equal(iotally_reader_next(iotally_reader_new(fd, "file"), &snapshot), 1);
	assert_string_equal(reads_of(snapshot), "/=3 ");

	for (size_t i = 0; i < ARRAY_SIZE(made); i++)
		remove(made[i]);
	rmdir(root);
}

static void assert_holds(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("'%s' lacks '%s'", text, part);
}

TEST(the_views_walk_every_scope)
{
	struct iotally_snapshot *snapshot = parse(WITH(1000, "raw ios=7\n" CGROUP(1, "/d%1Bb id=28") READS(7)));
	struct iotally_selection *selection = iotally_selection_new();
	const struct summary summary = { .window = snapshot, .selection = selection };
	struct exporter exporter;
	struct buffer out;

	exporter_init(&exporter);
	assert_null(strstr(json_object_to_json_string(summary_json(&summary)), "cgroup"));
	assert_null(strstr(exporter_render(&exporter, snapshot, &text_format).data, "cgroup"));

	iotally_selection_set_children(selection, IOTALLY_CGROUPS);
	iotally_selection_set_children(exporter.rules.selection, IOTALLY_CGROUPS);
	buffer_open(&out);
	json_print(summary_json(&summary), out.file);
	summary_print(&summary, out.file);
	buffer_close(&out);
	assert_holds(out.data, "\"cgroups\":[{\"path\":\"/d\\\\x1bb\",\"id\":28,\"counters\":{\"read_ios\":7,");
	assert_holds(out.data, " - /d\\x1bb\n");
	assert_holds(exporter_render(&exporter, snapshot, &text_format).data,
		     "iotally_cgroup_ios_total{device=\"sda\",operation=\"read\",cgroup=\"/d\\\\x1bb\"} 7\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(children_have_their_own_values),
		cmocka_unit_test(the_calls_of_version_1_0_see_no_new_scope),
		cmocka_unit_test(families_come_from_the_table_or_else_from_the_library),
		cmocka_unit_test(damaged_children_are_refused),
		cmocka_unit_test(the_heir_has_only_what_was_counted_in_the_window),
		cmocka_unit_test(a_reset_closes_the_childrens_windows_too),
		cmocka_unit_test(children_that_one_end_lacks_make_no_spike),
		cmocka_unit_test(a_sum_joins_children_by_name),
		cmocka_unit_test(many_children_add_up),
		cmocka_unit_test(the_number_of_children_has_a_limit),
		cmocka_unit_test(the_kinds_of_children_choose_the_file),
		cmocka_unit_test(the_views_walk_every_scope),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
