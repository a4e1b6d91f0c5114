# SPDX-License-Identifier: GPL-2.0
"""What an earlier release stored, and the options that it took, keep their meaning."""
import subprocess

from rig import PERF, TOP, Case, level1, objects

VERSION_1 = TOP / "tests/released/1"
# Each long option that version 1 added, and the shortest abbreviation of it that worked.
ABBREVIATIONS = (VERSION_1 / "abbreviations").read_text().splitlines()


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

    def test_abbreviations(self):
        for *command, option, shortest in map(str.split, ABBREVIATIONS):
            def error(word, command=command):
                # With a word after it that no option takes, nothing is run.
                return subprocess.run([PERF, *command, word, "--no-such", "--no-such"], capture_output=True,
                                      text=True).stderr.partition("\n")[0]

            for length in range(len(shortest), len(option)):
                self.assertEqual(error(option[:length]), error(option), option[:length])
