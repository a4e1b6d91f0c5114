# SPDX-License-Identifier: GPL-2.0
"""--locate with a PMU, in one run. The counts are replayed: each read of a counter adds its row."""
import subprocess

from rig import PERF, Case, level1, nodes, objects
from test_cpus import V2, ZEN4

# It lasts until perf has begun to sample an event, however slow the machine, and then gives it samples.
UNTIL = """echo >>runs
for i in $(seq 600); do grep -q "errno=0 freq=1" opened && break; sleep 0.05; done
timeout 0.15 sh -c 'while :; do :; done' || true
"""
WORKLOAD = ["sh", "-c", UNTIL]
# Of 2e8 cycles, 60 % stall on a miss of the L3, and for 70 % a read is outstanding.
ICELAKE = ("0x40004a3 1.4e8\n0x140014a3 1.3e8\n0xc000ca3 1.26e8\n0x50005a3 1.24e8\n0x60006a3 1.2e8\n"
           "0x1000860 1.4e8\n0x4000860 2e7\n")
ALDERLAKE = ("0x3c 2e8\n0xc000c47 0\n0x3000347 1.26e8\n0x5000547 1.24e8\n0x9000947 1.2e8\n"
             "0x1000820 1.4e8\n0x4000820 2e7\n" +
             "".join(f"{config:#x} 0 pmu=10 running=0\n" for config in (0x3c, 0xc0, 0x71, 0x73, 0x74, 0xc2)))
# Of the backend's 5e8 stalls, 4e8 are for memory, and 3e8 of those for the last level of cache.
V3 = V2 + "0x8164 4e8\n0x4005 3e8\n"
# The machine, its counts, and rows that move level 1 by 30 points or more.
CPUS = {
    "skylake": ("skylake-memory", "", ["0x19c 5.4e9"]),
    "icelake": ("icelake-steady", ICELAKE, ["0x8200 0", "0x8100 0", "0x8300 7e8"]),
    "alderlake": ("icelake-steady", ALDERLAKE, ["0x8200 0", "0x8100 0", "0x8300 7e8"]),
    "amdzen4": (None, ZEN4, ["0x1000001a0 3.6e9", "0x100001ea0 0.6e9"]),
    "neoverse-v3": (None, V3, ["0x3d 8.2e9", "0x3f 9e9"]),
}


def checks(tree):
    return {finding["check"]: finding["verdict"] for finding in tree["findings"]}


def depth(tree):
    return max(node["level"] for node in tree["nodes"])


def leads(tree):
    return {metric["name"]: metric["value"] for metric in tree.get("metrics", [])}


class OneRun(Case):
    def setUp(self):
        super().setUp()
        self.needs_real_counters()

    def counted(self, output):
        """The first tree of the counters, with what any line says of the sites."""
        lines = objects(output)
        tree = next(line for line in lines if not line["nodes"][0]["name"].startswith("wall"))
        sites = next((line for line in lines if "sites-event" in line), {})
        return {**{key: value for key, value in sites.items() if "sites" in key}, **tree}

    def run_on(self, machine, *options, rows="", workload=None):
        counts, own_rows, _ = CPUS[machine]
        (self.dir / "runs").write_text("")
        return self.counted(self.stat(machine, counts, "-j", *options, rows=f"{own_rows}\n{rows}",
                                      workload=workload or WORKLOAD))

    def test_a_steady_run_gives_what_a_run_for_each_level_does(self):
        for machine in CPUS:
            with self.subTest(machine):
                reruns = self.run_on(machine, "--drilldown", workload=["true"])
                tree = self.run_on(machine, "--locate")
                self.assertEqual((self.dir / "runs").read_text(), "\n")
                self.assertEqual(tree["bottleneck"], reruns["bottleneck"])
                self.assertTrue(depth(tree) > 2 or leads(tree))
                self.assertHas(nodes(tree), nodes(reruns))
                self.assertHas(leads(tree), leads(reruns))
                self.assertEqual(checks(tree).get("multiplexed"), "ok")
                self.assertIn(tree["sites-node"], nodes(tree))
                self.assertTrue(tree["event-sites"])

    def test_windows_are_marked_and_have_only_the_events_of_the_path(self):
        tree = self.run_on("skylake", "--locate")
        # From skylake-memory: (2.1e9 - 3e8) / 3e9 cycles.
        self.assertEqual(nodes(tree)["tma_mem_latency"], 60.0)
        counted = nodes(tree, "pcnt-running")
        self.assertEqual(counted["tma_memory_bound"], 100)
        self.assertLess(counted["tma_mem_latency"], 100)
        # br_misp_retired.all_branches is of level 2; baclears.any is under tma_fetch_latency.
        configs = {event["config"] for event in self.opened() if event["run"] != "0"}
        self.assertEqual(configs & {"0xc5", "0x1e6"}, {"0xc5"})

    def test_a_window_may_be_a_sliver_of_the_run(self):
        tree = self.run_on("skylake", "--locate", rows="0x1000860 2.1e9 running=3")
        self.assertLess(nodes(tree, "pcnt-running")["tma_mem_latency"], 10)
        self.assertEqual((tree["bottleneck"], tree["verdict"]), ("tma_mem_latency", "ok"))

    def test_a_change_of_phase_leaves_levels_1_and_2(self):
        for machine, (_, _, moved) in CPUS.items():
            with self.subTest(machine):
                steady = self.run_on(machine, "--topdown", "--td-format=tree", workload=["true"])
                tree = self.run_on(machine, "--locate", rows="\n".join(
                    f"{row} interval={i}" for row in moved for i in (1, 2)))
                self.assertIn("phases", checks(tree))
                self.assertEqual((depth(tree), tree["sites-event"]), (2, "wall-clock"))
                self.assertNotEqual(level1(tree), level1(steady))
                self.assertAlmostEqual(sum(level1(tree)), 100, delta=0.3)

    def test_a_run_that_is_too_short_says_so(self):
        for machine in CPUS:
            with self.subTest(machine):
                whole = self.run_on(machine, "--td-format=tree", "--td-level=2", "--topdown",
                                    workload=["true"])
                # On a busy machine, even this can last for a window.
                runs = (self.run_on(machine, "--locate", workload=["true"]) for _ in range(50))
                tree = next(tree for tree in runs if tree["seconds"] < 0.09)
                self.assertEqual(nodes(tree), nodes(whole))
                self.assertEqual((checks(tree).get("left-out"), tree["sites-event"]), ("ok", "wall-clock"))

    def test_a_level_that_was_asked_for_is_counted_throughout(self):
        for level, node in ((2, "tma_memory_bound"), (3, "tma_dram_bound")):
            tree = self.run_on("skylake", "--locate", f"--td-level={level}", workload=["sleep", "0.5"])
            self.assertEqual((depth(tree), tree["bottleneck"]), (level, node))
            self.assertEqual(set(nodes(tree, "pcnt-running").values()), {100})
            self.assertFalse(checks(tree).keys() & {"left-out", "multiplexed"})

    def test_precise_where_it_can_be(self):
        for rows, event in (("", "mem_load_retired.l3_miss:pp"), ("pebs 0", "mem_load_retired.l3_miss"),
                            ("paranoid 2", "mem_load_retired.l3_miss:pp")):
            tree = self.run_on("skylake", "--locate", rows=rows)
            self.assertEqual((tree["bottleneck"], tree["sites-event"]), ("tma_mem_latency", event))
            self.assertTrue(tree["event-sites"])

    def test_a_process(self):
        start = self.on("skylake", "skylake-memory")
        service = subprocess.Popen(WORKLOAD, cwd=self.dir)
        self.addCleanup(service.wait)
        tree = self.counted(self.call(*start, PERF, "stat", "--locate", "-j", "-p", service.pid, "--",
                                      *WORKLOAD))
        self.assertEqual((tree["bottleneck"], tree["sites-node"]), ("tma_mem_latency", "tma_dram_bound"))

    def test_zen_2_and_3_sample_what_they_count(self):
        for cpuid in ("AuthenticAMD-23-31-0", "AuthenticAMD-25-21-0"):
            self.stat(f"{cpuid}:amd", None, "--locate", rows="0x76 1e9\n0xc0 1e9\n0xa9 6e8\n0x100ffae 1e8",
                      workload=WORKLOAD)
            # de_dis_uop_queue_empty_di0, not the generic event of frontend stalls.
            self.assertEqual({(event["type"], event["config"]) for event in self.opened()
                              if event["freq"] == "1"}, {("4", "0xa9")})
