# SPDX-License-Identifier: GPL-2.0
"""--drilldown and --no-multiplex, on a rig whose counters are limited."""
import pty
import re
import subprocess

from rig import PERF, Case, level1, nodes, objects, shown_on

COUNTED = ("sh", "-c", "echo run >>log")


class Reruns(Case):
    def log(self):
        words = (self.dir / "log").read_text().split()
        (self.dir / "log").unlink()
        return words

    def test_drilldown_follows_the_bottleneck(self):
        tree = self.tree("skylake-nosmt", "skylake-memory", "--drilldown", workload=COUNTED)
        self.assertEqual((tree["bottleneck"], len(self.log())), ("tma_mem_latency", 4))
        self.assertEqual(set(nodes(tree, "parent").values()),
                         {None, "tma_backend_bound", "tma_memory_bound", "tma_dram_bound"})
        # The front end's events, 0x400019c for one, are never counted.
        self.assertNotIn("0x400019c", {row["config"] for row in self.opened() if row["run"] != "0"})

    def test_fewest_runs(self):
        # Eight general events; cycles takes a ninth counter if the watchdog has the fixed one.
        for machine, rows, runs in (("skylake", "counters 4", 2), ("skylake-nosmt", "counters 8", 1),
                                    ("skylake", "counters 4\nwatchdog 1", 3),
                                    ("skylake-nosmt", "counters 3", 3)):
            options = (machine, "skylake-memory", "-j", "-e", "cycles,idq.dsb_uops:c1-8")
            rows_seen = objects(self.stat(*options, "--no-multiplex", rows=rows, workload=COUNTED))
            self.assertEqual((len(self.log()), {row["pcnt-running"] for row in rows_seen}),
                             (runs, {100}), rows)
            multiplexed = objects(self.stat(*options, rows=rows))[1]["pcnt-running"] < 100
            self.assertEqual(multiplexed, runs > 1)

    def test_tree_and_metrics_without_multiplexing(self):
        tree = self.tree("skylake", "skylake-memory", "--td-level=3", "--no-multiplex",
                         rows="counters 4")
        self.assertEqual((level1(tree), set(nodes(tree, "pcnt-running").values())),
                         ([5.0, 3.0, 77.0, 15.0], {100}))
        text = self.stat("skylake", "skylake-memory", "-M", "TopdownL1", "--no-multiplex",
                         rows="counters 4")
        self.assertRegex(text, r"77.0 % +tma_backend_bound")
        self.assertNotIn("%)", text)

    def test_pre_post_and_failure(self):
        options = ("skylake", "skylake-memory", "--pre", "echo pre >>log", "--post",
                   "echo post >>log")
        self.stat(*options, "--no-multiplex", "-e", "idq.dsb_uops:c1-8", workload=COUNTED)
        self.assertEqual(self.log(), ["pre", "run", "post"] * 2)
        for mode in ("--drilldown", "--no-multiplex"):
            output = self.stat(*options, "--topdown", mode, status=7,
                               workload=("sh", "-c", "echo run >>log; exit 7"))
            self.assertEqual(self.log().count("run"), 1)
            self.assertIn("workload failed in run 1", output)

    def test_instructions_that_differ(self):
        for mode in ("--drilldown", "--no-multiplex"):
            tree = self.tree("skylake", "skylake-memory", mode, rows="0xc0 1.8e9 run=2")
            self.assertRegex(str(tree["findings"]), "run-variation.* by 20.0 %")

    def test_progress_only_on_a_terminal(self):
        command = [*self.on("skylake-nosmt", "skylake-memory"), PERF, "stat", "--drilldown", "true"]
        reader, terminal = pty.openpty()
        subprocess.run(command, stderr=terminal, cwd=self.dir, env=self.env)
        self.assertEqual(re.findall(r"run (\d), level (\d)", shown_on(reader, terminal)),
                         [(n, n) for n in "1234"])
        self.assertNotIn("run 1", self.call(*command))

    def test_needs_a_command_or_a_target(self):
        self.assertIn("needs a command", self.stat("skylake", None, "--drilldown", workload=(),
                                                   status=129))
