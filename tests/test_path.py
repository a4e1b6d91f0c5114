# SPDX-License-Identifier: GPL-2.0
"""The critical path, live and recorded, on the programs of tests/shapes.

A loaded machine may give any part of the time to waiting for a CPU, so that is left out.
tools/perf/tests/analysis-wall-clock.c has the rules one by one, on made-up traces.
"""
import lzma
import os
import tempfile

from path_shapes import build_shapes, by_function, locate
from rig import PERF, TOP, Case, objects, unwrapped


def checks(result):
    return {finding["check"]: finding for finding in result["findings"]}


class Shapes(Case):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        os.chmod(folder.name, 0o755)
        cls.shapes = build_shapes(folder.name)

    def setUp(self):
        super().setUp()
        self.needs_real_counters()
        self.dir.chmod(0o777)

    def locate(self, shape):
        return locate(self.dir, self.shapes[shape][0], shape)

    def shares(self, result):
        return by_function([site for site in result["sites"] if site["node"] != "wall_runnable"],
                           "elapsed-percent")

    def test_the_part_that_the_others_wait_for_comes_first(self):
        # These stay first even if one CPU has more load than another, as a pipeline's stage does not.
        for shape, first in ("lock", "store"), ("build", "parse"):
            with self.subTest(shape):
                self.assertEqual(self.shares(self.locate(shape)).most_common(1)[0][0], first)

    def test_a_background_thread_is_off_the_path(self):
        result = self.locate("background")
        self.assertEqual(self.shares(result).most_common(1)[0][0], "fetch")
        self.assertEqual(result["off-path"][0]["own-function"], "transform")
        self.assertNotIn("serial", checks(result))


class Recorded(Case):
    """What "perf stat --locate shapes SHAPE" recorded for nobody, on two CPUs that it had to itself."""

    # By the lengths in shapes.c: each part's share of the critical path, and what runs beside that.
    SHAPES = {
        "slow-producer": ({"fetch": 100}, "transform"),
        "slow-consumer": ({"transform": 100}, "parse"),
        "lock": ({"store": 100}, "parse"),
        "barrier": ({"transform": 100}, "parse"),
        "poller": ({"transform": 100}, None),
        "background": ({"fetch": 100}, "transform"),
        "pipeline": ({"transform": 100}, None),
        "build": ({"parse": 100 * 250 / 400, "transform": 100 * 150 / 400}, "store"),
        "client-server": ({"transform": 100 * 1400 / 2000, "parse": 100 * 600 / 2000}, "store"),
    }
    # Wake-ups take a few points, and some 500 samples have a standard error of 2.
    POINTS = 10

    def test_each_part_has_its_share_of_the_path(self):
        for shape, (expected, beside) in self.SHAPES.items():
            with self.subTest(shape):
                (self.dir / "perf.data").write_bytes(
                    lzma.decompress((TOP / f"tests/shapes/{shape}.data.xz").read_bytes()))
                (result,) = objects(self.call(PERF, "report", "--locate", "--json"))
                shares = by_function(result["sites"], "elapsed-percent")
                for part in "fetch", "parse", "transform", "store":
                    self.assertAlmostEqual(shares[part], expected.get(part, 0), delta=self.POINTS,
                                           msg=part)
                if beside:
                    self.assertEqual(result["off-path"][0]["own-function"], beside)


class Findings(Case):
    """On saved times, in milliseconds of a run of one second."""

    def judge(self, *options, status=0, **times):
        times = {"running": 0, "runnable": 0, "throttled": 0, "queued": 0, "blocked": 0, **times}
        return unwrapped(self.report(
            "".join(f"{ms}000000,ns,wall_{key}_time,1,100.00,,\n" for key, ms in times.items()),
            "--wall-clock", *options, status=status))

    def test_advice_never_goes_against_a_finding(self):
        serial = dict(running=1000, on_cpu=1000, serial=600, serial_start=100, serial_end=700,
                      serial_on_cpu=600, serial_threads=2400)
        self.assertIn("60 % of the time, and longest from 0.10 to 0.70 seconds, 1.0 of a possible 4",
                      self.judge(**serial))
        for lock, advice in ("on_mutex", "while the lock is held"), ("on_gil", "use processes"):
            text = self.judge(**serial, **{lock: 900})
            self.assertIn("[lock-contention]", text)
            self.assertIn(advice, text)
            self.assertNotIn("[serial]", text)
            self.assertNotIn("over more threads", text)

    def test_saturation_says_where_the_tree_has_it(self):
        self.assertRegex(self.judge(running=870, runnable=130, saturated=330),
                         r"\(behind others\) 13.0%.*behind each other. The tree has that time as running")

    def test_it_is_idle_or_starved_and_not_both(self):
        for idle in 700, 300:
            text = self.judge(runnable=1000 - idle, blocked=idle, peer=idle, idle=idle)
            self.assertEqual(("[idle]" in text, "starved" in text), (idle > 500, idle < 500))

    def test_the_text_says_what_a_share_is(self):
        self.assertIn("the most that removing it could gain", self.judge(running=1000, busy=0))
        self.assertIn("busy threads", self.judge(running=1000, busy=1000))

    def test_a_run_that_was_slowed_by_over_a_tenth_is_perturbed(self):
        # 80 on 920 is 9 %, and 200 on 800 is 25 %.
        self.assertNotIn("perturbed", self.judge(running=1000, on_cpu=1000, overhead=80))
        self.assertIn("suspect [perturbed]: to record its switches slowed it by about 25 %",
                      self.judge(running=1000, on_cpu=1000, overhead=200))
        self.judge("--fail-if", "wall_blocked > 10%", running=1000, overhead=200, status=125)
