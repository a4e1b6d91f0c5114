# SPDX-License-Identifier: GPL-2.0
"""Results as people post them. The figures are made up; the shapes are those of real posts."""
import re

from rig import PERF, TOP, Case, level1, metrics, nodes, objects, unwrapped

SHARES = [12.0, 8.0, 55.0, 25.0]
# The same level 1, as one perf or tool after another prints it.
SHAPES = {
    "perf 4.8, by core": """
                  retiring             bad speculation      frontend bound       backend bound
S0-C0           2     25.0%                8.0%               12.0%               55.0%
""",
    "perf 5.10, intervals": """#           time     retiring      bad speculation       frontend bound        backend bound
     1.001000000        25.0%                 8.0%                12.0%                55.0%
""",
    "perf 6.5": """      %  tma_retiring %  tma_backend_bound %  tma_frontend_bound %  tma_bad_speculation
                25.0                 55.0                   12.0                     8.0
""",
    "CSV": "retiring,bad speculation,frontend bound,backend bound,\n25.0,8.0,12.0,55.0,\n",
    "CSV from a spreadsheet": ",retiring,bad speculation,frontend bound,backend bound\n,2.500e1,8,12,55\n",
    "JSON": '{"%  tma_retiring" : "25.0", "%  tma_backend_bound" : "55.0", '
            '"%  tma_frontend_bound" : "12.0", "%  tma_bad_speculation" : "8.0"}\n',
    "a default run": """     2,000,000,000      cycles
                        TopdownL1                 #     55.0 %  tma_backend_bound
                                                  #      8.0 %  tma_bad_speculation
                                                  #     12.0 %  tma_frontend_bound
                                                  #     25.0 %  tma_retiring
""",
    "-M without its counts": """#     55.0 %  tma_backend_bound
#      8.0 %  tma_bad_speculation
#     12.0 %  tma_frontend_bound
#     25.0 %  tma_retiring
""",
    "toplev": """# 4.7-full on Some CPU @ 2.00GHz [icl]
FE             Frontend_Bound   % Slots                       12.0  < [50.0%]
BAD            Bad_Speculation  % Slots                        8.0  < [50.0%]
BE             Backend_Bound    % Slots                       55.0    [50.0%]<==
RET            Retiring         % Slots                       25.0  < [50.0%]
""",
    "toplev's CSV": """Area,Value,Unit,Description,Sample,Stddev,Multiplex,Bottleneck,Idle
Frontend_Bound,12.0,% Slots <,,,0.0,100.0,,
Bad_Speculation,8.0,% Slots <,,,0.0,100.0,,
Backend_Bound,55.0,% Slots,,,0.0,100.0,<==,
Retiring,25.0,% Slots <,,,0.0,100.0,,
""",
}


def run(cycles, seconds, command="./app"):
    return (f" Performance counter stats for '{command}':\n\n   {cycles:,}      cycles\n"
            f"   3,000,000,000      instructions\n\n   {seconds:.9f} seconds time elapsed\n")


class Shares(Case):
    def trees_of(self, text, *options):
        return objects(self.report(text, "--topdown", "-j", "--td-format=tree", *options))

    def test_every_shape_and_quoting(self):
        for name, text in SHAPES.items():
            for quote in ("", "> ", " | ", "> | > "):
                with self.subTest([name, quote]):
                    (tree,) = self.trees_of(re.sub(r"(?m)^", quote, text))
                    self.assertEqual((level1(tree), tree["bottleneck"]), (SHARES, "tma_backend_bound"))
            self.assertIn("the sender's", self.report(text, "--topdown"))

    def test_our_own_output(self):
        for layout in ([], ["-x,"], ["-j"], ["-x,", "--td-format=tree"], ["--td-no-counts", "-j"],
                       ["-a", "--per-socket"]):
            trees = self.trees_of(self.stat("icelakex", "icelake-steady", "--topdown", *layout))
            self.assertEqual(level1(trees[-1]), [20, 10, 40, 30], layout)

    def test_they_are_checked_drawn_and_compared(self):
        wrong = SHAPES["perf 6.5"].replace("55.0", "95.0")
        self.assertEqual(self.trees_of(wrong)[0]["verdict"], "invalid")
        self.write("before", SHAPES["CSV"].replace("25.0", "45.0").replace("55.0", "35.0"))
        self.report(SHAPES["toplev"], "--baseline=before", "--svg=out.svg", "--fail-if",
                    "tma_backend_bound > +15", status=1)
        self.assertIn("tma_backend_bound", (self.dir / "out.svg").read_text())

    def test_counts_win(self):
        text = ("1,000,000,000 slots  # 99.0 % tma_backend_bound\n  # 31.0 % tma_memory_bound\n"
                "300,000,000 topdown-retiring\n100,000,000 topdown-bad-spec\n"
                "200,000,000 topdown-fe-bound\n400,000,000 topdown-be-bound\n")
        self.assertHas(nodes(self.trees_of(text)[0]), {"tma_backend_bound": 40, "tma_memory_bound": 31})


class Mails(Case):
    def changes(self, text, *options):
        return {row["name"]: row["change-percent"] for row in objects(self.report(text, "-j", *options))}

    def test_diffs(self):
        before, after = run(2 * 10**9, 1).splitlines(True), run(26 * 10**8, 1.3).splitlines(True)
        pairs = "".join(f" {old}" if old == new else f"-{old}+{new}" for old, new in zip(before, after))
        blocks = "".join(f"-{line}" for line in before) + "".join(f"+{line}" for line in after)
        for text in (pairs, blocks):
            self.assertHas(self.changes(text), {"cycles": 30, "instructions": 0, "seconds": 30})
        self.assertHas(metrics(self.report("".join(f"+{line}" for line in before), "-x;")),
                       {"insn per cycle": "1.50"})

    def test_two_results(self):
        mail = f"Before:\n{run(2 * 10**9, 1)}\nAfter:\n{run(26 * 10**8, 1.3)}"
        self.assertEqual(self.changes(mail, "--compare")["cycles"], 30)
        self.assertIn("mean of 2 runs", self.report(mail, "--fail-if", "cycles > 1e12"))
        apart = self.report(run(2 * 10**9, 1) + run(6 * 10**9, 3, "./other"))
        self.assertEqual(re.findall(r"([\d.]+) +insn per cycle", apart), ["1.50", "0.50"])

    def test_files_as_arguments(self):
        files = self.write("a", run(2 * 10**9, 1)), self.write("b", run(3 * 10**9, 1))
        self.assertIn("1.50", self.call(PERF, "stat", "report", "a"))
        self.assertRegex(self.call(PERF, "stat", "report", *files), r"cycles .* \+50.00%")
        self.assertIn("too many", self.call(PERF, "stat", "report", *files, "c", status=129))

    def test_a_wrapped_coverage_belongs_to_its_row(self):
        self.assertIn("low-coverage", self.report("4,000,000,000 cycles # 2.0 GHz\n(3.20%)\n"
                                                  "6,000,000,000 instructions\n(3.10%)\n"))

    def test_the_elapsed_line_shows_the_decimal_mark(self):
        for mark, count in ((".", "41250"), (",", "41.25")):
            self.assertIn(f"{count}", self.report(f"41,250 Bytes unc_bytes\n\n1{mark}000200300 seconds "
                                                  "time elapsed\n", "-x;"))

    def test_nothing_is_dropped_in_silence(self):
        self.assertRegex(self.report("2,000,000 cycles\n1,2,3,4,5x instructions\n3,000 branches\n"), ":2: ")
        self.assertRegex(self.report("2,000,000 cycles\n3,000,000 instruc"), ":2: .*truncated")


class Names(Case):
    def test_an_e_core_has_general_events(self):
        text = ("1,000,000,000 cpu_atom/cycles/\n1,500,000,000 cpu_atom/topdown-retiring/\n"
                "500,000,000 cpu_atom/topdown-bad-spec/\n1,000,000,000 cpu_atom/topdown-fe-bound/\n"
                "2,000,000,000 cpu_atom/topdown-be-bound/\n")
        (tree,) = objects(self.report(text, "--td-format=tree", "-j", "--cpu-model=alderlake"))
        self.assertEqual((level1(tree), tree["verdict"]), ([20, 10, 40, 30], "ok"))

    def test_every_name_that_the_driver_exports(self):
        for machine in ("skylake", "icelake", "sapphirerapids", "alderlake"):
            rows = "rough 1\nother 0.002\nwidth " + {"skylake": "4", "icelake": "5"}.get(machine, "6")
            listing = self.call(*self.on(machine, None), "sh", "-c",
                                "cd $SYSFS_PATH/bus/event_source/devices; ls -d cpu*/events/*")
            names = [f"{pmu}/{name}/" for pmu, name in re.findall(r"(?m)^(\w+)/events/([\w-]+)$", listing)]
            live = self.stat(machine, None, "-a", "-e", ",".join(names), rows=rows)
            self.assertNotRegex(live + self.report(live, "--cpu-model", machine), r"invalid|suspect", machine)

    def test_a_finding_quotes_the_users_row(self):
        text = "3,000,000,000 topdown-fetch-bubbles\n900,000,000 topdown-slots-issued\n400,000,000 topdown-total-slots\n"
        self.assertRegex(unwrapped(self.report(text, "--cpu-model=skylake")), r"total-slots is 400000000,.* 3000000000")

    def test_an_arm_cpu_takes_nothing_from_the_host(self):
        # Neoverse N2 r0p0 has 5 slots, and its erratum puts one a cycle too many in stall_slot:
        # (1 - (4e9 - 1e9) / 5e9) x 1.5e9 / 2e9 retire.
        text = "1000000000 cpu_cycles\n4000000000 stall_slot\n2000000000 op_spec\n1500000000 op_retired\n"
        (tree,) = objects(self.report(text, "--td-format=tree", "-j", "--cpu-model=0x00000000410fd490"))
        self.assertEqual(nodes(tree)["retiring"], 30)


class TableAboveCounts(Case):
    """The counts of a core whose CPU4 is idle, and whose CPU0 has a corrupt count."""

    COUNTS = (TOP / "Documentation/examples/corrupt.csv").read_text()
    TABLE = ("S0-C0 FE Frontend_Bound: 54.11 %\nS0-C0 BAD Bad_Speculation: 13273.43 % <==\n"
             "S0-C0 BE Backend_Bound: -13254.60 %\nS0-C0 RET Retiring: 27.59 %\n")

    def test_the_threads_are_added_up(self):
        for table in (self.TABLE, self.TABLE.replace("S0-C0 ", "")):
            text = self.report(table + self.COUNTS, "--topdown", "--cpu-model=skylake")
            self.assertIn("Bottleneck: tma_frontend_bound, 54.1%", text)

    def test_the_idle_thread_has_no_tree(self):
        text = self.report(self.COUNTS, "--topdown", "--cpu-model=skylake", "-A", "--td-all")
        self.assertRegex(text, r"CPU4( +-){4} ")
        self.assertNotIn("Bottleneck of the worst", text)

    def test_a_worst_without_a_name(self):
        text = self.report("FE Frontend_Bound: 80.0 %\nS0-C1 FE Frontend_Bound: 60.0 %\n", "--topdown")
        self.assertIn("Bottleneck: tma_frontend_bound, 80.0%", text)


class Pastes(Case):
    def test_the_row_that_arms_tool_marks(self):
        for row in ("\u2502 \u00bb Backend Bound \u2502 55.00 \u2502 % \u2502",
                    "\u2502 Backend Bound \u00bb \u2502 55.00 \u2502 % \u2502",
                    "\u00bbBackend Bound.... 55.00% slots"):
            text = self.report(f"Frontend Bound... 12.00% slots\n{row}\n", "--topdown")
            self.assertRegex(text, r"backend_bound +55.0% .*<==")

    def test_an_event_of_powers_names_the_vendor(self):
        counts = "1000000 LLC-loads\n4000000 LLC-load-misses\n"
        self.assertIn("invalid", self.report(counts))
        for event in ("pm_run_cyc", "PM_DATA_FROM_L3MISS:u"):
            text = self.report(f"{counts}900000000 {event}\n")
            self.assertIn("80.00% of all LL-cache accesses", text)
            self.assertNotIn("invalid", text)

    def test_misses_that_cannot_have_cost_the_time_are_not_named(self):
        def run(seconds, l1_misses, branch_misses):
            return (f"{seconds * 3000000000} cycles\n9000000000 instructions\n2000000000 branches\n"
                    f"{branch_misses} branch-misses\n{l1_misses} L1-dcache-load-misses\n"
                    f"{seconds}.000000000 seconds time elapsed\n")

        before = self.write("before", run(2, 100000, 20000))
        text = unwrapped(self.report(run(3, 30000000, 40000), "--baseline", before))
        self.assertIn("With it, L1-dcache-load-misses rose 300-fold.", text)
        self.assertNotIn("With it", self.report(run(3, 300000, 40000), "--baseline", before))

    MACHINE = """ Performance counter stats for 'system wide':
    8,000,000,000      cpu-clock
    {}      cpu-cycles
                       TopdownL1                 #     20.0 %  tma_backend_bound
                                                 #     45.0 %  tma_bad_speculation
       1.000000000 seconds time elapsed
"""

    def test_an_idle_machine_gets_no_advice(self):
        text = self.report(self.MACHINE.format("800,000,000"), "--topdown")
        self.assertIn("the machine is idle: its CPUs average 0.1 GHz", unwrapped(text))
        self.assertNotIn("What helps", text)
        self.assertIn("What helps", self.report(self.MACHINE.format("3,000,000,000"), "--topdown"))

    def test_shares_beside_counts_are_pointed_to(self):
        paste = self.MACHINE.format("800,000,000")
        self.assertIn("top-down shares, which --topdown shows", self.report(paste))
        self.assertNotIn("--topdown shows", self.report(paste, "--topdown"))
