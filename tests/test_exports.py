# SPDX-License-Identifier: GPL-2.0
"""--folded and --firefox: their totals are the table's, also as Mozilla's reader has them."""
import collections
import json
import os
import unittest

import traces
from recording import CYCLES, Recording
from rig import PERF, TOP, Case
from test_recording import rows

READER = os.environ.get("PROFILER_CLI", str(TOP / "build/profiler-cli/run"))
ODD = 'a;b\nc "d"'


def example():
    """100 ms on the main thread, and a worker that nothing waits for."""
    trace = traces.Trace(("app", "worker"))
    trace.run("main > parse", 10)
    start = trace.now[0]
    trace.run("main > parse > +next_token", 20)
    trace.wait("main > save", 65, traces.DISK)
    trace.mark("job", start)
    trace.run(f"main > {ODD}", 5)
    trace.run("background", 30, thread=1)
    return trace


def stacks_of(profile, thread):
    """The weight of each stack of names, with its category."""
    shared, weights = profile["shared"], collections.Counter()
    frames, stacks = shared["frameTable"], shared["stackTable"]
    for stack, weight in zip(thread["samples"]["stack"], thread["samples"]["weight"], strict=True):
        if stack is None:
            continue
        names = [profile["meta"]["categories"][frames["category"][stacks["frame"][stack]]]["name"]]
        while stack is not None:
            names.insert(0, shared["stringArray"][shared["funcTable"]["name"][frames["func"][stacks["frame"][stack]]]])
            stack = stacks["prefix"][stack]
        weights[tuple(names)] += weight
    return {names: round(weight, 6) for names, weight in weights.items()}


class Exports(Case):
    def export(self, *options):
        text = self.call(PERF, "report", "--json", "--folded", "folded", "--firefox", "profile.json", *options)
        lines = (self.dir / "folded").read_text().splitlines()
        self.folded = {line.rpartition(" ")[0]: int(line.rpartition(" ")[2]) for line in lines}
        self.assertEqual(len(self.folded), len(lines))
        self.profile = json.loads((self.dir / "profile.json").read_text())
        return text

    def test_a_trace(self):
        example().write(self.dir / "perf.data")
        self.assertEqual(rows(self.export()), {"all": 0.1, "parse": 0.03, "save": 0.065, ODD: 0.005})
        self.assertEqual(self.folded, {"app;main;parse": 10e6, "app;main;parse;next_token": 20e6,
                                       "app;main;save": 65e6, 'app;main;a:b?c "d"': 5e6})
        main, worker = self.profile["threads"]
        self.assertEqual(stacks_of(self.profile, main), {
            ("main", "parse", "User"): 10, ("main", "parse", "next_token", "User"): 20,
            ("main", "save", "Disk"): 65, ("main", ODD, "User"): 5})
        self.assertEqual(stacks_of(self.profile, worker), {("background", "Off the critical path"): 0})
        self.assertHas(worker, {"name": "worker", "processName": "./app --serve", "pid": "4242", "tid": 4243})
        self.assertHas(main["markers"], {"startTime": [10], "endTime": [95]})
        self.assertEqual(main["samples"]["time"], sorted(main["samples"]["time"]))

    def test_a_region_and_a_filter(self):
        example().write(self.dir / "perf.data")
        self.export("--region", "job")
        self.assertEqual(self.folded, {"app;main;parse;next_token": 20e6, "app;main;save": 65e6})
        self.export("--symbols", "save")
        self.assertEqual(self.folded, {"app;main;save": 65e6})

    def test_any_recording_with_call_chains(self):
        recording = Recording(self.dir / "perf.data", ["main", "hot", "cold"], {CYCLES: 1}, chains=True, times=True)
        recording.add("hot", {CYCLES: 30}, ["main"], seconds=1)
        recording.add("cold", {CYCLES: 10}, ["hot", "main"], seconds=2)
        recording.write()
        self.export()
        self.assertEqual(self.folded, {"app;main;hot": 30e6, "app;main;hot;cold": 10e6})
        (thread,) = self.profile["threads"]
        self.assertEqual(stacks_of(self.profile, thread),
                         {("main", "hot", "Running"): 30e6, ("main", "hot", "cold", "Running"): 10e6})
        self.assertEqual(thread["samples"]["time"][-1], 1000)

    def test_they_replace_only_their_own_kind(self):
        example().write(self.dir / "perf.data")
        self.export()
        self.export()
        for option, name in ("--folded", "profile.json"), ("--firefox", "folded"), ("--folded", "perf.data"):
            before = (self.dir / name).read_bytes()
            self.assertIn(name, self.call(PERF, "report", option, name, status=None))
            self.assertEqual((self.dir / name).read_bytes(), before)
        self.assertIn("No space left", self.call(PERF, "report", "--folded", "/dev/full", status=None))

    def test_locate_writes_what_its_recording_gives(self):
        self.needs_real_counters()
        self.call(PERF, "stat", "--locate", "--folded", "live", "--firefox", "live.json", "sleep", "0.1")
        self.export("-i", "perf-locate.data")
        self.assertCountEqual((self.dir / "live").read_text().splitlines(),
                              (self.dir / "folded").read_text().splitlines())
        self.assertGreater(sum(self.folded.values()), 0.1e9)
        self.assertEqual(stacks_of(self.profile, self.profile["threads"][0]),
                         stacks_of(live := json.loads((self.dir / "live.json").read_text()), live["threads"][0]))

    @unittest.skipUnless(os.access(READER, os.X_OK), "needs Mozilla's profiler-cli: run scripts/profiler-cli")
    def test_mozillas_reader(self):
        example().write(self.dir / "perf.data")
        self.export()
        self.env["PROFILER_CLI_SESSION_DIR"] = str(self.dir / "sessions")
        self.addCleanup(self.call, READER, "stop", "--all")
        # It waits only half a second for its daemon, which goes on starting.
        self.call("sh", "-c", '"$0" load profile.json --session test; for i in $(seq 100); do'
                              ' "$0" profile info --session test && exit; sleep 0.2; done; exit 1', READER)
        thread = "--session", "test", "--thread", "t-0"
        functions = json.loads(self.call(READER, "thread", "functions", *thread, "--json"))["functions"]
        self.assertEqual({row["name"]: (round(row["selfSamples"], 6), round(row["totalSamples"], 6)) for row in functions},
                         {"main": (0, 100), "parse": (10, 30), "next_token": (20, 20), "save": (65, 65), ODD: (5, 5)})
        self.assertRegex(self.call(READER, "thread", "markers", *thread), r"job .*85")
