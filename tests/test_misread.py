# SPDX-License-Identifier: GPL-2.0
"""Saved output is read whole and right, or refused. It is never misread in silence."""
import itertools
import re
import subprocess
import time

from rig import PERF, TOP, Case, level1, objects

TEXT = (" Performance counter stats for './app':\n\n{:18,}      page-faults\n"
        "             7,000      context-switches\n\n       {}.000000000 seconds time elapsed\n")
CSV = "{},,page-faults,{}000,100.00,,\n7000,,context-switches,1000,100.00,,\n"
JSON = ('{{"counter-value" : "{}.000000", "unit" : "", "event" : "page-faults", "event-runtime" : {}000}}\n'
        '{{"counter-value" : "7000.000000", "unit" : "", "event" : "context-switches"}}\n')
DIFFS = {
    "diff": ["diff"], "diff -u": ["diff", "-u"], "diff, coloured": ["diff", "--color=always"],
    "git diff, coloured": ["git", "diff", "--no-index", "--color=always"],
}


class Diffs(Case):
    """50 page faults become 75, which is +50 %."""

    def diff(self, layout, tool):
        files = self.write("a", layout.format(50, 1)), self.write("b", layout.format(75, 2))
        return self.call(*DIFFS[tool], *files, status=1)

    def assertChange(self, output):
        (row,) = [row for row in objects(output) if row.get("name") == "page-faults"]
        self.assertHas(row, {"before": 50, "after": 75, "change-percent": 50})

    def test_every_diff_of_every_format(self):
        for layout, tool, quote in itertools.product((TEXT, CSV, JSON), DIFFS, ("", "> ")):
            with self.subTest([layout[:12], tool, quote]):
                self.assertChange(self.report(re.sub(r"(?m)^", quote, self.diff(layout, tool)), "-j"))

    def test_a_blank_after_the_signs(self):
        self.assertChange(self.report("- 50 page-faults\n+ 75 page-faults\n", "-j"))

    def test_after_much_other_text(self):
        for tool in DIFFS:
            self.assertChange(self.report("compiling the next file\n" * 60000 + self.diff(TEXT, tool), "-j"))

    def test_however_the_bytes_arrive(self):
        text = self.diff(TEXT, "git diff, coloured").encode()
        for size in (1, 7, 90):
            with subprocess.Popen([PERF, "stat", "report", "-j", "-i", "-"], stdin=subprocess.PIPE, bufsize=0,
                                  stderr=subprocess.PIPE, env=self.env) as perf:
                for at in range(0, len(text), size):
                    perf.stdin.write(text[at:at + size])
                    time.sleep(0.001)
                perf.stdin.close()
                self.assertChange(perf.stderr.read().decode())

    def test_a_list_is_no_diff(self):
        output = self.report("- 3 things got worse\n+ 4 got better\n" + TEXT.format(50, 1), "-x;")
        self.assertRegex(output, r"(?m)^50;;page-faults")

    def test_a_diff_by_words(self):
        self.assertIn("--word-diff", self.report("  [-50-]{+75+} page-faults\n 7,000 cs\n", status=1))

    def test_too_long(self):
        self.assertIn("1 MiB", self.report("-  50 page-faults\n" * 70000 + "+  75 page-faults\n", status=1))


class Damage(Case):
    def test_an_empty_count_in_any_layout(self):
        for place, event in itertools.product(("", "{}.000100000,", "{}.000100000,CPU0,", "{}.000100000,S0,2,"),
                                              ("page-faults", "my_event")):
            rows = [f"{place.format(1 + n // 2)}{count},,{name},1000000000,100.00,,\n" for n, (count, name) in
                    enumerate(((5, "cs"), (9, event), (5, "cs"), ("", event)))]
            with self.subTest([place, event]):
                self.assertIn(":4: ", self.report("".join(rows), "--fail-if", "cs > 99", status=125))

    def test_a_stray_number_is_not_taken_for_the_count(self):
        output = self.report(TEXT.format(50, 1).replace("  7,000", "0 7,000"), "-x;")
        self.assertIn(":4: this looks like a count", output)
        self.assertNotIn("context-switches", output)

    def test_no_count_after_the_number_of_cpus(self):
        for count in ("", "n/a"):
            self.assertIn(":1: ", self.report(f"S0,2,{count},msec,cpu-clock,1000,100.00,,\n", status=1))

    def test_a_spreadsheets_quotes_and_separator(self):
        for row in ('"  1.000100000","70","","cpu/event=0x3c,umask=0x0/","1000","100.00","",""',
                    "1.000100000;70;;cpu/event=0x3c;umask=0x0/;1000;100.00;;"):
            self.assertIn("|70||cpu/event=0x3c,umask=0x0/|", self.report(row + "\n", "-x|"))

    def test_json_by_function(self):
        self.call("python3", TOP / "tests/recording.py", "perf.data")
        saved = self.call(PERF, "report", "--topdown", "--json")
        self.assertIn("by function", self.report(saved, "--topdown", "--fail-if", "tma_backend_bound > 40%",
                                                 status=125))

    def test_a_recording_of_samples(self):
        self.call("python3", TOP / "tests/recording.py", "perf.data")
        self.assertIn("'perf report'", self.call(PERF, "stat", "report", status=1))


class ReadBack(Case):
    def test_every_format_and_scope(self):
        """icelake-steady is 20, 10, 40 and 30 % in every scope and interval, and so in their sum."""
        formats = ([], ["-x,"], ["-j"], ["--metric-only"], ["-x,", "--td-format=tree"], ["-j", "--td-format=tree"],
                   ["-j", "--td-no-counts"])
        scopes = ([], ["-r2"], ["-a"], ["-a", "-A"], ["-a", "--per-core"], ["-a", "--per-socket"],
                  ["-a", "-A", "--td-top=2"], ["-a", "-A", "-I20", "--interval-count=2"],
                  ["-a", "-I20", "--interval-count=2", "--summary"])
        for layout, scope in itertools.product(formats, scopes):
            if layout + scope == ["--metric-only", "-r2"]:  # perf has always refused that
                continue
            with self.subTest(layout + scope):
                saved = self.stat("icelake", "icelake-steady", "--topdown", *layout, *scope)
                trees = objects(self.report(saved, "--topdown", "-j", "--td-format=tree"))
                self.assertEqual({tuple(level1(tree)) for tree in trees}, {(20, 10, 40, 30)})
                self.report(saved, "--topdown", "--fail-if", "tma_backend_bound > 39%", status=1)


class RepeatedLabels(Case):
    def test_only_a_label_that_may_hide_events_is_a_finding_wherever_it_is(self):
        cycles, uops = "2000000000 cycles\n", "1000000000 idq_dsb_uops\n"
        for above in "", "3000000000 instructions\n":
            self.assertNotIn("repeated-label", self.report(above + cycles * 2))
            self.assertIn("idq_dsb_uops is repeated", self.report(above + cycles * 2 + uops * 2))
