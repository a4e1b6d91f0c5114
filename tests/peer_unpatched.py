# SPDX-License-Identifier: GPL-2.0
"""Patched beside unpatched perf. They differ only as Documentation/compatibility.md lists."""
import itertools
import os
import re
import subprocess

from abbreviations import UNNAMED, long_options, meaning
from rig import PERF, REPLAY, TOP, UNPATCHED, Case

MACHINES = (("skylake", "skylake-memory"), ("icelake", "icelake-steady"),
            ("alderlake", "icelake-steady"))
EVENTS = ([], ["-d"], ["-e", "{cycles,instructions}:u,cpu/event=0xc4,name=b/,faults,r10e"],
          ["-M", "TopdownL1"], ["-M", "TopdownL2", "--metric-only"], ["--topdown", "--metric-only"],
          ["--topdown", "--td", "2", "--metric-only"], ["--null"])
FORMATS = ([], ["-x;"], ["-j"])
SCOPES = ([], ["-r2"], ["-C0,1", "-A"], ["-a", "--per-core"], ["-a", "--per-socket"],
          ["-a", "--for-each-cgroup", "/"], ["-a", "-I10", "--interval-count=1", "--summary"])


def comparable(output, hybrid_columns):
    """Each line's words, less the listed differences and the real clock."""
    output = re.sub(r"(?ms)^ (suspect|invalid) \[.*?\n\n", "", output)
    lines = []
    for line in output.splitlines():
        if re.search(r"^# (suspect|invalid) |stalled.cycles|_cycles_idle| seconds ", line):
            continue
        # The planner spells its events by encoding.
        if line.startswith("WARNING: A requested CPU"):
            continue
        # A core's number of counters is that of the first event, whichever kind of core has it.
        # Unpatched, the other kind's columns have 0.0 for a max(..., 0) of no counts.
        if hybrid_columns and "S0-D0-C" in line:
            line = re.sub(r'(?<=[ ;"])(0\.0|[01])(?![.\d])', "", line)
        line = re.sub(r"[^;#,]*[;#,][^;#,]*CPUs  CPUs_utilized", "", line)
        line = re.sub(r', "runs" : .*?"seconds-stderr" : [\d.]+', "", line)
        line = re.sub(r"\d+\.\d{9}\b|\(\?\)|-?\b(nan|none|summary)\b|(?<=[ ;])/", "", line)
        # Text has more digits.
        line = re.sub(r"# +(\d+\.\d+)", lambda number: f"# {float(number[1]):.1f}", line)
        lines += [words] if (words := re.findall(r'[^\s;#"]+', line)) else []
    return lines


class Matrix(Case):
    def both(self, machine, counts, options, *ours):
        options = options if "-I10" in options else [*options, "true"]
        # Unpatched, a thread gets half of its core's recovery cycles even if it is alone.
        rows = "0x10d 0\n0x20010d 0" if machine == "skylake" else ""
        results = [subprocess.run([*self.on(machine, counts, rows), perf, "stat", *options],
                                  cwd=self.dir, env=self.env, capture_output=True, text=True)
                   for perf, options in ((UNPATCHED, options), (PERF, [*ours, *options]))]
        self.assertEqual(results[0].returncode, results[1].returncode)
        return [result.stderr for result in results]

    def test_options(self):
        for (machine, counts), *parts in itertools.product(MACHINES, EVENTS, FORMATS, SCOPES):
            options = sum(parts, [])
            with self.subTest([machine, *options]):
                theirs, ours = self.both(machine, counts, options, "--no-shadow-metrics")
                hybrid = machine == "alderlake" and "--topdown" in options
                self.assertEqual(comparable(theirs, hybrid), comparable(ours, hybrid))

    def test_shadow_metrics_only_fill_the_metric_columns(self):
        theirs, ours = self.both("skylake", "skylake-memory", ["-x;", "-e", "cycles,instructions"])
        self.assertEqual(ours, theirs[:-len(";\n")] + "0.50;insn per cycle\n")

    def test_every_abbreviation_keeps_its_meaning(self):
        """Only a prefix of an option that we add can have changed."""
        compared = 0
        for command in ("stat", "stat report", "record", "report", "diff", "annotate", "top"):
            command = command.split()
            added = long_options(PERF, command) - long_options(UNPATCHED, command)
            self.assertTrue(added, command)
            lacking = [name[2:] for name in added if name.startswith(("--bpf", "--tui"))]
            # "--no-x" can be abbreviated without its "no-", and any other option with one.
            names = {form for name in added for form in (name, "--no-" + name[2:], name.replace("--no-", "--"))}
            for prefix in sorted({name[:length] for name in names for length in range(3, len(name) + 1)}):
                # These are upstream's, but the unpatched perf is built without them.
                if any(name.startswith(prefix[2:].removeprefix("no-")[:3]) for name in lacking):
                    continue
                theirs = meaning(UNPATCHED, command, prefix)
                if theirs == UNNAMED:
                    self.assertIsNotNone(meaning(PERF, command, prefix), [*command, prefix])
                elif theirs:
                    compared += 1
                    self.assertEqual(meaning(PERF, command, prefix), theirs, [*command, prefix])
        self.assertGreater(compared, 10)

    def test_unpatched_perf_reads_our_recordings(self):
        self.stat("icelake", "icelake-steady", "record", "-o", "data", "--topdown", "-a")
        self.assertRegex(self.call(*self.on("icelake", None), UNPATCHED, "stat", "report", "-i",
                                   "data"), r"8000000000 +slots")


class UpstreamTests(Case):
    def test_suites(self):
        suites = ("Parse event definition strings", "Sysfs PMU tests", "PMU JSON event tests",
                  "Simple expression parser", "Parse and process metrics", "Synthesize stat",
                  "Event expansion for cgroups", "Roundtrip evsel", "Tool PMU", "Hwmon PMU")
        theirs, ours = (
            dict(re.findall(r"(?m)^ *[\d.]+: (.*?) *: (Ok|Skip|FAILED)",
                            subprocess.run([perf, "test", "-F", *suites], cwd=self.dir, text=True,
                                           errors="replace", capture_output=True).stderr))
            for perf in (UNPATCHED, PERF))
        passed = [name for name in theirs if theirs[name] == "Ok"]
        self.assertIn("Parse and process metrics", passed)
        self.assertHas(ours, dict.fromkeys(passed, "Ok"))

    def test_stat_shell_tests(self):
        self.needs_real_counters()
        passed = 0
        for script in sorted((TOP / "build/pristine/tools/perf/tests/shell").glob("stat[.+_]*sh")):
            if self.passes(script, UNPATCHED):
                passed += 1
                with self.subTest(script.name):
                    # stat.sh fails with any perf if a run of "true" is preempted and the one before was not.
                    tries = 4 if script.name == "stat.sh" else 1
                    self.assertTrue(any(self.passes(script, PERF) for _ in range(tries)))
        self.assertGreater(passed, 0)

    def passes(self, script, perf):
        (self.dir / "perf").unlink(missing_ok=True)
        (self.dir / "perf").symlink_to(perf)
        return not subprocess.run([script], cwd=self.dir, capture_output=True, env={
            **self.env, "PATH": f"{self.dir}:{self.env['PATH']}"}).returncode


class Coverage(Case):
    def coverage(self, machine, rows, perf):
        output = self.stat(machine, None, "-x;", rows=f"rough 1\nother 0.002\n{rows}", perf=perf)
        return {row[2]: float(row[4]) for row in (line.split(";") for line in output.splitlines())
                if len(row) > 4 and row[2] in ("cpu-cycles", "instructions", "branches") and row[4]}

    def test_a_plain_run_counts_as_much_as_before(self):
        for machine, counters in (("skylake", 4), ("skylake-nosmt", 8), ("icelake", 8),
                                  ("sapphirerapids", 8)):
            for watchdog in (0, 1):
                rows = f"counters {counters}\nwatchdog {watchdog}"
                theirs, ours = (self.coverage(machine, rows, perf) for perf in (UNPATCHED, PERF))
                self.assertEqual(len(theirs), 3)
                for event, percent in theirs.items():
                    self.assertGreaterEqual(ours[event], percent - 1, (machine, watchdog, event))


class Toplev(Case):
    def test_same_numbers_with_either_perf(self):
        if not os.environ.get("TOPLEV"):
            self.skipTest("TOPLEV does not give its path")
        outputs = [self.call(*self.on("icelakex", "icelake-steady"), "env", f"PERF={perf}",
                             REPLAY / "as-toplev", os.environ["TOPLEV"], "-l3", "-v", "-x,",
                             "true") for perf in (UNPATCHED, PERF)]
        self.assertIn("Backend_Bound,40.0", outputs[0])
        self.assertEqual(*outputs)
