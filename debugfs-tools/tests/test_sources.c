// SPDX-License-Identifier: GPL-2.0
/* A second source, described here alone, goes through top, history, the slow log, the gate and the exporter. */
#include <math.h>
#include <unistd.h>

#include "gate/compare.h"
#include "gate/gate.h"
#include "helpers.h"
#include "metrics/exporter.h"
#include "top/feed.h"
#include "top/frame.h"
#include "util/json.h"
#include "util/message.h"
#include "view/slow.h"
#include "view/summary.h"

static double oldest_wait_ns(const struct iotally_device *device)
{
	return value_of(device, WHOLE_DEVICE, "oldest_wait_ns");
}

static double mean_sync(const struct subject *of, const struct column *column __maybe_unused)
{
	const struct iotally_device *device = of->device ?: of->usages->device;
	struct scope scope = of->device ? of->scope : of->usages->scope;

	return histogram_mean(get_histogram(device, scope, find_field(device, scope, "sync_ns")));
}

static void weigh(const struct iotally_snapshot *window __maybe_unused,
		  const struct iotally_device *const *devices __maybe_unused, struct usage *usage)
{
	for (; usage->path; usage++) {
		usage->time_ns = value_of(usage->device, usage->scope, "sync_ns");
		usage->is_counted = true;
		usage->blame_ns = usage->time_ns;
		usage->is_used = usage->time_ns > 0;
	}
}

static void find_troubles(const struct iotally_device *device, struct trouble troubles[MAX_TROUBLES])
{
	double ns = oldest_wait_ns(device);

	if (ns >= STALL_NS)
		troubles[0] = (struct trouble){ ns, .sentence = format_text("a task has waited %.0f s", ns / 1e9) };
}

static const struct source filesystems = {
	.name = "fs",
	.noun = "file system",
	.list = "filesystems",
	.children = IOTALLY_CGROUPS,
	.fields = (const struct known_field[]){
		{ "sync_ns", .words = "sync time" },
		{ "sync_errors", "failed syncs", .role = ROLE_ERRORS },
		{ "oldest_wait_ns", "oldest wait", .role = ROLE_AGE },
		{ "dirty_wait_ns", .words = "pause for dirty pages" },
		{}
	},
	.gauges_are_waits = true,
	.oldest_wait_ns = oldest_wait_ns,
	.slow_keys = (const struct slow_key[]){
		{ "latency_ns", "WAIT_MS", false }, { "file", "FILE", true }, {}
	},
	.metrics = {
		.prefix = "iotally_fs", .label = "filesystem", .enabled = "iotally_fs_enabled",
		.info = "iotally_fs", .info_help = "A file system", .activity = "sync_ns",
		.info_attrs = (const char *const[]){ "fstype", "type", NULL },
	},
	.top = &(const struct source_top){
		.heading = "Filesystem",
		.columns = (const struct column[]){ { "sync", mean_sync, 0, 0, FORMAT_TIME, 6, "" }, {} },
		.layouts = { "sync", "sync", "sync", "sync" },
		.load = "sync",
		.row_columns = (const struct column[]){
			{ "sync", mean_sync, 0, 0, FORMAT_TIME, 6, "" },
			{ "%wait", row_share, 0, 0, FORMAT_REAL, 5, "" },
			{}
		},
		.row_layouts = { "sync,%wait", "sync,%wait", "sync,%wait", "sync,%wait" },
		.weigh = weigh,
		.find_troubles = find_troubles,
	},
};

#define SYNC(scope) "field scope=" scope " name=sync_ns kind=latency unit=ns first=-176 last=57\n"
#define CGROUP(key, path) "child-scope kind=cgroup key=" #key " name=" path " created_ns=1\n"

/*
 * A disk and a file system of one name. Each second, /db syncs once in 30 ms, and /web once in
 * 10 ms. In the second one a task waits. From the third on, a sync fails each second.
 */
static char *moment(int second)
{
	return format_text("iotally-snapshot version=1 load=a time_ns=%1$d000000000 realtime_ns=%1$d000000000\n"
		"source id=1 name=block primary=1\n"
		"field scope=device name=read_ios kind=counter unit=count family=ios label=operation value=read\n"
		"field scope=cgroup name=read_ios kind=counter unit=count family=ios label=operation value=read\n"
		"source id=2 name=fs\n" SYNC("device") SYNC("cgroup")
		"field scope=device name=sync_errors kind=counter unit=count\n"
		"field scope=device name=oldest_wait_ns kind=gauge unit=ns\n"
		"device id=1 name=dm-0 source=1 enabled=1 time_ns=%1$d000000000 created_ns=1 resets=0 reset_ns=1\n"
		"raw read_ios=%1$d\n"
		"device id=2 name=dm-0 source=2 enabled=1 time_ns=%1$d000000000 created_ns=1 resets=0 reset_ns=1 type=ext4\n"
		"raw sync_ns=%2$d sync_errors=%5$d oldest_wait_ns=%6$ld\n"
		"raw-buckets sync_ns -53=%1$d -40=%1$d\n"
		CGROUP(1, "/web") "child-raw sync_ns=%3$d\nchild-raw-buckets sync_ns -53=%1$d\n"
		CGROUP(2, "/db") "child-raw sync_ns=%4$d\nchild-raw-buckets sync_ns -40=%1$d\n"
		"slow-log slow_ns=1 logged=2 overwritten=0\n"
		"slow-io seq=2 time_ns=1 realtime_ns=1 id=2 device=dm-0 source=fs op=sync latency_ns=250000000 file=/srv/wal\n"
		"slow-io seq=1 time_ns=1 realtime_ns=1 id=1 device=dm-0 op=read latency_ns=1\n"
		"end devices=2\n", second, second * 40000000, second * 10000000, second * 30000000,
		second > 2 ? second - 2 : 0, second == 3 ? 7000000000L : 0);
}

static struct iotally_snapshot *window_until(int second)
{
	return iotally_window_between(parse(moment(second - 1)), parse(moment(second)));
}

static FILE *captured;
static int saved_fd;

static void capture(FILE *stream)
{
	fflush(stream);
	captured = tmpfile();
	saved_fd = dup(fileno(stream));
	dup2(fileno(captured), fileno(stream));
}

/* What was written since capture(), with each run of blanks as one. */
static const char *release(FILE *stream)
{
	static char text[4096];
	char *end = text;
	int c;

	fflush(stream);
	dup2(saved_fd, fileno(stream));
	rewind(captured);
	while ((c = getc(captured)) != EOF && end < text + sizeof(text) - 1)
		if (c != ' ' || end == text || end[-1] != ' ')
			*end++ = c;
	*end = '\0';
	return text;
}

static void assert_holds(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("'%s' lacks '%s'", text, part);
}

TEST(top_shows_the_source_that_it_is_given)
{
	struct choices choices = { &filesystems, iotally_selection_new(), .sort = filesystems.top->row_columns };
	struct frame frame;

	iotally_selection_set_children(choices.selection, IOTALLY_CGROUPS);
	frame = frame_build(window_until(3), &choices, NULL, NULL);
	capture(stdout);
	frame_print(&frame, &choices);
	assert_string_equal(strchr(release(stdout), '\n'),
			    "\nFilesystem sync\ndm-0 20.0ms\na task has waited 7 s\n\n"
			    "Cgroup sync %wait Filesystem\n/db 30.0ms 75.00 dm-0\n/web 10.0ms 25.00 dm-0\n");
	capture(stdout);
	frame_print_json(&frame);
	assert_holds(release(stdout), "\"devices\":[],\"cgroups\":[{\"path\":\"/db\"");
}

TEST(history_finds_its_worst_interval)
{
	char path[] = "/tmp/iotally-XXXXXX";
	FILE *file = fdopen(mkstemp(path), "w");
	struct stored stored;

	for (int second = 1; second <= 4; second++)
		fputs(moment(second), file);
	fclose(file);
	stored_open(&stored, &(struct span){ path, .until_ns = UINT64_MAX }, &filesystems, NULL);
	unlink(path);
	assert_int_equal(stored.count, 3);
	assert_int_equal(stored.worst, 1);
	assert_true(stored.worst_ns == 7e9);
	assert_true(oldest_wait_ns(iotally_snapshot_device(stored.total, 1)) == 7e9);
	assert_holds(stored.findings.items[0].trouble.sentence, "a task has waited 7 s");
}

static const char *slow_log_of(const struct source *source, bool json)
{
	struct iotally_snapshot *snapshot = parse(moment(1));
	struct slow_view view = { .source = source, .json = json };
	const struct iotally_slow_io *io;

	capture(stdout);
	for (size_t i = 0; (io = iotally_snapshot_slow_io(snapshot, i)); i++)
		slow_view_add(&view, io);
	slow_view_finish(&view);
	assert_int_equal(view.nr_ios, 1);
	return release(stdout);
}

TEST(the_slow_log_has_its_keys)
{
	assert_holds(slow_log_of(&filesystems, false), "OP WAIT_MS FILE STATUS CGROUP\n");
	assert_holds(slow_log_of(&filesystems, false), " dm-0 sync 250.000 /srv/wal ok -\n");
	assert_holds(slow_log_of(&filesystems, true), "\"op\":\"sync\",\"latency_ns\":250000000,\"file\":\"/srv/wal\"");
	assert_holds(slow_log_of(&disk_source, true), "\"op\":\"read\",\"sector\":null");
}

static const char *verdict(const char *condition, int second)
{
	struct comparison comparison = { .windows[AFTER] = window_until(second) };
	struct gate gate = {};
	bool passes;

	gate_add(&gate, condition);
	gate_prepare(&gate, &comparison);
	capture(stderr);
	passes = gate_passes(&gate, &comparison, false);
	return passes ? (release(stderr), "passes") : release(stderr);
}

TEST(the_gate_knows_its_fields)
{
	assert_string_equal(verdict("sync_errors>0", 2), "passes");
	assert_holds(verdict("sync_errors>0", 3), "dm-0: failed syncs is 1\n");
	assert_holds(verdict("sync_ns.mean>15ms", 2), "dm-0: sync time, mean is 20.0ms\n");
	assert_holds(verdict("dirty_wait_ns>0", 2), "dm-0: pause for dirty pages is missing");
}

TEST(json_keeps_it_out_of_the_devices)
{
	struct comparison comparison = { .names = { "a", "b" }, .windows = { window_until(2), window_until(3) } };
	struct json_object *documents[] = {
		summary_json(&(struct summary){ .window = window_until(2) }), compare_json(&comparison),
	};

	for (size_t i = 0; i < ARRAY_SIZE(documents); i++) {
		assert_int_equal(json_object_array_length(json_list_at(documents[i], "devices")), 1);
		assert_int_equal(json_object_array_length(json_list_at(documents[i], "filesystems")), 1);
	}
	for (const char *const *key = (const char *const[]){ "sync_errors", "oldest_wait_ns", NULL }; *key; key++) {
		struct json_object *worse;

		assert_false(json_pointer_getf(documents[1], &worse, "/filesystems/0/figures/%s/worse", *key));
		assert_true(json_object_get_boolean(worse));
	}
}

TEST(the_exporter_uses_its_names)
{
	struct exporter exporter;
	const char *text;

	exporter_init(&exporter);
	iotally_selection_set_children(exporter.rules.selection, IOTALLY_CGROUPS);
	text = exporter_render(&exporter, parse(moment(2)), &text_format).data;
	assert_holds(text, "\niotally_device_info{device=\"dm-0\",source=\"block\"} 1\n");
	assert_holds(text, "\niotally_ios_total{device=\"dm-0\",operation=\"read\"} 2\n");
	assert_holds(text, "\niotally_fs_info{filesystem=\"dm-0\",source=\"fs\",fstype=\"ext4\"} 1\n");
	assert_holds(text, "\niotally_fs_enabled{filesystem=\"dm-0\"} 1\n");
	assert_holds(text, "\niotally_fs_sync_seconds_count{filesystem=\"dm-0\"} 4\n");
	assert_holds(text, "\niotally_fs_cgroup_sync_seconds_count{filesystem=\"dm-0\",cgroup=\"/db\"} 2\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(top_shows_the_source_that_it_is_given),
		cmocka_unit_test(history_finds_its_worst_interval),
		cmocka_unit_test(the_slow_log_has_its_keys),
		cmocka_unit_test(the_gate_knows_its_fields),
		cmocka_unit_test(json_keeps_it_out_of_the_devices),
		cmocka_unit_test(the_exporter_uses_its_names),
	};

	source_add(&filesystems);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
