# SPDX-License-Identifier: GPL-2.0
"""What an earlier release stored keeps its meaning."""
from rig import PERF, TOP, Case, level1, objects

VERSION_1 = TOP / "tests/released/1"


class Version1(Case):
    """Its files are of selftests/replay/counts/icelake-steady, as it is kept here."""

    def test_saved_output(self):
        for name in ("counts.txt", "counts.csv", "counts.json", "tree.json", "stat.data"):
            trees = objects(self.call(PERF, "stat", "report", "-i", VERSION_1 / name, "-j", "--td-format=tree"))
            self.assertEqual([level1(tree) for tree in trees], [[20, 10, 40, 30]], name)
            self.stat("icelake", "icelake-steady", "--topdown", "--baseline", VERSION_1 / name, "--fail-if",
                      "tma_backend_bound > +1")

    def test_replay_counts(self):
        self.assertEqual(level1(self.tree("icelake", None, rows=(VERSION_1 / "replay").read_text())),
                         [20, 10, 40, 30])

    def test_keys_and_columns_are_only_added(self):
        (old,), new = objects((VERSION_1 / "tree.json").read_text()), self.tree("icelake", "icelake-steady")
        for theirs, ours in ((old, new), (old["nodes"][0], new["nodes"][0]), (old["counts"][0], new["counts"][0])):
            self.assertLessEqual(set(theirs), set(ours))
        header = (VERSION_1 / "tree.csv").read_text().splitlines()[0]
        self.assertTrue(self.stat("icelake", "icelake-steady", "-x,", "--td-format=tree").startswith(header))
