# SPDX-License-Identifier: GPL-2.0
"""What format version 2 stored. Its files are replayed, from selftests/replay/counts/icelake-steady."""
from rig import PERF, TOP, Case, level1, objects

VERSION_2 = TOP / "tests/released/2"
SHARES = [20, 10, 40, 30]


class Version2(Case):
    def assertOnlyAdds(self, old, new):
        self.assertLessEqual(set(old), set(new))
        self.assertLessEqual(set(old["nodes"][0]), set(new["nodes"][0]))

    def test_saved_output(self):
        for name in ("counts.txt", "tree.csv", "tree.json", "stat.data"):
            trees = objects(self.call(PERF, "stat", "report", "-i", VERSION_2 / name, "-j", "--td-format=tree"))
            self.assertEqual([level1(tree) for tree in trees], [SHARES], name)

    def test_samples(self):
        (old, *_) = objects((VERSION_2 / "functions.json").read_text())
        (new, *_) = objects(self.call(PERF, "report", "--topdown", "--json", "--sort=comm", "--cpu-model=icelake",
                                      "-f", "-i", VERSION_2 / "samples.data"))
        self.assertOnlyAdds(old, new)
        self.assertEqual((new["samples"], level1(new)), (old["samples"], level1(old)))

    def test_keys_columns_and_series_are_only_added(self):
        self.assertOnlyAdds(*objects((VERSION_2 / "tree.json").read_text()), self.tree("icelake", "icelake-steady", "-r2"))
        (header,) = [line for line in (VERSION_2 / "tree.csv").read_text().splitlines() if line.startswith("interval")]
        self.assertTrue(self.stat("icelake", "icelake-steady", "-x,", "--td-format=tree").startswith(header))
        self.stat("icelake", "icelake-steady", "--prometheus=new.prom")
        old, new = ({line for line in file.read_text().splitlines() if not line.startswith("# HELP")}
                    for file in (VERSION_2 / "topdown.prom", self.dir / "new.prom"))
        self.assertLessEqual(old, new)
