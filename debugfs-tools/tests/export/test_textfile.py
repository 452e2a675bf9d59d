# SPDX-License-Identifier: GPL-2.0
"""iotally metrics --output, and what the command refuses."""
import os
import resource

from machine import FIXTURE, Machine


class Textfile(Machine):
    def setUp(self):
        super().setUp()
        self.path = self.put("out/iotally.prom", "old\n")

    def test_the_file_is_replaced_and_not_rewritten(self):
        self.path.chmod(0o640)
        with self.path.open() as reader:
            self.assertEqual(self.output("-o", self.path), b"")
            self.assertEqual(reader.read(), "old\n")
        self.assertEqual(self.path.read_bytes(), self.output())
        self.assertEqual(self.path.stat().st_mode & 0o777, 0o640)
        self.assertEqual(os.listdir(self.path.parent), ["iotally.prom"])

    def test_a_new_file_follows_the_umask(self):
        self.path.unlink()
        self.iotally("metrics", "-o", self.path, umask=0o022)
        self.assertEqual(self.path.stat().st_mode & 0o777, 0o644)

    def test_a_link_stays_a_link(self):
        link = self.root / "link"
        link.symlink_to(self.path)
        self.output("-o", link)
        self.assertTrue(link.is_symlink())
        self.assertEqual(self.path.read_bytes(), self.output())

    def test_a_failed_write_leaves_the_old_file(self):
        self.assert_refused(1, "left as it was", "metrics", "-o", self.path,
                            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
        self.assertEqual(self.path.read_text(), "old\n")
        self.assertEqual(os.listdir(self.path.parent), ["iotally.prom"])

    def test_without_the_module_the_file_says_so(self):
        self.unload()
        self.assert_refused(1, "modprobe iotally", "metrics")
        self.assert_refused(1, "modprobe iotally", "metrics", "-o", self.path)
        self.assertIn("\niotally_up 0\n", self.path.read_text())

    def test_a_missing_device_does_not_leave_the_others_stale(self):
        self.assert_refused(1, "no device 'gone'", "metrics", "gone")
        self.assert_refused(1, "no device 'gone'", "metrics", "-o", self.path, "gone", "nvme0n1")
        self.assertEqual(self.path.read_bytes(), self.output("nvme0n1"))

    def test_what_must_not_be_replaced(self):
        os.mkfifo(self.root / "fifo")
        saved = self.put("saved", FIXTURE)
        self.assert_refused(1, "not a regular file", "metrics", "-o", self.root / "fifo")
        self.assert_refused(1, "not a regular file", "metrics", "-o", self.root)
        self.assert_refused(1, "snapshot being read", "metrics", "-f", saved, "-o", saved)
        self.assert_refused(1, "create its directory", "metrics", "-o", self.root / "no/file")
        self.assert_refused(1, "holds no snapshot", "metrics", "-f", self.path, "-o", saved)
        self.assertEqual(saved.read_text(), FIXTURE)

    def test_wrong_usage(self):
        self.assert_refused(2, "unknown format 'xml'", "metrics", "--format=xml")
        self.assert_refused(2, "cannot be empty", "metrics", "-x", "")
        self.assert_refused(2, "needs PATTERN", "metrics", "--include")
