# SPDX-License-Identifier: GPL-2.0
"""What format version 3 stored: the wall clock without a trace.

Each recording is of app.s, from "perf record --wall-clock --call-graph dwarf,128": user.data as
nobody, and kernel.data as root. The JSON is what the perf that wrote them reported.
"""
import platform
import unittest

from rig import PERF, TOP, Case, objects

VERSION_3 = TOP / "tests/released/3"
REPORTS = {"": ["--children"], "-times": ["--sort=time,sym", "--time-quantum=50ms"]}


def numbers(text):
    keys = "scope", "dso", "seconds", "samples", "time-percent", "wall-clock-bottleneck", "threads-running"
    return [([row[key] for key in keys], {node["name"]: node["value"] for node in row["wall-clock"]},
             [finding["check"] for finding in row["findings"]]) for row in objects(text)]


@unittest.skipUnless(platform.machine() == "x86_64", "the program is x86-64")
class Version3(Case):
    def setUp(self):
        super().setUp()
        (self.dir / "tmp/v3").mkdir(parents=True)
        self.call("gcc", "-nostdlib", "-static", "-o", "tmp/v3/app", VERSION_3 / "app.s",
                  f"-Wl,-Ttext=0x401000,--eh-frame-hdr,--build-id=0x{'3' * 38}aa")

    def report(self, name, *options):
        return self.call(PERF, "report", "-f", "--symfs", self.dir, "--kallsyms=/dev/null",
                         "-i", VERSION_3 / f"{name}.data", "--wall-clock", *options)

    def test_the_same_numbers(self):
        for name in "user", "kernel":
            for suffix, options in REPORTS.items():
                with self.subTest(name + suffix):
                    self.assertEqual(numbers(self.report(name, "--json", *options)),
                                     numbers((VERSION_3 / f"{name}{suffix}.json").read_text()))

    def test_the_callers_of_a_wait_behind_a_frame_pointer(self):
        self.assertRegex(self.report("user", "-g"), r"nap \[app\]\n +25.95% <- doze <- main <- _start\n")
