# SPDX-License-Identifier: GPL-2.0
"""One engine: whatever the source, the layout and the other options, the values are the same."""
import csv
import itertools
import os
import re
import signal
import subprocess
import time
from pathlib import Path

from rig import LEVEL1, PERF, Case, level1, nodes, objects

# Those that can go with any other, or else have to be refused with a reason.
OPTIONS = ("--topdown", "--td-all", "--td-level=2", "--td-format=tree", "--td-format=flat",
           "--svg=out.svg", "--drilldown", "--no-multiplex", "--bottlenecks", "--td-top=1",
           "--td-no-counts", "--prometheus=out.prom", "--against=true", "--baseline=good",
           "--fail-if=seconds>60", "-n", "-x,", "-j", "-r2", "-aA", "-I1000", "--metric-only",
           "-ecycles", "-MTopdownL1", "-aG/", "--quiet", "--per-thread", "--table", "--wall-clock",
           "--locate")
PARANOID = Path("/proc/sys/kernel/perf_event_paranoid")
RERUNS = {"--drilldown", "--no-multiplex"}
COMPARISONS = {"--against", "--baseline", "--fail-if"}
TREES = {"--topdown", "--td-all", "--td-format", "--svg", "--drilldown", "--bottlenecks", "--td-top",
         "--td-no-counts", "--prometheus", "--locate"}
# As cmd/options/rules.c and the manual have it: none of the first goes with any of the second.
EXCLUDED = (({"--svg", "--drilldown", "--bottlenecks", "--td-top", "--prometheus", "--locate"}, {"-n"}),
            (RERUNS | {"--locate"}, {"-I1000", "--per-thread"}),
            ({"--against"}, RERUNS | {"--baseline", "-I1000", "--table"}),
            ({"--wall-clock"}, {"-aA", "-aG/", "--per-thread", "--td-format=flat"}),
            # The baseline is of a task, so it has no CPUs.
            ({"--baseline"}, {"-aA"}))


def status_of(pair):
    """129 for a mistake that we refuse, and 22 for one that unpatched perf refuses too."""
    used = {*pair, *(option.partition("=")[0] for option in pair)}
    if any(used & these and used & those for these, those in EXCLUDED):
        return 129
    if "-aG/" in used and not used & (TREES | {"-ecycles"}):
        return 129
    # --per-thread needs -p, -t or -a, and --table needs -r.
    if ("--per-thread" in used and "-aA" not in used or "--table" in used and "-r2" not in used or
            used >= {"-x,", "-j"} or used >= {"-r2", "--metric-only"}):
        # A bisection must not take it for a verdict.
        return 129 if used & COMPARISONS else 22
    # The counters are replayed, but whether all CPUs may be sampled is the real kernel's word.
    if "--locate" in used and used & {"-aA", "-aG/"} and os.geteuid() and int(PARANOID.read_text()) > 0:
        return 1
    return 0


def shares(layout, output):
    """Level 1 from any layout."""
    if layout == ["-j", "--td-format=tree"]:
        return level1(objects(output)[0])
    if layout == ["-x,", "--td-format=tree"]:
        rows = csv.DictReader(line for line in output.splitlines() if not line.startswith("#"))
        found = {row["name"]: row["value"] for row in rows}
    elif layout == ["-j"]:
        found = {key.split()[-1]: value for key, value in objects(output)[0].items()}
    elif layout:
        names, values = [line for line in output.splitlines() if re.search(r"tma_|^\W*\d+\.\d\W", line)][:2]
        found = dict(zip(re.findall(r"tma_\w+", names), re.findall(r"\d+\.\d", values)))
    else:
        found = dict(re.findall(r"(tma_\w+) +([\d.]+)%", output))
    return [float(found[name]) for name in LEVEL1]


class SameValues(Case):
    def test_live_recorded_and_saved_in_every_layout(self):
        for machine, counts, expected in (("icelake", "icelake-steady", [20.0, 10.0, 40.0, 30.0]),
                                          ("skylake", "skylake-memory", [5.0, 3.0, 77.0, 15.0])):
            events = self.stat(machine, counts, "--td-events", workload=()).strip()
            self.stat(machine, counts, "record", "-o", "data", "--topdown")
            for name, form in (("text", []), ("csv", ["-x;"]), ("json", ["-j"])):
                self.stat(machine, counts, "-e", events, *form, "-o", name)
            self.stat(machine, counts, "--topdown", "-j", "--td-format=tree", "-o", "tree")
            for layout in ([], ["-x,"], ["-j"], ["--td-format=flat"], ["-x,", "--td-format=tree"],
                           ["-j", "--td-format=tree"]):
                outputs = {"live": self.stat(machine, counts, "--topdown", *layout)}
                for name in ("data", "text", "csv", "json", "tree"):
                    outputs[name] = self.call(PERF, "stat", "report", name, "--topdown",
                                              "--cpu-model", machine, *layout)
                for source, output in outputs.items():
                    with self.subTest([machine, source, *layout]):
                        self.assertEqual(shares(layout, output), expected)

    def test_output_options_do_not_change_what_is_counted(self):
        def counted(*options):
            self.stat("icelake", "icelake-steady", "--topdown", "--td-level=2", *options)
            return [(row["config"], row["leader"]) for row in self.opened() if row["run"] == "1"]

        for options in (["-x,"], ["-x,", "--svg=out.svg"], ["-j", "--td-format=tree"]):
            self.assertEqual(counted(*options), counted(), options)

    def test_what_rests_on_a_withheld_value_is_withheld(self):
        # Retiring alone is more than all the slots.
        options = ("skylake", "skylake-memory", "-M", "TopdownL1,tma_bottleneck_useful_work")
        self.assertRegex(self.stat(*options), r"\d %  tma_bottleneck_useful_work|\d +tma_bottleneck_useful")
        self.stat(*options, "--fail-if", "tma_bottleneck_useful_work > 1000",
                  rows="0x19c 1.1e10\n0x2c2 9e9\n0x10e 9e9", status=125)

    def test_nothing_asked_for_vanishes(self):
        self.stat("skylake", "skylake-memory", "--topdown", "-j", "--td-format=tree", "-o", "saved")
        self.assertIn("tma_info_thread_ipc", self.call(PERF, "stat", "report", "saved", "--topdown",
                                                       "-j", "-M", "tma_info_thread_ipc"))
        self.assertRegex(self.stat("icelake", "icelake-steady", "--td-format=tree", "-x,", "-e",
                                   "branches"), r"branches.*40000000")


class Options(Case):
    def test_every_pair_works_or_is_refused(self):
        self.stat("icelake", "icelake-steady", "--topdown", "-j", "--td-format=tree", "-o", "good")
        start = self.on("icelake", "icelake-steady")
        for pair in itertools.combinations(OPTIONS, 2):
            with self.subTest(pair):
                done = subprocess.run([*start, PERF, "stat", *pair, "true"], cwd=self.dir, env=self.env,
                                      capture_output=True, text=True, errors="replace")
                self.assertEqual(done.returncode, status_of(pair), done.stderr)
                self.assertTrue(not done.returncode or done.stderr.strip() or "--quiet" in pair)

    def test_cgroups_go_with_whatever_implies_topdown(self):
        for option in ("--drilldown", "--td-format=tree", "--bottlenecks"):
            (tree,) = objects(self.stat("icelake", "icelake-steady", "-a", "-G", "/", "-j", option))
            self.assertEqual((tree["cgroup"], nodes(tree)["tma_retiring"]), ("/", 30.0))

    def test_a_level_alone_is_not_ignored_in_silence(self):
        self.assertIn("no effect", self.stat("icelake", "icelake-steady", "--td-level=3"))


class Signals(Case):
    def start(self, *options, **more):
        perf = subprocess.Popen([*self.on("icelakex-224", "icelake-steady"), PERF, "stat", "-a",
                                 *options], cwd=self.dir, env=self.env, **more)
        self.addCleanup(perf.kill)
        return perf

    def test_replay_leaves_perf_no_child(self):
        """Its SIGCHLD would end the run. This grep is slow to exit, as any is on a busy machine."""
        (self.dir / self.write("grep", '#!/bin/sh\n/bin/grep "$@"\nexec sleep 0.3 >&-\n')).chmod(0o755)
        self.env["PATH"] = f"{self.dir}:{self.env['PATH']}"
        rows = self.stat("icelake", "icelake-steady", "-x;", "-a", "-ecycles", "-I200", "--interval-count=4")
        self.assertEqual(rows.count(";cycles;"), 4, rows)

    def test_sigterm_ends_a_write_to_a_full_pipe(self):
        for options in ([], ["--svg=out.svg"]):
            perf = self.start("-A", "-I1", "--topdown", *options, stderr=subprocess.PIPE)
            while "pipe" not in open(f"/proc/{perf.pid}/wchan").read() and perf.poll() is None:
                time.sleep(0.01)
            perf.terminate()
            self.assertEqual(perf.wait(60), -signal.SIGTERM)
            perf.stderr.close()

    def test_sigterm_finishes_the_picture(self):
        perf = self.start("-I10", "--svg=out.svg", stderr=subprocess.PIPE)
        perf.stderr.readline()
        os.kill(perf.pid, signal.SIGTERM)
        perf.communicate()
        self.assertTrue((self.dir / "out.svg").read_text().rstrip().endswith("</svg>"))
