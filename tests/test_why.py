# SPDX-License-Identifier: GPL-2.0
"""Why a line is slow, live. These are the pairs that a busy machine does not change."""
import platform

from rig import PERF, TOP, Case
from why_pairs import NOTICEABLE, build, user_sites

PAIRS = TOP / "tests/why"


class Why(Case):
    def setUp(self):
        super().setUp()
        self.needs_real_counters()
        if platform.machine() != "x86_64":
            self.skipTest("only x86 is decoded")
        self.env["HOME"] = str(self.dir)

    def locate(self, name, *arguments, probed=True):
        output = self.call(PERF, "stat", "--locate", "-j",
                           build(PAIRS / name, self.dir), *arguments)
        if probed and '"no-probes"' in output:
            self.skipTest("there are no hardware breakpoints here")
        return user_sites(output)

    def assertAtMark(self, site, why):
        self.assertEqual(site["why"], why, site)
        self.assertIn("HERE", site["source"])

    def test_a_branch_on_random_bytes_and_on_sorted_ones(self):
        site = self.locate("mispredicted.threshold.c")[0]
        self.assertAtMark(site, "mispredicted")
        self.assertRegex(site["evidence"], "would miss [345][0-9]% of the time")
        for site in self.locate("mispredicted.threshold.c", "twin"):
            self.assertFalse(site["why"] == "mispredicted" and site["percent"] >= NOTICEABLE, site)

    def test_an_indirect_call_takes_the_samples_of_its_targets(self):
        self.assertAtMark(self.locate("mispredicted.virtual.cc")[0], "mispredicted")

    def test_a_chase_and_the_recording_of_it(self):
        site = self.locate("cache-misses.chase.c")[0]
        self.assertAtMark(site, "cache-misses")
        self.assertRegex(site["evidence"], "in no order, over 6[0-4] MB")
        again = user_sites(self.call(PERF, "report", "--locate", "--json", "-i", "perf-locate.data"))
        self.assertEqual(again[0]["evidence"], site["evidence"])

    def test_a_division_needs_no_probe(self):
        self.assertAtMark(self.locate("divide.modulo.c", probed=False)[0], "divide")

    def test_without_a_debug_register_it_says_so_and_does_not_guess(self):
        output = self.call(PERF, "stat", "--locate", "-j", build(PAIRS / "no-registers.c", self.dir),
                           build(PAIRS / "mispredicted.threshold.c", self.dir))
        self.assertIn('"no-probes"', output)
        # A stray sample in the loader may well be at a division, or in malloc().
        self.assertEqual({site["why"] for site in user_sites(output) if site["percent"] >= NOTICEABLE},
                         {None})
