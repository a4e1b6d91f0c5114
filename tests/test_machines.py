# SPDX-License-Identifier: GPL-2.0
"""Right on any machine: many CPUs, guests, hybrids, ordinary users, and few counters."""
import re

from rig import LEVEL1, PERF, Case, level1, metrics, nodes, objects, unwrapped

STEADY = [20.0, 10.0, 40.0, 30.0]
INTEL = ("sandybridge ivybridge haswell broadwell skylake skylakex cascadelakex icelake icelakex "
         "tigerlake rocketlake sapphirerapids emeraldrapids graniterapids alderlake meteorlake "
         "lunarlake arrowlake").split()


class Invariants(Case):
    def test_shares_do_not_depend_on_how_much_is_added_up(self):
        """Each CPU counts the same, and a task's elapsed time has nothing to do with its counts."""
        for machine in ("skylakex", "icelakex", "sapphirerapids"):
            def deep(*options, machine=machine, **more):
                return [nodes(tree) for tree in self.trees(machine, "icelake-steady", "--td-level=6",
                                                           *options, **more)]

            (core,) = deep("-C0,4")
            for options in (["-a"], ["-a", "--per-socket"], ["-a", "--per-core"], ["-a", "-r2"]):
                for tree in deep(*options):
                    self.assertHas(tree, {name: value for name, value in core.items()
                                          if value is not None and "mem_" not in name})
            self.assertEqual(deep(), deep(workload=("sleep", "0.2")), machine)

    def test_frequency_of_metric_groups(self):
        # 2e8 cycles in as many reference cycles, at the rig's TSC of 2 GHz.
        for options in ([], ["-a"], ["-C1"], ["-a", "--per-socket"]):
            output = self.stat("icelakex", "icelake-steady", "-M", "tma_info_system_core_frequency",
                               *options)
            self.assertEqual(set(re.findall(r"([\d.]+) +tma_info_system_core_frequency", output)),
                             {"2.00"}, options)


class Guests(Case):
    def test_general_counters_give_level_1(self):
        for machine in ("icelakex-guest", "spr-guest"):
            for rows in ("", "paranoid 2"):
                self.assertEqual(level1(self.tree(machine, "icelake-steady", rows=rows)), STEADY)
            self.assertIn("20.0,10.0,40.0,30.0", self.stat(machine, "icelake-steady", "--topdown", "-x,"))

    def test_one_threads_counters_without_smt(self):
        text = self.stat("skylake-nosmt", "skylake-memory", "-v", "--topdown", "--td-level", "6",
                         rows="counters 4")
        self.assertNotIn("Weak group", text)
        self.assertIn("tma_mem_latency", text)

    def test_nothing_measurable_fails(self):
        rows = "\n".join(f"{event} unsupported" for event in ("0x1a4", "0x19c", "0x2a4", "0x2c2"))
        self.assertIn("hypervisor", self.stat("icelakex-guest", "icelake-steady", "--topdown",
                                              rows=rows, status=None))

    def test_no_pmu_is_one_line(self):
        text = self.stat("no-pmu", None)
        self.assertEqual(len(re.findall("no PMU", text)), 1)
        self.assertNotIn("Left out", text)

    def test_no_precise_advice_without_pebs(self):
        options = ("skylake-nosmt", "skylake-memory", "--drilldown")
        self.assertIn("l3_miss:pp", self.stat(*options))
        self.assertRegex(self.stat(*options, rows="pebs 0"), r"-e mem_load_retired.l3_miss ")


class OrdinaryUsers(Case):
    def test_drilldown(self):
        (tree,) = objects(self.stat("skylake", "skylake-memory", "--drilldown", "-j",
                                    rows="paranoid 2\ncounters 4"))
        self.assertEqual(tree["bottleneck"], "tma_mem_latency")

    def test_busy_sibling_halves_the_slots(self):
        # Never alone, so 1e9 cycles have 2e9 slots of this thread's: 8e8 are 40 %.
        rows = ("paranoid 2\ncounters 4\n0x3c 1e9\n0x13c 8e6\n0x23c 0\n0xc0 5e8\n0x19c 8e8\n"
                "0x10e 6e8\n0x2c2 6e8\n0x10d 0")
        self.assertEqual(level1(self.tree("skylake", None, rows=rows)), [40.0, 0, 30.0, 30.0])

    def test_a_thread_alone_has_all_its_cores_events(self):
        # Of 3e9 cycles: uops_executed.core_cycles_ge_1 to 3, and offcore_requests_buffer.sq_full.
        rows = "0x10002b1 9e8\n0x20002b1 9e8\n0x30002b1 9e8\n0x1b2 6e8\n"
        for alone in (24e6, 0):
            tree = nodes(self.tree("skylake", "skylake-memory", "--td-level=4",
                                   rows=f"{rows}0x23c {alone}"))
            self.assertEqual((tree["tma_ports_utilized_3m"], tree["tma_sq_full"]), (30, 20))


class FalseAlarms(Case):
    def test_scaling_error_at_the_bound(self):
        tree = self.tree("icelake", "icelake-steady", rows="0x3c 1.94e8 running=60")
        self.assertEqual(tree["verdict"], "ok")

    def test_a_loop_at_the_width_that_took_turns(self):
        for uops, running, verdict in ((4.1e9, 50, "suspect"), (4.1e9, 100, "invalid"),
                                       (4.6e9, 50, "invalid")):
            rows = "".join(f"{event} {count} running={running}\n" for event, count in (
                ("0x3c", 1e9), ("0x10e", uops), ("0x2c2", uops), ("0x19c", 0), ("0x10d", 0)))
            live = self.tree("skylake-nosmt", None, rows=rows + "0xc0 4e9")
            (saved,) = objects(self.report(
                self.stat("skylake-nosmt", None, "-x,", "-e", "r3c,r10e,r2c2,r19c,r10d", rows=rows),
                "--topdown", "--cpu-model=skylake", "-j", "--td-format=tree"))
            for tree in (live, saved):
                self.assertEqual(tree["verdict"], verdict, (uops, running))
                self.assertEqual(nodes(tree)["tma_retiring"], 100 if verdict == "suspect" else None)

    def test_skew_on_an_idle_cpu(self):
        idle = ("0x3c 3000\n0xc0 2000\n0x400 125000\n0x8000 25000\n0x8100 0\n0x8200 50000\n"
                "0x8300 50000").replace("\n", " cpu=3\n") + " cpu=3"
        tree = self.tree("icelake", "icelake-steady", "-a", rows=idle)
        self.assertEqual((tree["verdict"], level1(tree)), ("ok", STEADY))

    def test_misses_that_are_no_part_of_the_loads(self):
        # The iTLB's loads and misses, and the L1D's.
        rows = "cache:0x4 1000\ncache:0x10004 50000\ncache:0x0 1e6\ncache:0x10000 3e6"
        self.assertNotIn("invalid", self.stat("skylake", "skylake-memory", "-dd", rows=rows))


class WrongAnswers(Case):
    def test_a_hybrid_task_belongs_where_it_ran(self):
        rows = "rough 3\nseconds 3\nwidth 6\ne-cores 0.97\nother 0.002"
        atom = self.trees("alderlake", None, rows=rows)[1]
        self.assertEqual(atom["pmu"], "cpu_atom")
        self.assertAlmostEqual(atom["time-percent"], 97, delta=3)
        text = self.stat("alderlake", None, "--topdown", rows=rows)
        self.assertRegex(unwrapped(text), f"cpu_atom: {atom['bottleneck']}")
        self.assertNotRegex(text, "multiplex|low-coverage")

    def test_a_retire_latency_is_not_taken_for_zero(self):
        tree = self.trees("meteorlake", "icelake-steady", "--td-level=4")[0]
        (node,) = [node for node in tree["nodes"] if node["name"] == "tma_split_stores"]
        self.assertEqual(node["verdict"], "unavailable")
        self.assertIn("--record-tpebs", node["missing"])

    def test_units_are_those_of_intels_sheet(self):
        self.assertHas(nodes(self.tree("icelake", "icelake-steady", "--td-level=4"), "of"),
                       {"tma_dsb": "slots", "tma_fp_arith": "uops", "tma_l1_bound": "stalls"})

    def test_too_close_to_call(self):
        rows = "0x8200 2.95e8\n0x8300 3.05e8"
        self.assertEqual(self.tree("icelake", "icelake-steady", rows=rows)["runner-up"],
                         "tma_frontend_bound")
        self.assertIn("Too close to call", self.stat("icelake", "icelake-steady", "--topdown", rows=rows))


class Plans(Case):
    def test_every_group_fits_the_counters_and_registers(self):
        """By the Intel SDM: two offcore registers, one for the front end, and the watchdog on."""
        for model in INTEL:
            most = 4 if INTEL.index(model) < INTEL.index("icelake") else 10
            events = self.call(PERF, "stat", "--td-events", "--td-level=6", "--cpu-model", model)
            for group in re.findall(r"{(.*?)}", events):
                with self.subTest(model=model, group=group[:60]):
                    general = [event for event in re.findall(r"/(event=[^/]*)/", group)
                               if not re.match(r"event=(0|0xc0)(,umask=0x3)?(,name|$)", event)]
                    extra = {(bool(re.match("event=0x(b7|bb|2a|2b)", event)), value)
                             for event in general for value in re.findall(r"config1=(\w+)", event)}
                    self.assertLessEqual(len(general), most)
                    self.assertLessEqual(sum(offcore for offcore, _ in extra), 2)
                    self.assertLessEqual(sum(not offcore for offcore, _ in extra), 1)

    def test_the_kernel_refuses_no_group(self):
        for machine, counters in (("haswell", 4), ("skylake", 4), ("icelake", 8), ("sapphirerapids", 8)):
            self.stat(machine, "icelake-steady", "--topdown", "--td-level=6",
                      rows=f"counters {counters}\nwatchdog 1")
            self.assertEqual([row for row in self.opened() if row["run"] == "1" and
                              row["errno"] != "0"], [], machine)


class NoHarm(Case):
    def test_each_encoding_is_opened_once(self):
        self.stat("icelake", "icelake-steady", rows="counters 8")
        opened = [(row["type"], row["config"]) for row in self.opened()
                  if row["run"] == "1" and row["errno"] == "0"]
        self.assertCountEqual(opened, set(opened))

    def test_a_usual_skylake_counts_its_stalls(self):
        for mapped in ("", "stall-width 4"):
            for options in ([], ["-d"], ["-r2"], ["-a", "--for-each-cgroup", "/"]):
                output = self.stat("skylake", "skylake-memory", "-x;", *options,
                                   rows=f"counters 4\nwatchdog 1\nparanoid 0\n{mapped}")
                # Of 3e9 cycles and 1.5e9 instructions: 9e7 and 2.1e9.
                self.assertHas(metrics(output), {
                    "frontend_cycles_idle": "0.03", "backend_cycles_idle": "0.70",
                    "stalled_cycles_per_instruction": "1.40"})
                self.assertEqual(output.count("stalled-cycles-backend"), 1)
                self.assertRegex(output, ";instructions;.*insn_per_cycle")
                self.assertNotIn("multiplexed", output)

    def test_out_of_files(self):
        output = self.stat("icelakex-224", "icelake-steady", "--topdown", "--td-level=4", "-a", "-A",
                           "-x,", rows="files 5000", status=None)
        self.assertGreater(int(re.search(r"need about (\d+) file descriptors", output)[1]), 5000)
