# SPDX-License-Identifier: GPL-2.0
"""The table of perf report --topdown, its options, and recordings that have no tree. Made-up samples."""
import re
import subprocess
from xml.etree import ElementTree

import recording as made_up
from recording import Recording, expected
from rig import PERF, Case, level1, objects

BACKEND, FRONTEND, RETIRING = [5, 3, 82, 10], [70, 5, 5, 20], [4, 2, 14, 80]
# Each function's samples of cycles, its level 1, and its callers.
PROGRAM = [("chase", 3000, BACKEND, ["lookup", "main"]), ("chase", 1000, BACKEND, ["insert", "main"]),
           ("decode", 4000, FRONTEND, ["lookup", "main"]), ("sum", 2000, RETIRING, ["main"])]
BRANCHES, BRANCH_MISSES = 0xc4, 0xc5


class Table(Case):
    def record(self, program=PROGRAM, **options):
        names = dict.fromkeys(name for own, *_, callers in program for name in (own, *callers))
        recording = Recording(self.dir / "perf.data", names, chains=True, **options)
        for name, cycles, shares, callers in program:
            recording.add(name, expected(cycles, shares), callers)
        recording.write()
        return recording

    def text(self, *options):
        """{name: (percent, bottleneck)} of the rows."""
        found = re.findall(r"(?m)^ +([\d.]+)% .* [\d.-]+  (\w+) +(.*?)(?: \[app\])?$",
                           self.call(PERF, "report", "--topdown", *options))
        return {name: (float(percent), bottleneck) for percent, bottleneck, name in found}

    def rows(self, *options):
        done = subprocess.run([PERF, "report", "--json", *options], cwd=self.dir, env=self.env,
                              stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True)
        rows = objects(done.stdout)
        self.assertEqual(len(rows), len(done.stdout.splitlines()), done.stdout[:200])
        return {row["scope"]: row for row in rows}

    def boxes(self, *options):
        self.call(PERF, "report", "--svg", "out.svg", *options)
        return {title.text.split("\n")[0]: title.text
                for title in ElementTree.parse(self.dir / "out.svg").iterfind(".//{*}g/{*}title")}


class Rows(Table):
    def test_the_tail_is_one_row_but_in_json(self):
        self.record(PROGRAM + [(f"small{n}", 5, BACKEND, []) for n in range(100)])
        rest = "rest (100 with too few samples)"
        self.assertEqual(list(self.text()), ["all", "chase", "decode", "sum", rest])
        # 500 of 10,500 samples of cycles, which together are enough.
        self.assertEqual(self.text()[rest], (4.76, "backend_bound"))
        self.assertEqual(len(self.rows()), 104)
        self.assertEqual(len(self.text("--td-all")), 104)

    def test_a_stripped_file_is_one_row_but_in_json(self):
        self.record()
        self.call("strip", "app")
        self.assertEqual(self.text()["(no symbols)"][0], 100)
        self.assertEqual(len(self.rows()), 4)

    def test_names_are_short_but_in_json(self):
        name = "std::vector<" + "pair<int, long>, " * 20 + "int>::push_back(int&&)"
        self.record([(name, 3000, BACKEND, [])])
        self.assertIn("std::vector::push_back", self.text())
        self.assertIn(name, self.rows())

    def test_a_lead_beyond_the_errors_is_a_bottleneck(self):
        self.record([("clear", 200, [16, 3, 76, 5], []), ("close", 200, [42, 3, 50, 5], [])])
        rows = self.rows()
        self.assertGreater(rows["clear"]["nodes"][2]["stderr"], 5)
        self.assertHas(rows["clear"], {"bottleneck": "tma_backend_bound", "verdict": "suspect"})
        self.assertIsNone(rows["close"]["bottleneck"])


class Options(Table):
    def setUp(self):
        super().setUp()
        self.record()

    def test_children(self):
        self.assertNotIn("lookup", self.rows())
        rows = self.rows("--children")
        self.assertEqual({name: row["cycles-percent"] for name, row in rows.items()},
                         {"all": 100, "main": 100, "lookup": 70, "chase": 40, "decode": 40,
                          "sum": 20, "insert": 10})
        self.assertEqual(level1(rows["lookup"]),
                         [round((3 * a + 4 * b) / 7, 1) for a, b in zip(BACKEND, FRONTEND)])

    def test_recursion_counts_once(self):
        self.record([("walk", 1000, BACKEND, ["walk", "walk", "main"])])
        self.assertEqual(self.rows("--children")["walk"]["cycles-percent"], 100)

    def test_a_box_has_the_shares_of_its_subtree(self):
        # (3 x 82 + 4 x 5) / 7.
        self.assertIn("38.0%", self.boxes()["lookup"])

    def test_filters_apply_to_table_and_picture(self):
        for options, rows, boxes in (
                (["--percent-limit", "30"], ["chase", "decode"], ["main", "lookup", "chase", "decode"]),
                (["--symbol-filter", "has"], ["chase"], ["main", "lookup", "insert", "chase"]),
                (["-p", "insert"], ["chase"], ["main", "insert", "chase"]),
                (["-S", "sum"], ["sum"], ["main", "sum"]),
                (["-d", "app", "-c", "app", "-S", "sum"], ["sum"], ["main", "sum"])):
            with self.subTest(options):
                self.assertEqual(list(self.text(*options)), ["all", *rows])
                self.assertEqual(list(self.rows(*options)), ["all", *rows])
                self.assertEqual(set(self.boxes(*options)), {"all", *boxes})

    def test_callers(self):
        self.assertNotIn("<-", self.call(PERF, "report", "--topdown"))
        self.assertRegex(self.call(PERF, "report", "--topdown", "-g"),
                         r"chase \[app\]\n +30.00% <- lookup <- main\n +10.00% <- insert <- main\n")
        self.assertNotIn("insert", self.call(PERF, "report", "--topdown", "-g", "graph,15"))

    def test_an_option_without_effect_warns(self):
        for option, name in (("-n", "show-nr-samples"), ("--hierarchy", "hierarchy"), ("-G", "inverted"),
                             ("--max-stack=2", "max-stack"), ("--percentage=absolute", "percentage")):
            self.assertIn(f"--{name} has no effect", self.call(PERF, "report", "--topdown", option))
        self.assertNotIn("no effect", self.call(PERF, "report", "--topdown", "--stdio", "-fiperf.data",
                                                "--no-children", "-g", "--max-stack=2", "-s", "sym"))


class NoTree(Table):
    def setUp(self):
        super().setUp()
        events = dict.fromkeys((made_up.CYCLES, made_up.INSTRUCTIONS, BRANCHES, BRANCH_MISSES), 1)
        self.recording = Recording(self.dir / "perf.data", ["slow", "fast", "main"], events, chains=True)
        self.recording.add("slow", dict(zip(events, (3000, 1500, 400, 100))), ["main"])
        self.recording.add("fast", dict(zip(events, (1000, 3000, 1000, 10))), ["main"])
        self.recording.write()

    def test_ratios_and_then_the_command(self):
        # The error of a ratio of counts a / b is a / b x sqrt(1 / a + 1 / b): 0.016 and 2.8.
        self.assertRegex(self.call(PERF, "report", "--topdown", status=1),
                         r"(?s)75.00% +0.50 \+-0.02 +25.00% \+-[23]\.\d+ +slow.*on icelake.*--topdown -g --")
        self.assertEqual({metric["name"]: metric["value"] for metric in self.rows()["fast"]["metrics"]},
                         {"insn_per_cycle": 3, "branch_miss_rate": 1})

    def test_svg_alone(self):
        self.assertEqual(set(self.boxes()), {"all", "main", "slow", "fast"})

    def advice(self, *words):
        self.recording.write(["perf", "record", *words])
        return self.call(PERF, "report", "--topdown", status=1).splitlines()[-1]

    def test_options_of_other_builds(self):
        for words in (["--pfm-events", "X", "./app", "1"], ["--newer", "X", "--", "./app", "1"],
                      ["--newer", "./app", "1"], ["--newer=X", "./app", "1"]):
            self.assertRegex(self.advice(*words), r"--topdown -g -- \./app 1$")

    def test_the_command_is_never_the_one_that_was_run(self):
        self.assertRegex(self.advice("--topdown", "./app"), r"on icelake\..*--cpu-model")


class Hybrid(Case):
    def test_the_busier_kind_of_core_comes_first_and_says_what_it_lacks(self):
        # An E-core's cycles, and its slots that are frontend bound, backend bound and retiring.
        atom = {made_up.ATOM | event: samples
                for event, samples in ((0x3c, 3000), (0x71, 1500), (0x74, 9000), (0xc2, 3000))}
        recording = Recording(self.dir / "perf.data", ["work"], dict.fromkeys((made_up.CYCLES, *atom), 1),
                              cpuid="GenuineIntel,6,151,2")
        recording.add("work", {made_up.CYCLES: 1000, **atom})
        recording.write()
        self.assertRegex(self.call(PERF, "report", "--topdown"),
                         r"(?s) 75.00% [^\n]* 60.0[^\n]*all on cpu_atom\n"
                         r".*# cpu_core lacks \S+, so it has no tma_retiring.* 25.00% [^\n]*all on cpu_core")
