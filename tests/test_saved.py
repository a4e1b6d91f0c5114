# SPDX-License-Identifier: GPL-2.0
"""perf stat report: saved text, CSV and JSON, and recordings, away from the machine that counted."""
import re
import select
import shlex
import subprocess

from rig import LADDER, PERF, TOP, Case, level1, metrics, objects, unwrapped

TREE = ("--topdown", "-j", "--td-format", "tree")
CORRUPT = (TOP / "Documentation/examples/corrupt.csv").read_text()
CLEAN = {"GHz": "2.000", "insn per cycle": "1.50"}
TEXT = """ Performance counter stats for './job':

          1,000.00 msec task-clock
     2,000,000,000      cycles
     3,000,000,000      instructions

       2.000000000 seconds time elapsed
"""
CSV = """1000.00,msec,task-clock,1000000000,100.00,,
2000000000,,cycles,1000000000,100.00,,
3000000000,,instructions,1000000000,100.00,,
"""


class Formats(Case):
    def test_files_of_each_version(self):
        for file in sorted((TOP / "tests/saved").iterdir()):
            with self.subTest(file.name):
                self.assertHas(metrics(self.report(file.read_text(), "-x;")), CLEAN)

    def test_as_pasted(self):
        swap = str.maketrans(",.", ".,")
        for text in (
                TEXT, TEXT.translate(swap), TEXT.replace(",", " "), TEXT.replace(",", "'"),
                TEXT.replace(",", "\u202f"), TEXT.replace(",000,000,000", ",00,00,00,000"),
                TEXT.replace("\n", "\r\n"), "\ufeff" + TEXT, TEXT.upper(),
                TEXT.replace("cycles", "\033[31mcycles\033[m"), re.sub("(?m)^", "> > ", TEXT),
                re.sub("(?m)^ +", "", TEXT), f"$ perf stat ./job\n42 tests\n{TEXT}$ ",
                CSV, CSV.replace(",", "\t"), CSV.replace(",", "::"), CSV.replace(",", "|"),
                CSV.replace(",", ";").replace(".", ","), f"Counts of May\n\n{CSV}\n,,,,,,\n",
                re.sub(r"([^,\n]+)", r'"\1"', CSV), re.sub(r"(.+)", r'"\1"', CSV)):
            with self.subTest(text):
                self.assertHas(metrics(self.report(text, "-x;")), CLEAN)

    def test_our_own_output_reads_back(self):
        events = "task-clock,cpu/event=0x3c,umask=0/,instructions,stalled-cycles-frontend"
        for format in ([], ["-x,"], ["-x", " | "], ["-j"]):
            for options in ([], ["-r2"], ["-a", "-A"], ["-a", "--per-core"], ["-a", "--per-cache"],
                            ["-a", "-I10", "--interval-count=2", "--summary"],
                            ["-a", "-r2", "--for-each-cgroup", "/"]):
                with self.subTest(format + options):
                    saved = self.stat("skylake", "stalls-2011", "-e", events, *format, *options)
                    self.assertHas(metrics(self.report(saved, "-x;", "--cpu-model=skylake")),
                                   {"GHz": "2.304", "frontend cycles idle": "49.76"})

    def test_appended_runs(self):
        output = self.report(TEXT + TEXT.replace("3,000", "5,000"), "-x;")
        self.assertEqual(re.findall(r"([\d.]+);insn per cycle", output), ["1.50", "2.50"])

    def test_refused_with_line_and_cause(self):
        for text, message in (
                ("hello\nworld\n", ":2: no counts"), ("one\n\x7fELF\0\0", ":2: a NUL byte"),
                (CSV + "x" * (2 << 20), ":4: the line is longer than 1 MiB"),
                ("1,234 msec task-clock\n", ":1: '1,234' for task-clock can be read two ways"),
                (CSV.replace("2000000000", "#DIV/0!"), ":2: the count or the time of cycles"),
                *((f"{CSV}1000,,branches,{times},,\n", ":4: the running time or the percentage of branches")
                  for times in ("#VALUE!,50.00", ",50.00", "1000,n/a", "1000,5x.00"))):
            self.assertIn(message, self.report(text, status=1))

    def test_truncated_last_line(self):
        output = self.report(CSV + "400000000,,branc", "-x;")
        self.assertIn(":4: the last line is truncated", output)
        self.assertHas(metrics(output), CLEAN)

    def test_streams_from_a_pipe(self):
        with subprocess.Popen([PERF, "stat", "report", "-x;", "-i", "-"], stdin=subprocess.PIPE,
                              stderr=subprocess.PIPE, env=self.env) as perf:
            perf.stdin.write(re.sub("(?m)^(?=.)", "1.000000000,", CSV).encode())
            perf.stdin.flush()
            self.assertTrue(select.select([perf.stderr], [], [], 60)[0])
            self.assertIn(b"1.50;insn per cycle", perf.stderr.read1())

    def test_the_input_is_never_overwritten(self):
        self.assertIn("cannot be written too", self.call(
            PERF, "stat", "report", "-i", self.write("in", CSV), "-o", "in", status=129))
        self.assertEqual((self.dir / "in").read_text(), CSV)

    def test_labels_stay_text(self):
        saved = '{"counter-value" : "5", "event" : "=1+\\"1", "unit" : ""}\n'
        self.assertEqual(objects(self.report(saved, "-j"))[0]["event"], '=1+"1')
        self.assertIn('"\'=1+""1"', self.report(saved, "-x,"))


class Analysis(Case):
    def test_corrupt_skylake(self):
        for model in ("skylake", "GenuineIntel-6-5E-3"):
            (tree,) = objects(self.report(CORRUPT, *TREE, "--cpu-model", model))
            self.assertEqual((level1(tree), tree["bottleneck"], tree["findings"][0]["scope"]),
                             ([54.1, None, None, 27.6], "tma_frontend_bound", "CPU0"))

    def test_asks_for_the_model(self):
        self.assertRegex(unwrapped(self.report("4000 r19c\n9000 cycles\n", "--topdown", status=1)),
                         "--cpu-model .* icelakex .* skylake")
        self.assertIn("inferred from its events: skylake", self.report(CORRUPT, "--topdown"))

    def test_ladder_that_lost_its_masks(self):
        saved = re.sub(r":c\d+", "", self.stat("icelake", "icelake-ladder", "-e", LADDER))
        output = self.report(saved, "-x;")
        self.assertHas(metrics(output), {"retiring": "67.21", "GHz": "2.296", "of cycles": None})
        self.assertIn("idq_dsb_uops is repeated on 10 rows", output)
        output = self.report(saved, *TREE)
        self.assertIn("CPU model inferred", output)
        self.assertEqual(level1(objects(output)[0]), [7.4, 4.7, 20.7, 67.2])

    def test_metrics_and_what_is_missing(self):
        output = self.report(CSV, "-M", "CPI,ILP", "--cpu-model", "skylake")
        self.assertRegex(output, r"0.667 CPI")
        command = shlex.split(re.search(r"perf (stat -e .*) -o", output)[1])
        self.call(*self.on("skylake", "skylake-memory", "0x1b1 3e9\n0x10002b1 2e9"), PERF,
                  *command, "-o", "more", "true")
        # With SMT, the core's cycles are halved.
        self.assertRegex(self.call(PERF, "stat", "report", "-i", "more", "-M", "ILP",
                                   "--cpu-model", "skylake"), "3.00 ILP")

    def test_no_false_zero(self):
        output = self.report(CSV, "-M", "frontend_cycles_idle")
        self.assertIn("Left out frontend_cycles_idle", output)

    def test_aggregation(self):
        saved = self.stat("icelakex", "icelake-steady", "-a", "--per-core", "-x,", "-e", "cycles")
        self.assertEqual(re.findall(r"(?m)^(S\d),4,(\d+)", self.report(saved, "--per-socket", "-x,")),
                         [("S0", "800000000"), ("S1", "800000000")])


class Recordings(Case):
    def test_report_equals_the_live_run(self):
        for machine, counts, options in (
                ("icelakex", "icelakex-speculation", []), ("alderlake", "icelake-steady", []),
                ("skylake", "skylake-corrupt", ["-C0,4", "--per-core"]),
                ("skylake", "skylake-memory", ["--td-level=4"]),
                ("icelakex-224", "icelake-steady", ["-a", "--per-socket"]),
                ("icelake", "icelake-steady", ["-a", "-I10", "--interval-count=3"])):
            with self.subTest([machine, *options]):
                live = self.stat(machine, counts, "record", "-o", "data", "--topdown", *options,
                                 workload=("sleep", "0.1"))
                reported = self.call(PERF, "stat", "report", "-i", "data", "--topdown")
                self.assertIn("<==", reported)
                self.assertIn(reported, live)

    def test_each_count_keeps_its_event(self):
        self.stat("icelake", "icelake-steady", "record", "-o", "data", "-a", "-e",
                  "cycles,duration_time,L1-dcache-loads")
        self.assertRegex(self.call(PERF, "stat", "report", "-i", "data", "-x;"),
                         r"^1600000000;;cycles;.*\n\d+;.*;duration_time.*\n<not supported>;")
