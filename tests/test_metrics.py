# SPDX-License-Identifier: GPL-2.0
"""-M, the default run, and the upstream bugs that the series fixes in them."""
import re
import signal
import subprocess

from rig import PERF, Case, metrics

GROUPS = ("DSB FLOPS Frontend Frontend_Bandwidth Memory_BW Memory_Bound Memory_Lat Pipeline "
          "Ports_Utilization Power SMT Summary TLB TopDownL1 Unknown_Branches").split()
NAMES = ("Instructions CPI CLKS CPU_Utilization GFLOPs SMT_2T_Utilization Kernel_Utilization ILP "
         "MLP Load_Miss_Real_Latency Page_Walks_Utilization BAClear_Cost").split()


class Metrics(Case):
    def test_time_in_every_mode(self):
        for options in ([], ["-r2"], ["-a"], ["-C2,3"], ["-a", "-A"], ["-C5", "--per-core"],
                        ["-a", "--per-socket"], ["-a", "-I200", "--interval-count=1"]):
            found = metrics(self.stat("skylakex", "skylake-memory", "-x;", "-M", "Summary",
                                      *options, workload=("sleep", "0.2")))
            # A sleep is never shorter than it was asked to be.
            self.assertGreaterEqual(float(found["tma_info_system_time"]), 0.19, options)

    def test_duration_time_once(self):
        text = self.stat("skylake", "skylake-memory", "-M", "Summary,Power")
        self.assertEqual(len(re.findall(r"\d +duration_time", text)), 1, text)

    def test_deep_flat_levels_without_uncore(self):
        for machine in ("icelakex", "sapphirerapids"):
            self.assertIn("tma_dram_bound", self.stat(machine, "icelake-steady", "--topdown",
                                                      "--td-level", "3", "-x,"))

    def test_missing_pmu_leaves_the_rest(self):
        text = self.stat("skylake-nomsr", "skylake-memory", "-M", "Summary")
        self.assertRegex(text, r"0.500 +tma_info_thread_ipc")
        self.assertRegex(text, r"tma_info_system_cpus_utilized")
        text = self.stat("skylake", "skylake-memory", "-M", "SoC,tma_info_thread_ipc")
        self.assertRegex(text, r"0.500 +tma_info_thread_ipc")
        self.assertRegex(text, r"Left out tma_info_system_dram_bw_use: no event \S*UNC_ARB")

    def test_small_values_have_digits(self):
        self.assertRegex(self.stat("skylake", None, "-M", "branch_frequency",
                                   rows="0xc4 4e4\nsw:1 1e9"), r"0.0400 M/sec")

    def test_both_threads_of_a_core_are_core_wide(self):
        for cpus, any_thread in (("0,4", True), ("0,1", False)):
            self.stat("skylake", "skylake-memory", "-C", cpus, "--per-core", "-M", "TopdownL1")
            self.assertEqual("0x20003c" in {row["config"] for row in self.opened()}, any_thread)

    def test_csv_rows_are_alike(self):
        for options in ([], ["-r2"], ["-a", "-A"], ["-a", "--per-core"],
                        ["-a", "--for-each-cgroup", "/"], ["-a", "-I10", "--interval-count=1"]):
            rows = self.stat("icelake", "icelake-steady", "-x;", *options).splitlines()
            self.assertIn("tma_retiring", str(rows))
            self.assertEqual(len({row.count(";") for row in rows if row[0] != "#"}), 1, rows)

    def test_a_signal_leaves_whole_intervals(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            with subprocess.Popen([*self.on("icelakex-224", "icelake-steady"), PERF, "stat", "-a",
                                   "-A", "-x;", "-I1", "-e", "cycles,instructions"], text=True,
                                  stderr=subprocess.PIPE, cwd=self.dir, env=self.env) as perf:
                first = perf.stderr.readline()
                perf.send_signal(number)
                self.assertEqual((first + perf.stderr.read()).count("\n") % (2 * 224), 0)


class OldNames(Case):
    def test_each_works_in_any_case(self):
        for machine in ("skylake", "skylakex", "icelake", "icelakex"):
            names = GROUPS + NAMES + ["IFetch_Line_Utilization"] * machine.startswith("sky")
            listed = self.call(*self.on(machine, None), PERF, "list", "--raw-dump", "metric",
                               "metricgroup").lower().split()
            self.assertEqual([name for name in names if name.lower() not in listed], [], machine)
            text = self.stat(machine, "icelake-steady", "-a", "-M", ",".join(names).swapcase())
            self.assertRegex(text, r"\d +ILP")

    def test_figures_of_commit_2e006a24127a(self):
        rows = "0x1b1 8115271\n0x10002b1 3282969\n0xc0 34021097\n0x3c 119424171"
        self.assertHas(metrics(self.stat("skylake-nosmt", None, "-x;", "-M", "ILP,CPI", rows=rows)),
                       {"ILP": "2.47", "CPI": "3.51"})

    def test_a_group_has_each_metric_once(self):
        for machine in ("skylake", "skylakex", "icelake", "icelakex"):
            found = metrics(self.stat(machine, "icelake-steady", "-x;", "-M", "Summary"))
            self.assertEqual([name for name in found if re.search("(?i)instructions|cpu_util", name)
                              and not name.startswith("tma_")], [])
            self.assertLessEqual({"CLKS", "tma_info_inst_mix_instructions"}, set(found))

    def test_utilization_needs_no_known_tsc_frequency(self):
        """The rig's counters run for a second, whatever the elapsed time, on one of 8 CPUs."""
        for machine, rows in (("skylake", ""), ("skylake-nomsr", ""), ("skylake", "paranoid 2")):
            found = metrics(self.stat(machine, "skylake-memory", "-x;", "-M",
                                      "CPU_Utilization,tma_info_system_time", rows=rows,
                                      workload=("sleep", "0.2")))
            self.assertAlmostEqual(float(found["CPU_Utilization"]),
                                   1 / 8 / float(found["tma_info_system_time"]), delta=0.03)

    def test_nearest_names(self):
        self.assertIn("Did you mean: tma_retiring",
                      self.stat("skylake", None, "-M", "tma_retirng", status=None))
