# SPDX-License-Identifier: GPL-2.0
"""Shadow metrics. The figures are those of the reports that the counts files name."""
import pty
import subprocess

from rig import LADDER, PERF, Case, metrics, objects, shown_on

STALLS = "task-clock,cycles,instructions,stalled-cycles-frontend,stalled-cycles-backend"
OF_2011 = {"GHz": "2.304", "frontend cycles idle": "49.76", "backend cycles idle": "0.37",
           "insn per cycle": "1.00", "stalled cycles per insn": "0.50"}


class Shadow(Case):
    def shadows(self, machine, counts, events, *options, **more):
        return metrics(self.stat(machine, counts, "-x;", "-e", events, *options, **more))

    def test_stall_counts_of_2011_in_every_mode(self):
        for options in ([], ["-r3"], ["-a"], ["-a", "-A"], ["-C1"], ["--all-user"],
                        ["-a", "-I", "10", "--interval-count", "2"],
                        ["-a", "--for-each-cgroup", "/"],
                        *(["-a", f"--per-{scope}"] for scope in
                          ("core", "socket", "die", "node", "cache", "cluster"))):
            with self.subTest(options):
                self.assertHas(self.shadows("skylake", "stalls-2011", STALLS, *options), OF_2011)

    def test_text_and_json(self):
        text = self.stat("skylake", "stalls-2011", "-e", STALLS)
        self.assertRegex(text, r"stalled-cycles-frontend +# +49.76% frontend cycles idle")
        self.assertRegex(text, r"\n +# +0.50 +stalled cycles per insn")
        found = {row["metric-unit"]: float(row["metric-value"])
                 for row in objects(self.stat("skylake", "stalls-2011", "-j", "-e", STALLS))}
        for unit, value in OF_2011.items():
            self.assertAlmostEqual(found[unit], float(value), delta=0.005)

    def test_a_plain_run_reads_the_same(self):
        text = self.stat("skylake", "stalls-2011")
        self.assertRegex(text, r"instructions .*\n +# +0.50 +stalled cycles per insn.*\n"
                         r".* stalled-cycles-frontend +# +49.76% frontend cycles idle.*\n"
                         r".* stalled-cycles-backend +# +0.37% backend cycles idle.*\n\n")

    def test_ladder_counts(self):
        # Each of the four over their sum, 115245723920.
        self.assertHas(self.shadows("icelake", "icelake-ladder", LADDER), {
            "retiring": "67.21", "bad speculation": "4.69", "frontend bound": "7.42",
            "backend bound": "20.68", "insn per cycle": "2.98", "GHz": "2.296",
            "of all branches": "0.12", "of cycles": "64.35"})

    def test_events_are_known_by_encoding(self):
        for cycles in ("cpu-cycles", "r3c", "cpu_clk_unhalted.thread", "cpu/event=0x3c,name=x/"):
            found = self.shadows("skylake", "stalls-2011", f"{cycles},inst_retired.any")
            self.assertEqual(found, {"insn per cycle": "1.00"}, cycles)
        self.assertEqual(self.shadows("skylake", "stalls-2011",
                                      "cpu/event=0xc4,name=cycles/,instructions"), {})

    def test_miss_ratios_and_rates(self):
        rows = "sw:1 1e9\n0x4f2e 8e6\n0x412e 1e6\ncache:0 4e9\ncache:0x10000 2e8\nsw:2 1500"
        self.assertHas(self.shadows("skylake", None, "task-clock,cache-references,cache-misses,"
                                    "L1-dcache-loads,L1-dcache-load-misses,page-faults", rows=rows),
                       {"of all cache refs": "12.50", "of all L1-dcache accesses": "5.00",
                        "M/sec": "8.000", "G/sec": "4.000", "K/sec": "1.500"})

    def test_level_2_perf_metrics(self):
        events = ("{slots,topdown-retiring,topdown-bad-spec,topdown-fe-bound,topdown-be-bound,"
                  "topdown-heavy-ops,topdown-br-mispredict,topdown-fetch-lat,topdown-mem-bound}")
        self.assertHas(self.shadows("sapphirerapids", "icelake-steady", events), {
            "Heavy Operations": "5.00", "Light Operations": "25.00", "Branch Mispredict": "8.00",
            "Machine Clears": "2.00", "Fetch Latency": "15.00", "Fetch Bandwidth": "5.00",
            "Memory Bound": "30.00", "Core Bound": "10.00"})

    def test_skylake_topdown_events(self):
        events = ",".join(f"topdown-{name}" for name in (
            "total-slots", "slots-issued", "slots-retired", "fetch-bubbles", "recovery-bubbles"))
        self.assertHas(self.shadows("skylake-nosmt", "skylake-memory", events,
                                    rows="0x100010d 3e7"),
                       {"frontend bound": "5.00", "bad speculation": "3.00",
                        "backend bound": "77.00", "retiring": "15.00"})

    def test_operands_pair_within_privilege_level_and_pmu(self):
        rows = "0x3c 1e9 only=u\n0xc0 3e9 only=u\n0x3c 2e9 only=k\n0xc0 1e9 only=k"
        text = self.stat("skylake", None, "-e", "cycles:u,cycles:k,instructions:k,instructions:u",
                         rows=rows)
        self.assertRegex(text, r"instructions:k +# +0.50 .*\n.*instructions:u +# +3.00")
        self.assertEqual(self.shadows("skylake", None, "cycles:k,instructions:u", rows=rows), {})
        text = self.stat("alderlake", None, "-e", "cycles,instructions",
                         rows="0xc0 4e9\n0x3c 1e9 pmu=4\n0x3c 8e9 pmu=10")
        self.assertRegex(text, r"cpu_core/instructions/ +# +4.00")
        self.assertRegex(text, r"cpu_atom/instructions/ +# +0.50")

    def test_no_metric_without_its_operand(self):
        for row in ("0x3c 0", "0x3c unsupported", "0x3c 5 running=0"):
            output = self.stat("skylake", "stalls-2011", "-x;", "-e", STALLS, rows=row)
            self.assertEqual(set(metrics(output)), {"CPUs utilized", "stalled cycles per insn"}, row)
            self.assertNotRegex(output, r"\b(nan|inf)\b")

    def test_a_programs_groups_get_one_csv_row_an_event(self):
        for events, rows in (("{cycles,instructions,cpu/event=0xa3,umask=4,cmask=4/}", 3),
                             ("{cycles,instructions,stalled-cycles-backend}", 4)):
            self.assertEqual(self.stat("skylake", "stalls-2011", "-x;", "-e", events).count("\n"),
                             rows)

    def test_not_printed_twice(self):
        text = self.stat("skylake", "stalls-2011", "-e", "cycles,instructions,task-clock", "-M",
                         "insn_per_cycle")
        self.assertIn("GHz", text)
        self.assertIn("insn_per_cycle", text)
        self.assertNotIn("insn per cycle", text)

    def test_turned_off(self):
        self.assertEqual(self.shadows("skylake", "stalls-2011", STALLS, "--no-shadow-metrics"), {})
        self.env["PERF_CONFIG"] = self.write("config", "[stat]\nshadow-metrics = false\n")
        self.assertEqual(self.shadows("skylake", "stalls-2011", STALLS), {})

    def test_columns_line_up(self):
        text = self.stat("skylake", "stalls-2011", "-a", "-A", "-e",
                         f"{STALLS},cpu/event=0xc4,name={'b' * 50}/")
        self.assertEqual(len({line.index("#") for line in text.splitlines() if "#" in line}), 1)

    def test_stall_colours(self):
        for percent, colour in ((19, " "), (21, "\033[33m"), (51, "\033[35m"), (76, "\033[31m")):
            reader, terminal = pty.openpty()
            subprocess.run([*self.on("skylake", None, f"0x3c 1e9\n0x400019c {percent}e7"), PERF,
                            "stat", "-e", "cycles,stalled-cycles-frontend", "true"],
                           stderr=terminal, cwd=self.dir, env={**self.env, "TERM": "xterm"})
            self.assertIn(f"{colour}  {percent}.00%", shown_on(reader, terminal))
