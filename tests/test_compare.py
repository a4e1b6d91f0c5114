# SPDX-License-Identifier: GPL-2.0
"""--baseline, --fail-if and --svg."""
import csv
import re
from xml.etree import ElementTree

from rig import PERF, TOP, Case, objects, unwrapped

EXAMPLES = TOP / "Documentation/examples"
EVENTS = ("-e", "cycles,instructions")


def runs(*instructions):
    """Rows for a run each, in millions."""
    return f"0x3c 1e9\n0xc0 {instructions[0]}e6\n" + "\n".join(
        f"0xc0 {value}e6 run={run}" for run, value in enumerate(instructions, 1))


class WithBaseline(Case):
    def setUp(self):
        super().setUp()
        # A mean of 1000 with a standard error of 10 / sqrt(3).
        self.stat("icelake", None, *EVENTS, "-r3", "-j", "-o", "good", rows=runs(990, 1000, 1010))

    def against(self, instructions, *options, **more):
        return self.stat("icelake", None, *EVENTS, f"-r{len(instructions)}", "--baseline", "good",
                         *options, rows=runs(*instructions), **more)


class Compare(WithBaseline):
    def change(self, output):
        return next(row for row in objects(output) if row["name"] == "instructions")

    def test_interval(self):
        # Four degrees of freedom: 2.776 * sqrt(2 * 100 / 3) is 22.7, or 2.27 %.
        change = self.change(self.against((1090, 1100, 1110), "-j"))
        self.assertHas(change, {"before": 1e9, "after": 1.1e9, "change-percent": 10,
                                "judgement": "changed"})
        self.assertAlmostEqual(change["low-percent"], 10 - 2.27, delta=0.02)
        self.assertRegex(self.against((1000, 1010, 1020)), r"instructions .*\+1.00% \+-2.2\d% noise")

    def test_less_than_one_percent_holds_for_the_whole_interval(self):
        # Eight degrees of freedom: 2.306 * sqrt(2) * 0.001 is 0.33 % either way.
        text = (" Performance counter stats for 'x' (5 runs):\n\n 100 page-faults ( +- 1.00%% )\n\n"
                " %s +- 0.001 seconds time elapsed ( +- 0.10%% )\n")
        for seconds, words in (("1.006", "less than 1%"), ("1.009", "rose by 0.9%")):
            self.assertIn(words, self.call(PERF, "stat", "report", self.write("a", text % "1.000"),
                                           self.write("b", text % seconds)))

    def test_every_format_is_a_baseline(self):
        for options in (["-x,"], [], ["record"]):
            self.stat("icelake", None, *options, *EVENTS, "-o", "good", rows=runs(1000))
            rows = {row["name"]: row for row in csv.DictReader(
                line for line in self.against((1500,), "-x,").splitlines() if line[0] != "#")}
            self.assertEqual([float(rows[name]["change-percent"])
                              for name in ("cycles", "instructions", "insn_per_cycle")], [0, 50, 50])

    def test_without_repeats(self):
        self.assertIn("Cannot judge noise", self.against((1500,)))

    def test_warnings(self):
        text = unwrapped(self.stat("icelake", "icelake-steady", "--topdown", "--baseline",
                                   EXAMPLES / "chase.json"))
        self.assertIn("CPU models differ: skylake in the baseline, icelake now", text)
        self.assertIn("event sets differ", text)

    def test_node_that_explains_the_cycles(self):
        # Every stall that went was on DRAM, although the shares of all other nodes doubled.
        self.assertRegex(unwrapped(self.call(PERF, "stat", "report", "--topdown", "-i",
                                             EXAMPLES / "array.json", "--baseline",
                                             EXAMPLES / "chase.json")),
                         r"Cycles fell by 1500000000\. tma_dram_bound explains 10\d%")


class Gate(WithBaseline):
    def test_exit_status(self):
        for instructions, condition, status, words in (
                ((990, 1000, 1010), "instructions > +3%", 0, ""),
                ((1090, 1100, 1110), "instructions > +3%", 1, "changed by +10%"),
                ((1020, 1030, 1040), "instructions > +3%", 125, "straddles"),
                ((890, 900, 910), "instructions < -3%", 1, "changed by -10%"),
                ((1000, 99000, 1000), "instructions > +3%", 125, "invalid"),
                ((1000,), "insn_per_cycle < 1.5", 1, "insn_per_cycle is 1"),
                ((1000,), "branches > +1%", 125, "missing or not counted in the baseline")):
            output = self.against(instructions, "--fail-if", condition, status=status)
            self.assertIn(words, output.splitlines()[-1])

    def test_any_of_several(self):
        self.against((1000,), "--fail-if", "cycles > 2e9", "--fail-if", "cycles > 1", status=1)

    def test_a_node(self):
        for limit, status in (("20%", 1), ("30%", 0)):
            self.stat("icelakex", "icelakex-speculation", "--topdown", "--fail-if",
                      f"tma_bad_speculation > {limit}", status=status)

    def test_workload_that_fails_or_is_missing(self):
        for workload in (["false"], ["./absent"], ["sh", "-c", "kill -SEGV $$"]):
            self.assertIn("Cannot tell", self.against((1000,), "--fail-if", "cycles > 1",
                                                      workload=workload, status=125))

    def test_mistakes_run_nothing(self):
        for condition in ("instrutions > +3%", "cycles", "cycles > many", "cycles > 3%"):
            self.assertIn(f"--fail-if '{condition}': ", self.against(
                (1000,), "--fail-if", condition, workload=("touch", "ran"), status=129))
        self.assertFalse((self.dir / "ran").exists())

    def test_git_bisect_on_real_page_faults(self):
        self.needs_real_counters()
        git = ("git", "-c", "user.name=test", "-c", "user.email=test@localhost")
        self.call(*git, "init", "-q")
        for number in range(8):
            # Commit 3, the first that bisection tries, does not build; 5 touches twice the pages.
            self.write("bench.c", f"volatile char pages[{200 if number < 5 else 400}][4096];\n"
                       "int main(void) { for (int i = 0; i < sizeof(pages) / 4096; i++)\n"
                       f"pages[i][{number}] = 1; {'' if number == 3 else '}'}\n")
            self.call(*git, "add", "bench.c")
            self.call(*git, "commit", "-qm", f"commit {number}")
            if not number:
                self.call("cc", "-o", "bench", "bench.c")
                self.call(PERF, "stat", "-r5", "-j", "-o", "good.json", "./bench")
        self.call(*git, "bisect", "start", "HEAD", "HEAD~7")
        output = self.call(*git, "bisect", "run", "sh", "-c", 'rm -f bench; cc -o bench bench.c; '
                           'exec "$@"', "-", PERF, "stat", "-r5", "--baseline", "good.json",
                           "--fail-if", "page-faults > +30%", "--", "./bench")
        self.assertIn("Cannot tell: the workload", output)
        self.assertRegex(output, r"(?s)is the first bad commit.* commit 5\n")


class Pictures(Case):
    def drawn(self):
        """The text of the picture, and each box that has a tooltip with its first line."""
        root = ElementTree.parse(self.dir / "out.svg").getroot()
        return " ".join(root.itertext()), {
            group.find("{*}title").text.split(":")[0]: group.find("{*}rect").attrib
            for group in root.findall("{*}g")}

    def test_icicle(self):
        self.stat("skylake", "skylake-memory", "--td-level=3", "--svg", "out.svg",
                  workload=("true", "<script>&"))
        text, boxes = self.drawn()
        self.assertIn("<script>&", text)
        self.assertEqual([name for name, box in boxes.items() if "stroke" in box],
                         ["tma_dram_bound"])
        self.assertAlmostEqual(float(boxes["tma_backend_bound"]["width"]) /
                               float(boxes["tma_retiring"]["width"]), 77 / 15, delta=0.05)

    def test_withheld_is_hatched(self):
        self.call(PERF, "stat", "report", "--cpu-model=skylake", "--svg", "out.svg", "-i",
                  EXAMPLES / "corrupt.csv")
        self.assertEqual([name for name, box in self.drawn()[1].items() if "hatch" in box["fill"]],
                         ["tma_bad_speculation", "tma_backend_bound"])

    def test_over_time(self):
        self.stat("icelake", "icelake-steady", "-a", "-I10", "--interval-count=2", "--svg",
                  "out.svg", rows="0x8200 5e8 interval=2\n0x8300 1e8 interval=2")
        self.assertEqual(re.findall(r"s: frontend bound ([\d.]+)%", self.drawn()[0]),
                         ["20.0", "50.0"])

    def test_before_and_after(self):
        self.call(PERF, "stat", "report", "--svg", "out.svg", "-i", EXAMPLES / "array.json",
                  "--baseline", EXAMPLES / "chase.json")
        self.assertRegex(self.drawn()[0], r"(?s)Before: +3000 million.*After: +1500 million")
