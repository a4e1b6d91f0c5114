# SPDX-License-Identifier: GPL-2.0
"""The real Intel PMU driver, under QEMU, on the registers that selftests/vm/simpmu.c simulates."""
import functools
import re
import subprocess

from rig import PERF, TOP, Case, level1, metrics, objects

# The rates of simpmu.c. Its perf_metrics are in 255ths: 102, 25, 64 and 64.
STALLS = {"insn per cycle": "0.90", "frontend cycles idle": "30.00", "backend cycles idle": "45.00"}
RUNGS = [60, 40, 20, 10] + [0] * 6


@functools.cache
def boot(kernel, cpu):
    output = subprocess.run([TOP / "selftests/vm/boot", kernel, cpu], stdout=subprocess.PIPE,
                            text=True, check=True).stdout
    return dict(re.findall(r"(?ms)^@@ (\S+)\n(.*?)(?=^@@)", output))


class Clang(Case):
    def test_it_builds_them_and_inlines_no_workload(self):
        self.call("make", "-C", TOP / "build/linux/tools/testing/selftests/perf_stat", "LLVM=1",
                  f"OUTPUT={self.dir}", "USERCFLAGS=-Werror")
        self.assertNotIn("divsd", self.call("objdump", "--disassemble=three_functions", "workload"))
        self.assertIn("divsd", self.call("objdump", "--disassemble=dependent_divides", "workload"))


class Booted:
    def section(self, name):
        return boot(self.kernel, self.cpu)[name]

    def results(self, outcome):
        """The names of the selftests that passed, failed or skipped."""
        lines = re.findall(r"(?m)^# (not )?ok \d+ (\S+)( # SKIP)?", self.section("report"))
        return [name for failed, name, skipped in lines
                if outcome == ("fail" if failed else "skip" if skipped else "pass")]

    def rungs(self, name):
        rows = [line.split(",") for line in self.section(name).splitlines() if ",idq." in line]
        return [float(row[5]) for row in rows], {float(row[4]) for row in rows}

    def test_stall_lines_and_selectors(self):
        self.assertHas(metrics(self.section("stalls"), ","), STALLS)
        self.assertEqual(set(self.section("selectors").split()),
                         {f"0x{self.width}00019c", "0x40004a3"})

    def test_topdown(self):
        for name in ("topdown", "unprivileged"):
            (tree,) = objects(self.section(name))
            self.assertEqual((level1(tree), tree["bottleneck"]), (self.level1, "tma_frontend_bound"))

    def test_multiplexing(self):
        shares, running = self.rungs("multiplexed")
        self.assertLess(max(running), 100)
        # The host can stop the emulator between a counter's read and its time's.
        for share, expected in zip(shares, RUNGS, strict=True):
            self.assertAlmostEqual(share, expected, delta=expected / 4)
        self.assertEqual(self.rungs("no-multiplex"), (RUNGS, {100}))

    def test_the_report_replays(self):
        (self.dir / "report").write_text(self.section("report"))
        (tree,) = objects(self.call(TOP / "selftests/replay/replay", "-", "report", PERF, "stat",
                                    "--topdown", "-j", "--td-format", "tree", "true"))
        self.assertEqual((level1(tree), tree["bottleneck"]), (self.level1, "tma_frontend_bound"))

    def test_the_driver_takes_every_group_and_the_advice(self):
        self.assertNotRegex(self.section("plans"), "(?i)weak group|error")
        self.assertRegex(self.section("plans"), r"Captured and wrote")

    def test_kernel_is_content(self):
        self.assertRegex(self.section("kernel-log"), f"(?i)Performance Events: .*{self.cpu} events")
        self.assertNotRegex(self.section("kernel-log"), "WARNING: CPU|BUG:|unchecked MSR")


class Patched(Booted):
    kernel = "patched"

    def test_the_driver_maps_the_events(self):
        self.assertIn(f"frontend:event=0x9c,umask=0x01,cmask=0x0{self.width}", self.section("aliases"))

    def test_selftests(self):
        self.assertEqual(self.results("fail"), [])
        self.assertEqual(len([name for name in self.results("pass") if "stalls." in name]), 8)
        # Two bottlenecks of level 2, and the other family's level 1.
        self.assertEqual(len(self.results("skip")), 2 + (5 if self.cpu == "skylake" else 4))
        self.assertRegex(self.section("runner"), r"(?m)^ok 1 selftests: perf_stat: stalls_test$")
        self.assertEqual(re.findall(r"(?m)^(?:not )?ok", self.section("functions-test")), ["ok"] * 3)

    def test_selftests_fail_on_a_wrong_mapping(self):
        """selftests/vm/init swaps two encodings for each. Of stalls, by the driver and by perf."""
        for name, failures in (("stalls", 4), ("mask", 1), ("ladder", 1), ("level1", 1),
                               ("bottleneck", 1)):
            output = self.section(f"wrong-{name}")
            self.assertEqual(re.findall(r"(?m)^(?:not )?ok", output), ["not ok"] * failures, output)
            self.assertIn("status 1", output)
        self.assertRegex(self.section("wrong-functions"), r"not ok 3 independent_adds.*\nstatus 1")

    def test_functions(self):
        """Within 3 points of what selftests/vm/boot gives the simulated PMU, as an ordinary user."""
        rows = {tree["scope"]: tree for tree in objects(self.section("functions"))}
        for name, shares, bottleneck in (("random_branches", [25, 40, 15, 20], "tma_bad_speculation"),
                                         ("dependent_divides", [15, 5, 65, 15], "tma_backend_bound"),
                                         ("independent_adds", [12, 2, 11, 75], "tma_retiring")):
            cycles = rows[name]["instructions"] / rows[name]["ipc"]
            # The host decides how fast each is emulated. The quickest can have under a tenth of 50,000.
            self.assertGreater(cycles / 20000, 2000, "samples of cycles")
            for share, expected in zip(level1(rows[name]), shares, strict=True):
                self.assertAlmostEqual(share, expected, delta=3, msg=name)
            self.assertEqual(rows[name]["bottleneck"], bottleneck)


class Unpatched(Booted):
    kernel = "unpatched"

    def test_the_generic_events_are_skipped(self):
        self.assertEqual(self.section("aliases"), "")
        self.assertEqual(self.results("fail"), [])
        self.assertEqual(len([name for name in self.results("skip") if "stalls." in name]), 4)
        self.assertIn("does not map the generic event", self.section("report"))


class Skylake:
    cpu, width, level1 = "skylake", 4, [40.0, 10.0, 25.0, 25.0]


class Icelake:
    cpu, width, level1 = "icelake", 5, [40.0, 9.8, 25.1, 25.1]


class PatchedSkylake(Patched, Skylake, Case):
    pass


class PatchedIcelake(Patched, Icelake, Case):
    pass


class UnpatchedSkylake(Unpatched, Skylake, Case):
    pass


class UnpatchedIcelake(Unpatched, Icelake, Case):
    pass
