# SPDX-License-Identifier: GPL-2.0
"""perf record and perf report --wall-clock, live, on a program that times its own phases.

As root, the cases are also run as nobody.
"""
import os
import platform
import re
from xml.etree import ElementTree

import recording as made_up
from recording import Recording
from rig import PERF, TOP, UNPATCHED, Case, objects

NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
USERS = [[], NOBODY] if os.getuid() == 0 else [[]]
# Of the elapsed time. Under load, a wait for a CPU at the end of a phase can go to the next.
POINTS = 10


def seconds(row, node):
    (share,) = [each["value"] for each in row["wall-clock"] if each["name"] == f"wall_{node}"]
    return None if share is None else row["seconds"] * share / 100


class Live(Case):
    def setUp(self):
        super().setUp()
        self.needs_real_counters()
        self.dir.chmod(0o777)
        self.env["HOME"] = str(self.dir)

    def record(self, user, *phases, flags=("-O2", "-fomit-frame-pointer"), options=()):
        """The seconds of each phase."""
        self.call("gcc", *flags, "-g", "-pthread", "-o", "waits", TOP / "tests/waits.c")
        (self.dir / "perf.data").unlink(missing_ok=True)
        text = self.call(*user, PERF, "record", "-qNoperf.data", "--wall-clock", *options, "./waits", *phases)
        return {name: float(took) for name, took in re.findall(r"(?m)^(\w+) ([\d.]+)$", text)}

    def rows(self, *options):
        rows = objects(self.call(PERF, "report", "-f", "--wall-clock", "--json", *options))
        return {row["scope"]: row for row in reversed(rows)}

    def assertTook(self, rows, name, took):
        """A busy machine can keep perf from seeing where a short wait is, and the table says how much that was."""
        margin = rows["all"]["seconds"] * POINTS / 100
        unseen = rows["(no sample)"]["seconds"] if "(no sample)" in rows else 0
        self.assertTrue(took - unseen - margin <= rows[name]["seconds"] <= took + margin, (name, took, rows[name]))

    def test_each_function_has_its_time(self):
        for user in USERS:
            with self.subTest(user=user):
                took = self.record(user, "compute", "often", "touch", "once")
                rows, parents = self.rows(), self.rows("--children")
                whole = rows.pop("all")
                self.assertAlmostEqual(sum(row["seconds"] for row in rows.values()), whole["seconds"],
                                       delta=0.01)
                for phase in took:
                    self.assertTook(parents, phase, took[phase])
                # The waits are nap's, and not the C library's: 20 of 5 ms, and one of 250.
                self.assertGreater(seconds(rows["nap"], "sleep"), 0.25)
                self.assertGreater(seconds(parents["once"], "sleep"), seconds(parents["often"], "sleep"))
                self.assertGreater(seconds(rows["spin"], "user"), 0.1)
                self.assertGreater(seconds(rows["touch"], "kernel"), seconds(rows["touch"], "user"))
                self.assertEqual(seconds(rows["idle"], "blocked") if "idle" in rows else 0, 0)
                self.assertLess((self.dir / "perf.data").stat().st_size, 0.3 * 20e6)

    def test_kernel_time_that_was_not_sampled_says_so(self):
        """From a tenth of the elapsed time on, which touch() has unless it mostly waits for a CPU."""
        for phase in "touch", "often":
            self.record(USERS[-1], phase, options=["--all-user"])
            rows = self.rows()
            share = sum(seconds(row, "kernel") or 0 for name, row in rows.items()
                        if name not in ("all", "(no sample)")) / rows["all"]["seconds"]
            noted = "[kernel-hidden]" in self.call(PERF, "report", "-f", "--wall-clock")
            # The shares are rounded to a tenth of a point.
            self.assertTrue(share > 0.099 if noted else share < 0.101, (phase, share))
            if phase == "touch":
                self.assertGreater(seconds(rows["touch"], "kernel"), seconds(rows["touch"], "user"))

    def test_threads_share_the_time(self):
        took = self.record(USERS[-1], "parallel", "once")
        rows = self.rows()
        margin = rows["all"]["seconds"] * POINTS / 100
        self.assertLess(rows["spin"]["seconds"], took["parallel"] + margin)
        # On a busy machine the threads also wait for a CPU before and after spin().
        outside = seconds(rows["all"], "runnable") - seconds(rows["spin"], "runnable")
        self.assertGreater(rows["spin"]["seconds"] + outside, took["parallel"] - margin)

    def test_callers_of_a_wait_in_code_with_frame_pointers(self):
        if platform.machine() != "x86_64":
            self.skipTest("the frame pointer is found on x86-64 only")
        self.record(USERS[-1], "often", "once", flags=["-O0"])
        self.assertRegex(self.call(PERF, "report", "-f", "--wall-clock", "-g", "graph,0.1"),
                         r"nap \[waits\]\n( +[\d.]+% <- (once|often) <- main.*\n){2}")

    def test_options_and_picture(self):
        took = self.record(USERS[-1], "compute", "once")
        self.assertEqual(set(self.rows("-S", "nap")), {"all", "nap"})
        self.assertEqual(set(self.rows("-p", "once")) & {"nap", "spin"}, {"nap"})
        whole = self.rows()["all"]["seconds"]
        self.assertEqual(self.rows("-s", "comm")["waits"]["seconds"], whole)
        self.assertGreater(whole, sum(took.values()) * (1 - POINTS / 100))
        on_cpus = self.rows("--cpu", ",".join(map(str, os.sched_getaffinity(0))))
        self.assertEqual(seconds(on_cpus["all"], "blocked"), 0)
        self.assertAlmostEqual(seconds(on_cpus["spin"], "user"), seconds(self.rows()["spin"], "user"))
        self.assertIn("wall_sleep", [row["wall-clock-bottleneck"] for row in self.rows("-s", "time").values()])
        self.call(PERF, "report", "-f", "--svg", "out.svg")
        boxes = {title.text.split("\n")[0]: title.text
                 for title in ElementTree.parse(self.dir / "out.svg").iterfind(".//{*}g/{*}title")}
        self.assertRegex(boxes["once"], "timer")
        self.assertRegex(boxes["compute"], "running")

    def test_another_perf_reads_the_waits(self):
        self.record([], "once")
        self.assertRegex(self.call(UNPATCHED, "script", "-F", "event,ip,sym"),
                         r"wall_waits: *\n(.+\n)*.* nap\n.* once\n")

    def test_a_running_process(self):
        self.call("sh", "-c", f'sleep 600 >&- 2>&- & "{PERF}" record -qNoperf.data --wall-clock -p $! sleep 0.3;'
                              "status=$?; kill $!; exit $status")
        self.assertEqual(self.rows("-s", "comm")["all"]["wall-clock-bottleneck"], "wall_sleep")

    def test_what_it_cannot_do(self):
        for option in ("-a", "--overwrite", "--switch-output", "--clockid=realtime"):
            self.assertIn("--wall-clock", self.call(PERF, "record", "-operf.data", "--wall-clock", option,
                                                    "true", status=None))
            self.assertFalse((self.dir / "perf.data").exists())

    def test_time_and_replayed_counters_in_one_recording(self):
        self.record(self.on("icelake", "icelake-steady"), "compute", "once", options=["--topdown"])
        rows = self.rows()
        self.assertGreater(seconds(rows["spin"], "running"), 0.1)
        self.assertGreater(seconds(rows["nap"], "sleep"), 0.2)
        self.assertRegex(self.call(PERF, "report", "--topdown", "--cpu-model=icelake"), r"(?s)frontend.* spin \[")

    def test_a_plain_recording(self):
        self.call("gcc", "-O2", "-pthread", "-o", "waits", TOP / "tests/waits.c")
        self.call(UNPATCHED, "record", "-qNoperf.data", "-e", "cpu-clock:u", "-c", 1000000, "./waits", "compute", "once")
        spin = self.rows()["spin"]
        self.assertAlmostEqual(spin["seconds"], spin["samples"] / 1000)
        self.assertEqual([seconds(spin, node) for node in ("running", "kernel", "runnable", "blocked")],
                         [spin["seconds"], None, None, None])


class MadeUp(Case):
    def test_cycles_are_running_time(self):
        recording = Recording(self.dir / "perf.data", ["most", "some"])
        recording.add("most", {made_up.CYCLES: 300, made_up.INSTRUCTIONS: 100})
        recording.add("some", {made_up.CYCLES: 100, made_up.INSTRUCTIONS: 900})
        recording.write()
        self.assertRegex(self.call(PERF, "report", "--wall-clock"),
                         r"(?s)# Running time, from 400 .* 75.00% +75.0  wall_user +most.*record --wall-clock")

    def test_no_time_at_all(self):
        recording = Recording(self.dir / "perf.data", ["f"], {made_up.INSTRUCTIONS: 1})
        recording.add("f", {made_up.INSTRUCTIONS: 10})
        recording.write()
        self.assertIn("neither a clock nor cycles", self.call(PERF, "report", "--wall-clock", status=1))
