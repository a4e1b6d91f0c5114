# SPDX-License-Identifier: GPL-2.0
"""The top-down tree of a live run. Each counts file gives its level 1 in a comment."""
import csv
import os
import re

from rig import LEVEL1, PERF, Case, level1, nodes, unwrapped

MEMORY = [5.0, 3.0, 77.0, 15.0]
STEADY = [20.0, 10.0, 40.0, 30.0]


class Tree(Case):
    def test_time_and_instructions(self):
        tree = self.tree("icelakex", "icelakex-speculation", workload=("sleep", "0.1"))
        self.assertEqual(list(nodes(tree)), LEVEL1)
        self.assertEqual(level1(tree), [16.9, 28.7, 13.2, 41.2])
        self.assertHas(tree, {"bottleneck": "tma_bad_speculation", "instructions": 24262383124,
                              "scope": "all", "cpu-model": "GenuineIntel-6-6A-6", "interval": None,
                              "verdict": "ok", "findings": []})
        self.assertGreaterEqual(tree["seconds"], 0.1)
        self.assertHas(tree["nodes"][1], {"level": 1, "parent": None, "unit": "%", "verdict": "ok",
                                          "over-threshold": True, "pcnt-running": 100.0})
        text = self.stat("icelakex", "icelakex-speculation", "--topdown")
        self.assertEqual(re.findall(r"(\w+) +([\d.]+)%.*<==", text),
                         [("tma_bad_speculation", "28.7")])

    def test_level_1_of_each_machine(self):
        for machine in ("skylake", "skylake-nosmt", "skylakex"):
            self.assertEqual(level1(self.tree(machine, "skylake-memory")), MEMORY, machine)
        for machine in ("icelake", "icelakex", "sapphirerapids"):
            self.assertEqual(level1(self.tree(machine, "icelake-steady")), STEADY, machine)

    def test_amd(self):
        # Six slots a cycle: 1.2e9 unused by the front end, 3e9 by the back, 1.5e9 of 1.8e9 retire.
        tree = self.tree("amdzen4", None, rows="0x76 1e9\n0xc0 1e9\n0x1000001a0 1.2e9\n"
                         "0x100001ea0 3e9\n0x1000060a0 0\n0x7aa 1.8e9\n0xc1 1.5e9")
        self.assertEqual(nodes(tree), {"frontend_bound": 20.0, "bad_speculation": 5.0,
                                       "backend_bound": 50.0, "smt_contention": 0, "retiring": 25.0})

    def test_a_tree_for_each_hybrid_pmu(self):
        # The Atom has five slots in each of its 2e8 cycles.
        trees = self.trees("alderlake", "icelake-steady", rows="0x71 6e8\n0x74 1e8\n0xc2 2e8")
        self.assertEqual({tree["pmu"]: level1(tree) for tree in trees},
                         {"cpu_core": STEADY, "cpu_atom": [60.0, 10.0, 10.0, 20.0]})

    def test_path_to_a_leaf(self):
        tree = self.tree("skylake-nosmt", "skylake-memory", "--td-level", "6")
        # (2.1e9 cycles with a read outstanding - 3e8 with four) / 3e9 cycles.
        self.assertEqual((tree["bottleneck"], nodes(tree)["tma_mem_latency"]),
                         ("tma_mem_latency", 60.0))
        self.assertEqual(nodes(tree, "parent")["tma_mem_latency"], "tma_dram_bound")
        self.assertEqual(set(nodes(tree, "level").values()), {1, 2, 3, 4, 5, 6})

    def test_text_hides_children_of_quiet_nodes(self):
        options = ("skylake", "skylake-memory", "--topdown", "--td-level", "6", "-r2")
        text = self.stat(*options)
        self.assertNotIn("tma_fetch_latency", text)
        self.assertRegex(text, r"\n {7}tma_mem_latency +60.0% +\+- 0.0 cycles ######\.\.\.\. 100% <==")
        everything = self.stat(*options, "--td-all")
        self.assertIn("tma_fetch_latency", everything)
        self.assertEqual([line for line in everything.splitlines()
                          if len(line) > 80 and PERF not in line], [])

    def test_a_second_early_cgroup_does_not_replace_the_first(self):
        self.assertIn("-G is given twice", self.stat("icelakex", "icelake-steady", "--topdown", "-a",
                                                     "-G", "/", "-G", "/", status=129))

    def test_scopes(self):
        for options, scopes in (
                (["-a"], ["all"]), (["-C2,3", "-A"], ["CPU2", "CPU3"]),
                (["-a", "--per-socket"], ["S0", "S1"]), (["-a", "--per-die"], ["S0-D0", "S1-D0"]),
                (["-a", "--per-node"], ["N0", "N1"]), (["-C0,4", "--per-core"], ["S0-D0-C0"]),
                (["-p", str(os.getpid())], ["all"]), (["--all-user"], ["all"]),
                (["--all-kernel"], ["all"]), (["-a", "-G", "/"], ["all"]), (["-r3"], ["all"])):
            trees = self.trees("icelakex", "icelake-steady", *options)
            self.assertEqual([(tree["scope"], level1(tree)) for tree in trees],
                             [(scope, STEADY) for scope in scopes], options)

    def test_intervals_and_summary(self):
        trees = self.trees("icelake", "icelake-steady", "-a", "-I10", "--interval-count=2",
                           "--summary",
                           rows="0x8200 5e8 interval=2\n0x8300 1e8 interval=2")
        self.assertEqual([level1(tree) for tree in trees],
                         [STEADY, [50.0, 10.0, 10.0, 30.0], [35.0, 10.0, 25.0, 30.0]])
        self.assertEqual([tree["interval"] is None for tree in trees], [False, False, True])

    def test_error_of_repeats(self):
        # 19 % and 21 % have a mean of 20 and a standard error of 1.
        rows = "0x8200 1.9e8 run=1\n0x8300 4.1e8 run=1\n0x8200 2.1e8 run=2\n0x8300 3.9e8 run=2"
        self.assertRegex(self.stat("icelake", "icelake-steady", "--topdown", "-r2", rows=rows),
                         r"tma_frontend_bound +20.0% +\+- 1.0")

    def test_idle_cpus_are_folded(self):
        idle = "\n".join(f"{event} 0 cpu={cpu}" for cpu in range(1, 8) for event in
                         "0x3c 0xc0 0x400 0x8000 0x8100 0x8200 0x8300".split())
        text = self.stat("icelake", "icelake-steady", "--topdown", "-a", "-A", rows=idle)
        self.assertEqual(re.findall(r"^ (CPU\d) +20.0%", text, re.M), ["CPU0"])
        self.assertIn("7 idle", text)
        self.assertNotIn("invalid", text)

    def test_csv(self):
        rows = list(csv.DictReader(self.stat("icelake", "icelake-steady", "--topdown", "-x,",
                                             "--td-format", "tree").splitlines()))
        self.assertEqual([(row["name"], float(row["value"])) for row in rows],
                         list(zip(LEVEL1, STEADY)))

    def test_missing_event_leaves_the_rest(self):
        options = ("skylake", "skylake-memory", "--td-level", "3")
        tree = self.tree(*options, rows="0x60006a3 unsupported")
        self.assertEqual(nodes(tree, "verdict")["tma_dram_bound"], "unavailable")
        self.assertEqual(level1(tree), MEMORY)
        self.assertRegex(self.stat(*options, "--topdown", rows="0x60006a3 unsupported"),
                         r"tma_dram_bound +unavailable: no\s+CYCLE_ACTIVITY.STALLS_L3_MISS")

    def test_unprivileged_skylake_with_smt(self):
        self.assertEqual(level1(self.tree("skylake", "skylake-memory", rows="paranoid 2")), MEMORY)
        self.assertEqual([row for row in self.opened() if row["run"] == "1" and
                          int(row["config"], 16) & 1 << 21], [])

    def test_no_counters(self):
        self.assertIn("virtual machine", self.stat("no-pmu", None, "--topdown", status=None))
        self.assertIn("sysctl kernel.perf_event_paranoid=2",
                      self.stat("icelake", None, "--topdown", rows="paranoid 3", status=None))

    def test_level_too_deep(self):
        self.assertIn("max level is 6", self.stat("icelake", None, "--topdown", "--td-level", "7",
                                                  status=129))


class Advice(Case):
    def test_commands_run_as_printed(self):
        workload = ("sh", "-c", 'printf "<%s>" "$@" >>seen', "-", "it's", 'a "b"', "$HOME", "")
        text = self.stat("icelakex", "icelakex-speculation", "--topdown", workload=workload)
        deeper, record = re.findall(r"(?:Next level|Find the code):\n(.*)", text)
        self.assertIn("tma_branch_mispredicts",
                      self.call(*self.on("icelakex", "icelakex-speculation"), "sh", "-c", deeper))
        self.assertEqual((self.dir / "seen").read_text(), "<it's><a \"b\"><$HOME><>" * 2)
        self.call(*self.on("icelakex", "icelakex-speculation"), "sh", "-c", f"{record} >recorded")
        self.assertEqual(record.partition(" -- ")[2], deeper.partition(" -- ")[2])
        # br_misp_retired.all_branches, precisely.
        self.assertIn(("0xc5", "2"), {(row["config"], row["precise"]) for row in self.opened()})

    def test_precise_event(self):
        self.assertIn("record -e mem_load_retired.l3_miss:pp",
                      self.stat("skylake", "skylake-memory", "--topdown", "--td-level", "3"))

    def test_nothing_over_its_threshold(self):
        rows = "0x8000 6.5e8\n0x8100 1e8\n0x8200 1e8\n0x8300 1.5e8"
        text = self.stat("icelake", "icelake-steady", "--topdown", rows=rows)
        self.assertIn("nothing is over its threshold", unwrapped(text))
        self.assertNotIn("<==", text)
