# SPDX-License-Identifier: GPL-2.0
"""Samples that mislead: tasks shorter than the periods, and phases. All counts are replayed or made up."""
import os
import struct

import recording as made_up
from recording import Recording, expected
from rig import PERF, Case, level1, objects, unwrapped
from test_rough import MACHINES, conditions

LOOP = ["sh", "-c", "for i in $(seq 200); do /bin/ls >/dev/null; done"]


def checks(row):
    return {finding["check"]: finding["verdict"] for finding in row["findings"]}


class ShortTasks(Case):
    def rows(self, *options):
        return objects(self.call(PERF, "report", "--json", "--cpu-model=icelake", *options))

    def test_the_whole_is_from_the_counts(self):
        self.needs_real_counters()
        self.call(*self.on("icelake", "icelake-steady"), PERF, "record", "-operf.data", "--topdown",
                  "-F", "1000", *LOOP)
        whole, *functions = self.rows()
        # The shares of icelake-steady.
        for share, true in zip(level1(whole), (20, 10, 40, 30)):
            self.assertAlmostEqual(share, true, delta=2)
        self.assertHas(whole, {"bottleneck": "tma_backend_bound", "verdict": "ok"})
        self.assertEqual(checks(whole), {"short-tasks": "ok"})
        for row in functions:
            self.assertEqual((row["bottleneck"], checks(row)["short-tasks"]), (None, "suspect"))
        self.assertIn("Record with -a", " ".join(
            self.call(PERF, "report", "--topdown", "--cpu-model=icelake").split()))

    def made_up(self, exits):
        recording = Recording(self.dir / "perf.data", ["work", "other"], inherit=True)
        recording.add("work", expected(3000, [5, 3, 82, 10]))
        recording.add("other", expected(1000, [5, 3, 82, 10]))
        recording.records += [made_up.record(4, struct.pack("<IIIIQ", n, 1, n, 1, 0))
                              for n in range(10, 10 + exits)]
        recording.write()

    def test_without_the_counts_no_row_is_trusted(self):
        self.made_up(1000)
        for row in self.rows():
            self.assertHas(row, {"bottleneck": None, "verdict": "suspect"})
            self.assertEqual(checks(row)["short-tasks"], "suspect")

    def test_a_few_exits_change_nothing(self):
        self.made_up(20)
        self.assertEqual({(row["verdict"], len(row["findings"])) for row in self.rows()[:2]}, {("ok", 0)})


class Sums(Case):
    def row(self, cycles, shares):
        recording = Recording(self.dir / "perf.data", ["work"])
        recording.add("work", expected(cycles, shares))
        recording.write()
        return objects(self.call(PERF, "report", "--topdown", "--json", "--cpu-model=icelake"))[-1]

    def test_noise_does_not_excuse_shares_far_over_the_whole(self):
        # Half as much again as there are slots. Three errors of some 20 samples each allow that.
        row = self.row(20, [60, 0, 50, 40])
        self.assertEqual(level1(row), [None] * 4)
        self.assertEqual(checks(row), {"few-samples": "suspect"})

    def test_more_samples_do_not_cure_wrong_events(self):
        row = self.row(5000, [60, 0, 50, 40])
        self.assertEqual(level1(row), [None] * 4)
        self.assertEqual((row["verdict"], checks(row)), ("invalid", {"level-sum": "invalid"}))


class Phases(Case):
    def message(self, tree):
        return [each["message"] for each in tree["findings"] if each["check"] == "phases"]

    def summary(self, machine, counts, intervals, rows, *options):
        *_, total = self.trees(machine, counts, "-I", 10, "--interval-count", intervals, "--summary",
                               *options, rows=rows)
        self.assertIsNone(total["interval"])
        return total

    def test_two_of_seven_intervals(self):
        # Of 1e9 slots: frontend 55 % and backend 5, where the others have 20 and 40.
        rows = "".join(f"{event} {value if n in (3, 4) else usual} interval={n}\n" for n in range(1, 8)
                       for event, usual, value in (("0x8200", 2e8, 5.5e8), ("0x8300", 4e8, 5e7)))
        (message,) = self.message(self.summary("icelake", "icelake-steady", 7, rows))
        self.assertRegex(message, r"tma_frontend_bound, 55 %, at [\d.]+-[\d.]+ s; "
                                  r"tma_backend_bound, 40 %, at 0.00-[\d.]+ s, [\d.]+-[\d.]+ s\.")
        self.assertEqual(self.message(self.summary("icelake", "icelake-steady", 7, "")), [])

    def test_steady_rough_runs_have_none(self):
        runs = told = 0
        for machine in MACHINES:
            for seed in range(1, 1 + int(os.environ.get("ROUGH_RUNS", 5))):
                rows, options = conditions(seed, machine)
                trees = objects(self.call(
                    *self.on(machine[0], None, rows), PERF, "stat", "--topdown", "-j", "--td-format=tree",
                    "-I", 5, "--summary", *options, "sleep", 0.035))
                self.assertIsNone(trees[-1]["interval"])
                runs += 1
                told += any(self.message(tree) for tree in trees)
        if "ROUGH_RUNS" in os.environ:
            print(f"# simulated: phases in {told} of {runs} steady runs")
        self.assertLessEqual(told, 0.05 * runs)

    def test_sort_by_time(self):
        recording = Recording(self.dir / "perf.data", ["work"], times=True)
        for tenth in range(7):
            recording.add("work", expected(1000, [55, 5, 10, 30] if tenth in (2, 3) else [5, 5, 80, 10]),
                          seconds=tenth / 10 + (0.05 if tenth else 0))
        recording.write()
        whole, *slices = objects(self.call(PERF, "report", "--json", "--sort", "time"))
        self.assertEqual([(row["scope"], row["bottleneck"][4:-6]) for row in slices],
                         [(f"0.{n}00s", "frontend" if n in (2, 3) else "backend") for n in range(7)])
        self.assertIn("tma_frontend_bound, 55 %, at 0.20-0.40 s; tma_backend_bound, 80 %, at 0.00-0.20 s, "
                      "0.40-0.70 s", unwrapped(self.call(PERF, "report", "--topdown", "-s", "time")))
        self.assertEqual(len(self.message(whole)), 1)
        self.assertEqual(len(objects(self.call(PERF, "report", "--json", "-s", "time",
                                               "--time-quantum", "400ms"))), 3)
