# SPDX-License-Identifier: GPL-2.0
"""Wherever the analysis runs out of memory, perf says so and ends with 128, with the terminal restored.

This is no test_*.py, because a sanitized perf has an allocator of its own.
"""
import itertools
import re
import subprocess

import test_browse
from recording import Recording, expected
from rig import PERF, TOP
from test_browse import NAPS, PROGRAM

FATAL = 128  # as libsubcmd's die()
ALLOCATORS = r"must_(?:alloc|strdup|printf)|array__make_room"


class OutOfMemory(test_browse.Terminal):
    def setUp(self):
        super().setUp()
        self.call("gcc", "-D_GNU_SOURCE", "-U_FORTIFY_SOURCE", "-shared", "-fPIC", "-o", "starve.so",
                  TOP / "tests/starve.c")
        functions = [(int(start, 16), int(size, 16)) for start, size in
                     re.findall(rf"(?m)^(\w+) (\w+) T (?:{ALLOCATORS})$", self.call("nm", "-S", PERF))]
        self.span = f"{min(functions)[0]} {sum(max(functions))}"

    def starving(self, place):
        return "env", f"LD_PRELOAD={self.dir}/starve.so", f"STARVE={place} {self.span}", PERF

    def starved_runs(self, *words):
        """Each place that allocates is refused in turn. Yields it, and perf's exit status."""
        marker = self.dir / "starved"
        for place in itertools.count(1):
            marker.unlink(missing_ok=True)
            done = subprocess.run([*self.starving(place), *words], cwd=self.dir, env=self.env, timeout=60,
                                  stdin=subprocess.DEVNULL, capture_output=True, text=True)
            if not marker.exists():
                break
            self.assertIn("out of memory", done.stderr, place)
            yield place, done.returncode
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertGreater(place, 10)

    def assertFailsEverywhere(self, *words):
        for place, status in self.starved_runs(*words):
            self.assertEqual(status, FATAL, (words, place))

    def record_topdown(self):
        recording = Recording(self.dir / "perf.data", [*PROGRAM, "main"], chains=True)
        for name, (cycles, truth) in PROGRAM.items():
            recording.add(name, expected(cycles // 10, truth), ["main"])
        recording.write()

    def record_naps(self, *options):
        self.needs_real_counters()
        self.call("gcc", "-O1", "-g", "-o", "naps", self.write("naps.c", NAPS))
        self.call(PERF, "record", "-operf.data", *options, "./naps", "1")

    def test_report_of_topdown(self):
        self.record_topdown()
        self.assertFailsEverywhere("report", "--topdown", "--children", "-g", "--svg", "flame.svg")

    def test_report_and_annotate_of_the_wall_clock(self):
        self.record_naps("--wall-clock")
        self.assertFailsEverywhere("report", "--wall-clock", "--json")
        self.assertFailsEverywhere("annotate", "--wall-clock", "--stdio", "divide")

    def test_top_ends_with_the_error(self):
        self.record_naps("-e", "dummy:u")
        top = "top", "--wall-clock", "--stdio", "-d1", "-p", self.background("./naps", "10000")
        # These are in its set-up, in its display and in the thread that watches.
        for place in range(1, 40, 6):
            self.assertIn("out of memory", self.call(*self.starving(place), *top, status=FATAL, timeout=60))

    def test_the_browser_gives_the_terminal_back(self):
        self.record_naps("-e", "dummy:u")
        self.start(*self.starving(0), "top", "--wall-clock", "-d1", "-p", self.background("./naps", "10000"))
        self.screen(r"wall_\w+ +\[.\] divide")
        self.write("famine", "")
        self.assertNotIn("divide", self.screen(rf"out of memory\s+status {FATAL}"))
