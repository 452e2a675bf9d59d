# SPDX-License-Identifier: GPL-2.0
"""The series of cgroups and partitions, and that they never fall."""
import dataclasses
import itertools
import random
import urllib.parse

from machine import FIXTURE, READERS, TESTS, Server, key, promtool

ID = "4f797c539e6c" + "0123456789abcdef" * 3 + "beef"
POD = "74c13223-1111-2222-3333-444455556666"
FAMILY = "label=operation value=read"


@dataclasses.dataclass
class Child:
    key: int
    name: str
    kind: str = "cgroup"
    marks: str = ""
    reads: int = 0
    # Of the reads, those that took 1 s and not 2^-10 s.
    slow: int = 0

    def records(self):
        return (f"child-scope kind={self.kind} key={self.key} name={urllib.parse.quote(self.name, encoding='latin1')}"
                f" created_ns=1 {self.marks}\n"
                f"child-raw read_ios={self.reads} read_latency_ns={self.reads + self.slow * 10**9}\n"
                f"child-raw-buckets read_latency_ns -80={self.reads - self.slow} 0={self.slow}\n"
                f"child-base read_ios={self.reads // 2}\n")


class Module:
    """One disk, whose cgroups come and go as in the module."""

    def __init__(self, load="0"):
        self.load, self.keys, self.children = load, itertools.count(2), []
        self.heir = Child(1, "(removed)", marks="role=heir")

    def create(self, name, reads, **more):
        self.children.append(Child(next(self.keys), name, reads=reads, **more))
        return self.children[-1]

    def expire(self, child):
        self.children.remove(child)
        if child.kind == "cgroup":
            self.heir.reads += child.reads
            self.heir.slow += child.slow

    def reads(self):
        return self.heir.reads + sum(child.reads for child in self.children if child.kind == "cgroup")

    def snapshot(self):
        fields = "".join(
            f"field scope={scope} name=read_ios kind=counter unit=count family=ios {FAMILY}\n"
            f"field scope={scope} name=read_latency_ns kind=latency unit=ns first=-176 last=57 family=latency_ns {FAMILY}\n"
            for scope in ("device", "partition", "cgroup"))
        return (FIXTURE.splitlines()[0].replace("load=0", "load=" + self.load) + "\nsource id=1 name=block\n" + fields +
                "device id=1 name=sda source=1 enabled=1 time_ns=9 created_ns=1 resets=1 reset_ns=2 queues=0"
                f" type=mq layer=disk\nraw read_ios={self.reads()}\n" +
                "".join(child.records() for child in self.children + [self.heir] * bool(self.heir.reads)) +
                "end devices=1\n")


def reads_of(series, kind="cgroup"):
    return {dict(labels)[kind]: value for (name, labels), value in series.items()
            if name == f"iotally_{kind}_ios_total" and ("operation", "read") in labels}


class Scopes(Server):
    def setUp(self):
        super().setUp()
        self.module = Module()
        self.state = self.root / "state"

    def publish(self):
        for name in "snapshot", "cgroups", "partitions", "all":
            self.put("proc/iotally/" + name, self.module.snapshot())

    def once(self, *args):
        self.publish()
        return self.series("--state", self.state, *args)


class Series(Scopes):
    def test_they_come_on_request(self):
        self.module.create("/db", 10, slow=1)
        self.module.create("/idle", 0)
        self.module.create("sda1", 7, kind="partition")
        self.assertEqual([name for name, _ in self.once() if "cgroup" in name or "partition" in name], [])
        self.assertFalse(self.state.exists())
        self.assertEqual(reads_of(self.once("-p")), {})
        series = self.once("--cgroups", "--partitions")
        self.assertEqual((reads_of(series), reads_of(series, "partition")), ({"/db": 10}, {"sda1": 7}))
        labels = {"device": "sda", "operation": "read", "cgroup": "/db"}
        self.assertEqual(series[key("iotally_cgroup_latency_seconds_bucket", **labels, le=0.5)], 9)
        self.assertEqual(series[key("iotally_cgroup_latency_seconds_sum", **labels)], 1.00000001)
        self.assertEqual(series[key("iotally_ios_total", device="sda", operation="read")], 10)
        self.assertEqual(reads_of(self.once("--cgroups", "--all")), {"/db": 10, "/idle": 0})
        promtool("check", "metrics", input=self.output("--cgroups", "-ap"))

    def test_a_partition_that_is_named_adds_its_own(self):
        self.module.create("/", 9)
        self.module.create("sda1", 7, kind="partition")
        self.module.create("sda2", 2, kind="partition")
        self.publish()
        self.put("sys/devices/block/sda/sda1/partition", "1\n")
        (self.root / "sys/class/block").mkdir(parents=True)
        (self.root / "sys/class/block/sda1").symlink_to("../../devices/block/sda/sda1")
        series = self.series("--include", "sda1")
        self.assertEqual(reads_of(series, "partition"), {"sda1": 7})
        self.assertEqual(series[key("iotally_ios_total", device="sda", operation="read")], 9)

    def test_info_has_the_names_that_people_know(self):
        pod = f"/kubepods/burstable/pod{POD}/{ID}"
        for path in "/", "/system.slice/db.service", pod:
            self.module.create(path, 1)
        self.assertEqual({labels for name, labels in self.once("--cgroups") if name == "iotally_cgroup_info"}, {
            frozenset(labels.items()) for labels in [
                {"cgroup": "/", "name": "/"},
                {"cgroup": "/system.slice/db.service", "name": "db.service", "unit": "db.service"},
                {"cgroup": pod, "name": "pod:74c13223/4f797c539e6c", "pod_uid": POD, "container_id": ID}]})

    def test_a_path_stays_text_and_makes_no_series_twice(self):
        self.module.create('/a"} 1\n\xff', 1)
        self.module.create('/a"} 1\\x0a\\xff', 2)
        self.assertEqual(reads_of(self.once("--cgroups")), {'/a"} 1\\x0a\\xff': 1, '/a"} 1\\x5cx0a\\x5cxff': 2})
        promtool("check", "metrics", input=self.output("--cgroups", "--state", self.state))

    def test_globs_and_depths(self):
        for path, reads in ("/", 1), ("/a", 2), ("/a/b", 4), ("/a/b/c", 8), ("/z/b", 16):
            self.module.create(path, reads)
        for args, wanted in [
            ("--cgroup /a/b", {"/a/b": 4, "/a/b/c": 8}),
            ("--cgroup c --cgroup /z", {"/a/b/c": 8, "/z/b": 16}),
            ("--cgroup-depth 1", {"/": 1, "/a": 14, "/z": 16}),
            ("--cgroup-depth 2", {"/": 1, "/a": 2, "/a/b": 12, "/z/b": 16}),
            ("--cgroup b --cgroup-depth 1", {"/a": 12, "/z": 16}),
            ("--cgroup /a --cgroup-limit 1", {"/a/b/c": 8, "(other)": 6}),
        ]:
            self.state.unlink(missing_ok=True)
            self.assertEqual(reads_of(self.once(*args.split())), wanted, args)

    def test_the_first_module_is_named_once(self):
        self.put("sys/module/iotally/initstate", "live\n")
        self.start("--cgroups")
        for _ in range(2):
            self.assertEqual(self.scrape()[key("iotally_up")], 0)
        self.assertRegex(self.stop(), r"\A.*too old: reload it.*\n\Z")

    def test_a_recording(self):
        self.assertEqual(reads_of(self.series("--cgroup", "/db", "-f", TESTS / "fixtures/latency.recording")),
                         {"/db": 900})

    def test_wrong_usage(self):
        for option, value in itertools.product(("--cgroup-depth", "--cgroup-limit"), ("0", "-1", "x")):
            self.assert_refused(2, "takes a number from 1 up", "metrics", option, value)
        self.assert_refused(2, "needs the name of a file", "serve", "--state", "")
        self.assert_refused(2, "different files", "metrics", "--state", self.state, "-o", self.state)


class NeverFalls(Scopes):
    def test_a_path_that_is_created_again_goes_on(self):
        first = self.module.create("/db", 10)
        self.assertEqual(reads_of(self.once("--cgroups")), {"/db": 10})
        first.reads, first.marks = 12, "removed=1"
        second = self.module.create("/db", 3)
        self.assertEqual(reads_of(self.once("--cgroups")), {"/db": 15})
        self.module.expire(first)
        second.reads = 4
        self.assertEqual(reads_of(self.once("--cgroups")), {"/db": 16, "(removed)": 0})
        self.module.expire(second)
        self.assertEqual(reads_of(self.once("--cgroups")), {"(removed)": 16})

    def test_a_parent_keeps_what_a_folded_child_counted(self):
        self.module.create("/jobs/long", 1)
        short = self.module.create("/jobs/short", 10)
        self.assertEqual(reads_of(self.once("--cgroup-depth", "1")), {"/jobs": 11})
        # No scrape saw whose these five were.
        short.reads += 5
        self.module.expire(short)
        self.assertEqual(reads_of(self.once("--cgroup-depth", "1")), {"/jobs": 11, "(removed)": 5})

    def test_the_limit_keeps_its_series_and_fills_a_free_place(self):
        small, large = self.module.create("/small", 1), self.module.create("/large", 5)
        self.assertEqual(reads_of(self.once("--cgroup-limit", "1")), {"/large": 5, "(other)": 1})
        small.reads = 100
        series = self.once("--cgroup-limit", "1")
        self.assertEqual(reads_of(series), {"/large": 5, "(other)": 100})
        self.assertEqual(series[key("iotally_cgroups_over_limit")], 1)
        self.module.expire(large)
        small.reads = 102
        series = self.once("--cgroup-limit", "1")
        self.assertEqual(reads_of(series), {"/small": 2, "(other)": 100, "(removed)": 5})
        self.assertEqual(series[key("iotally_cgroups_over_limit")], 0)

    def test_a_partition_goes_on_after_its_table_is_read_again(self):
        first = self.module.create("sda1", 10, kind="partition")
        self.module.create("/", 10)
        self.once("-p")
        self.module.expire(first)
        self.module.create("sda1", 2, kind="partition")
        self.assertEqual(reads_of(self.once("-p"), "partition"), {"sda1": 12})

    def test_a_reload_starts_from_zero_as_the_disk_does(self):
        self.module.create("/db", 10)
        self.once("--cgroups")
        self.module = Module(load="1")
        self.module.create("/db", 3)
        self.assertEqual(reads_of(self.once("--cgroups")), {"/db": 3})

    def churn(self, scrape):
        """Whatever happens between scrapes, no sample falls, and the cgroups add up to the disk."""
        chance, before = random.Random(1), {}
        self.module.create("(other)", 1, marks="role=overflow")
        for _ in range(60):
            for _ in range(chance.randrange(3)):
                self.module.create("".join("/" + chance.choice("abc") for _ in range(chance.randint(1, 3))), 1)
            for child in self.module.children[1:]:
                reads = chance.randrange(3)
                child.reads += reads
                child.slow += chance.randint(0, reads)
                if chance.random() < 0.15:
                    self.module.expire(child)
            self.publish()
            series = scrape()
            self.assertEqual([found for found, value in series.items()
                              if value < before.get(found, 0) and found[0] != "iotally_cgroups_over_limit"], [])
            self.assertEqual(sum(reads_of(series).values()), self.module.reads())
            self.assertEqual(sum(value for (name, labels), value in series.items() if ("le", 0.5) in labels),
                             sum(child.reads - child.slow for child in self.module.children + [self.module.heir]))
            self.assertLessEqual(len(reads_of(series).keys() - {"(other)", "(removed)"}), 3)
            before = series
        self.assertGreater(min(reads_of(series)["(other)"], reads_of(series)["(removed)"]), 1)

    CHURN = ("--cgroup-depth", "2", "--cgroup-limit", "3")

    def test_churn_under_a_server(self):
        self.publish()
        self.start(*self.CHURN)
        self.churn(self.scrape)

    def test_churn_under_a_server_that_is_killed(self):
        def scrape():
            self.start(*self.CHURN, "--state", self.state)
            series = self.scrape()
            self.server.kill()
            return series
        self.churn(scrape)

    def test_churn_under_cron(self):
        def scrape():
            self.output(*self.CHURN, "-o", self.root / "iotally.prom")
            return READERS["text"]((self.root / "iotally.prom").read_bytes())
        self.churn(scrape)


class State(Scopes):
    def test_a_run_without_one_warns_where_it_matters(self):
        self.module.create("/a/b", 1)
        self.module.create("/a/c", 1)
        self.publish()
        self.output("--cgroups")
        self.assertIn(b"may fall in a later run", self.iotally("metrics", "--cgroup-depth", "1").stderr)

    def test_version_1_is_read(self):
        self.state.write_bytes((TESTS / "fixtures/version1.state").read_bytes())
        self.module.create("/db", 4)
        self.module.heir.reads = 12
        self.assertEqual(reads_of(self.once("--cgroups")), {"/db": 16, "(removed)": 0})

    def test_another_file_is_left_alone(self):
        good = (TESTS / "fixtures/version1.state").read_text()
        self.publish()
        for content, message in [
            ("notes\n", "not the exporter's state"), ("[]", "not the exporter's state"), (good[:-20], "damaged"),
            (good.replace('"cgroup"', '"queue"'), "damaged"), (good.replace("[0,", "[7,"), "damaged"),
            (good.replace('state":1', 'state":2'), "from a newer iotally"),
        ]:
            self.state.write_text(content)
            for command in "metrics", "serve":
                self.assert_refused(1, message, command, "--cgroups", "--state", self.state)
            self.assertEqual(self.state.read_text(), content)
        self.assert_refused(1, "not a regular file", "metrics", "--cgroups", "--state", self.root)
        self.assert_refused(1, "create its directory", "metrics", "--cgroups", "--state", self.root / "no/state")

    def test_what_a_crash_leaves_is_no_obstacle(self):
        self.module.create("/db", 4)
        for content in b"", bytes(5000):
            self.state.write_bytes(content)
            self.assertEqual(reads_of(self.once("--cgroups")), {"/db": 4})

    def test_a_server_that_cannot_save_it_serves_on(self):
        self.module.create("/db", 4)
        self.publish()
        self.start("--cgroups", "--state", self.root / "late/state")
        for _ in range(2):
            self.assertEqual(reads_of(self.scrape()), {"/db": 4})
        (self.root / "late").mkdir()
        self.scrape()
        self.assertRegex(self.stop(), r"\A.*create its directory\n.*saved again\n\Z")
