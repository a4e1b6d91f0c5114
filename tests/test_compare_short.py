# SPDX-License-Identifier: GPL-2.0
"""The text of a comparison: its answer, its rows, and what to try when it cannot tell."""
import re
import shlex

from rig import Case, objects, unwrapped

PAIRS = 10


class Short(Case):
    def against(self, *options, **more):
        return self.stat("icelake", "icelake-steady", "--against=true", *options, **more)

    def test_the_answer_is_first_and_rows_are_few(self):
        text = self.against()
        self.assertRegex(text, r"\A Time (did not move|moved by less|rose|fell)")
        self.assertNotRegex(text, "duration_time|_per_second|time elapsed")
        # Replayed counts are the same in every run.
        self.assertRegex(unwrapped(text), r"Within their noise:[^.]* instructions")
        self.assertNotRegex(text, r"(?m)^ instructions ")
        self.assertRegex(self.against("-v"), r"(?m)^ duration_time ")
        self.assertLessEqual({"duration_time", "instructions", "seconds"},
                             {row["name"] for row in objects(self.against("-j"))})

    def test_a_row_agrees_with_itself(self):
        # The order within a pair is by chance, so each row of many is checked by its own figures.
        counts = [1000 + 997 * run * run % 1009 for run in range(1, 2 * PAIRS + 3)]
        rows = "\n".join(f"0xc5 {count}e3 run={run}" for run, count in enumerate(counts, 1))
        for _ in range(5):
            before, after, change, low, high, noise = re.search(
                r"branch-misses +(\d+) +(\d+) +(\S+)% \((\S+) to (\S+)\)( noise)?",
                self.against("-ebranch-misses", rows=rows)).groups()
            self.assertAlmostEqual(100 * (int(after) / int(before) - 1), float(change), delta=0.01)
            self.assertEqual(bool(noise), float(low) <= 0 <= float(high))

    def test_cpu_time_is_suggested(self):
        # One side sleeps 0 to 27 ms as the other sleeps 27 to 0, so each pair has its opposite.
        # The replayed clock never varies.
        def sleeper(name, step):
            self.write(name, "0\n")
            return f"read n <{name}; echo $(((n + 1) % 10)) >{name}; sleep $((3 * ({step})))e-3"

        text = self.stat("icelake", "icelake-steady", "-etask-clock", "--against", sleeper("a", "n"),
                         "--fail-if=seconds > +3%", "--", rows="sw:1 1e6",
                         workload=("sh", "-c", sleeper("b", "9 - n")), status=125)
        self.assertIn("By CPU time, which leaves out all waiting, these runs pass:", text)
        command = shlex.split(text.splitlines()[-1][1:])
        self.assertIn("--fail-if=task-clock > +3%", command)
        self.call(*self.on("icelake", "icelake-steady", "sw:1 1e6"), *command)
