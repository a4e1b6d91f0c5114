# SPDX-License-Identifier: GPL-2.0
"""Samples that mislead: tasks shorter than the periods, and phases. All counts are replayed or made up."""
import struct

import recording as made_up
from recording import Recording, expected
from rig import PERF, Case, level1, objects

LOOP = ["sh", "-c", "for i in $(seq 200); do /bin/ls >/dev/null; done"]


def checks(row):
    return {finding["check"]: finding["verdict"] for finding in row["findings"]}


class ShortTasks(Case):
    def rows(self, *options):
        return objects(self.call(PERF, "report", "--json", "--cpu-model=icelake", *options))

    def test_the_whole_is_from_the_counts(self):
        self.needs_real_counters()
        self.call(*self.on("icelake", "icelake-steady"), PERF, "record", "-operf.data", "--topdown",
                  "-F", "1000", *LOOP)
        whole, *functions = self.rows()
        # The shares of icelake-steady.
        for share, true in zip(level1(whole), (20, 10, 40, 30)):
            self.assertAlmostEqual(share, true, delta=2)
        self.assertHas(whole, {"bottleneck": "tma_backend_bound", "verdict": "ok"})
        self.assertEqual(checks(whole), {"short-tasks": "ok"})
        for row in functions:
            self.assertEqual((row["bottleneck"], checks(row)["short-tasks"]), (None, "suspect"))
        self.assertIn("Record with -a", " ".join(
            self.call(PERF, "report", "--topdown", "--cpu-model=icelake").split()))

    def made_up(self, exits):
        recording = Recording(self.dir / "perf.data", ["work", "other"], inherit=True)
        recording.add("work", expected(3000, [5, 3, 82, 10]))
        recording.add("other", expected(1000, [5, 3, 82, 10]))
        recording.records += [made_up.record(4, struct.pack("<IIIIQ", n, 1, n, 1, 0))
                              for n in range(10, 10 + exits)]
        recording.write()

    def test_without_the_counts_no_row_is_trusted(self):
        self.made_up(1000)
        for row in self.rows():
            self.assertHas(row, {"bottleneck": None, "verdict": "suspect"})
            self.assertEqual(checks(row)["short-tasks"], "suspect")

    def test_a_few_exits_change_nothing(self):
        self.made_up(20)
        self.assertEqual({(row["verdict"], len(row["findings"])) for row in self.rows()[:2]}, {("ok", 0)})
