# SPDX-License-Identifier: GPL-2.0
"""Top-down by function, on made-up samples; and record and --locate, on the replay rig's timer."""
import math
import random
import re
import struct
from xml.etree import ElementTree

import recording as made_up
from recording import Recording, expected
from rig import LEVEL1, PERF, Case, level1, nodes, objects

PROGRAM = {"chase": (6000, [5, 3, 82, 10]), "parse": (3000, [25, 45, 10, 20]),
           "sum": (1000, [4, 2, 14, 80])}
SPIN = """volatile long sink;
__attribute__((noinline)) void hot(long n) { while (n--) sink += n; }
int main(void) { hot(150000000); }
"""


def poisson(dice, mean):
    if mean > 100:
        return round(dice.gauss(mean, math.sqrt(mean)))
    count, left = 0, mean - dice.expovariate(1)
    while left > 0:
        count, left = count + 1, left - dice.expovariate(1)
    return count


class Report(Case):
    def record(self, program=None, more=b"", **options):
        program = program or PROGRAM
        recording = Recording(self.dir / "perf.data", [*program, "main"], **options)
        for cpu, (name, (cycles, shares)) in enumerate(program.items()):
            recording.add(name, expected(cycles, shares), ["main"], cpu)
        recording.records.append(more)
        recording.write()

    def rows(self, *options):
        return {row["scope"]: row
                for row in objects(self.call(PERF, "report", "--topdown", "--json", *options))}

    def test_each_function_has_its_own_shares(self):
        self.record()
        rows = self.rows()
        self.assertEqual(list(rows), ["all", "chase", "parse", "sum"])
        for name, (cycles, shares) in PROGRAM.items():
            self.assertEqual(level1(rows[name]), shares)
            self.assertHas(rows[name], {"dso": "app", "cycles-percent": cycles / 100, "verdict": "ok"})
        self.assertEqual([row["bottleneck"] for row in rows.values()],
                         [f"tma_{name}" for name in ("backend_bound", "backend_bound",
                                                     "bad_speculation", "retiring")])
        # 0.6 x 82 + 0.3 x 10 + 0.1 x 14.
        self.assertEqual(nodes(rows["all"])["tma_backend_bound"], 53.6)
        self.assertRegex(self.call(PERF, "report", "--topdown"),
                         r"60.00% +5.0 \+-0.2 .* 82.0 \+-1.\d .* 0.50  backend_bound +chase \[app\]")

    def test_groups_that_one_event_samples(self):
        """With :S, perf_metrics can be read too. Each sample is a million cycles."""
        slots, retiring, speculation, frontend, backend = 0x400, 0x8000, 0x8100, 0x8200, 0x8300
        metrics = dict.fromkeys((slots, made_up.CYCLES, retiring, speculation, frontend, backend), 1)
        for events, checks in ((made_up.EVENTS, set()), (metrics, {"uncorrected"})):
            recording = Recording(self.dir / "perf.data", PROGRAM, events)
            for name, (cycles, shares) in PROGRAM.items():
                counts = {event: 1e6 * samples * made_up.EVENTS[event]
                          for event, samples in expected(1, shares).items()}
                counts.update(zip((slots, frontend, speculation, backend, retiring),
                                  (5e4 * share for share in (100, *shares))))
                for _ in range(cycles):
                    recording.add_group(name, counts)
            recording.write()
            rows = self.rows()
            for name, (cycles, shares) in PROGRAM.items():
                self.assertEqual(level1(rows[name]), shares)
                self.assertEqual(rows[name]["cycles-percent"], cycles / 100)
                self.assertEqual({finding["check"] for finding in rows[name]["findings"]}, checks)

    def test_sort_keys_and_filters(self):
        self.record(cpus=True)
        self.assertEqual(list(self.rows("--sort", "dso")), ["all", "app"])
        self.assertEqual(level1(self.rows("--sort", "cpu")["CPU1"]), PROGRAM["parse"][1])
        self.assertEqual(level1(self.rows("--symbols", "sum")["all"]), PROGRAM["sum"][1])
        self.assertEqual(list(self.rows("--td-top", "1"))[:2], ["all", "chase"])

    def test_what_is_missing_gets_its_command(self):
        self.record()
        for options, advice in ((["--sort=cpu"], "--sample-cpu"), (["--sort=cgroup"], "cgroup"),
                                (["--td-level=2"], "record --topdown --td-level 2")):
            self.assertIn(advice, self.call(PERF, "report", "--topdown", *options, status=None))
        self.record(events={made_up.CYCLES: 1})
        self.assertIn("record --topdown", self.call(PERF, "report", "--topdown", status=None))

    def test_few_samples_name_no_bottleneck(self):
        self.record({**PROGRAM, "rare": (10, [5, 5, 80, 10])})
        rare = self.rows()["rare"]
        self.assertHas(rare, {"verdict": "suspect", "bottleneck": None})
        self.assertRegex(rare["findings"][0]["message"], r"record \d+ times as long")

    def test_no_share_without_a_sample_of_what_it_divides_by(self):
        for event in made_up.EVENTS:
            recording = Recording(self.dir / "perf.data", ["once"])
            recording.add("once", {event: 1})
            recording.write()
            self.assertNotIn("nan", self.call(PERF, "report", "--topdown"))
            if event != made_up.SLOTS:
                self.assertEqual(level1(self.rows()["once"]), [None] * 4, hex(event))

    def test_a_filter_that_leaves_nothing(self):
        self.record()
        self.assertIn("no samples", self.call(PERF, "report", "--topdown", "--symbols=none", status=1))

    def test_lost_samples_and_throttling(self):
        for check, more in (("lost-samples", made_up.record(2, struct.pack("<QQ", 1, 9000))),
                            ("throttled", made_up.record(5, struct.pack("<QQQ", 1, 1, 1)))):
            self.record(more=more)
            self.assertIn(f"suspect [{check}]", self.call(PERF, "report", "--topdown"))

    def test_events_that_cannot_have_fitted(self):
        self.record(events={**made_up.EVENTS, **{0x1d1 + (n << 24): 1 for n in range(1, 6)}})
        self.assertIn("untimed", [finding["check"] for finding in self.rows()["all"]["findings"]])

    def test_stated_errors_cover_the_truth(self):
        """Simulated: Poisson counts, with means from none to thousands."""
        dice = random.Random(1)
        for cycles, most in ((4, 1), (15, 1), (60, 1), (1000, 0.98)):
            truths = {}
            for number in range(400):
                parts = [dice.random() ** 2 for _ in LEVEL1]
                truths[f"f{number}"] = [100 * part / sum(parts) for part in parts]
            recording = Recording(self.dir / "perf.data", truths)
            for name, shares in truths.items():
                recording.add(name, {event: poisson(dice, mean)
                                     for event, mean in expected(cycles, shares).items()})
            recording.write()
            within = [abs(node["value"] - true) <= 2 * node["stderr"]
                      for name, row in self.rows().items() if name != "all"
                      for node, true in zip(row["nodes"], truths[name]) if node["value"] is not None]
            self.assertGreater(len(within), 1000)
            self.assertTrue(0.93 <= sum(within) / len(within) <= most, (cycles, sum(within), len(within)))

    def test_pictures(self):
        name = "std::vector<int>::push<&'a T>" + "x" * 300
        for chains in (False, True):
            self.record({**PROGRAM, name: PROGRAM["sum"]}, chains=chains)
            self.call(PERF, "report", "--topdown", "--svg", "out.svg")
            boxes = {group[0].text.split("\n")[0]: group[1] for group in
                     ElementTree.parse(self.dir / "out.svg").iterfind(".//{*}g") if len(group) > 1}
            self.assertAlmostEqual(float(boxes["chase"].get("width")) / float(boxes["parse"].get("width")),
                                   2, delta=0.02)
            self.assertIn(name, boxes)
            self.assertEqual("main" in boxes, chains)


class Record(Case):
    def setUp(self):
        super().setUp()
        self.needs_real_counters()
        self.call("gcc", "-O1", "-g", "-o", "spin", self.write("spin.c", SPIN))

    def test_only_what_can_be_sampled_is(self):
        for machine, counts, counters in (("skylake", "skylake-memory", 4),
                                          ("icelake", "icelake-steady", 8),
                                          ("spr-guest", "icelake-steady", 8),
                                          ("alderlake", "icelake-steady", 6)):
            for level in "12":
                with self.subTest([machine, level]):
                    self.call(*self.on(machine, counts, f"counters {counters}\nwatchdog 1\nparanoid 2"),
                              PERF, "record", "-operf.data", "--topdown", "--td-level", level, "true")
                    events = self.call(PERF, "evlist", "-v")
                    self.assertNotRegex(events, r"any=1|topdown-|\bfreq: 1")
                    self.assertGreater(len(re.findall(r"sample_freq }: \d{3,}", events)), 5)

    def test_the_recording_gives_the_shares(self):
        self.call(*self.on("icelake", "icelake-steady"), PERF, "record", "-operf.data", "--topdown", "-F", "20000",
                  "./spin")
        (hot,) = [row for row in objects(self.call(PERF, "report", "--json", "--cpu-model=icelake"))
                  if row["scope"] == "hot"]
        for share, true in zip(level1(hot), (20, 10, 40, 30)):
            self.assertAlmostEqual(share, true, delta=6)
        self.assertIn("-- ./spin", self.call(PERF, "report", "--topdown", "--td-level=2",
                                             "--cpu-model=icelake", status=None))

    def test_locate(self):
        for rows, event in (("", "l3_miss:pp"), ("pebs 0", "l3_miss,")):
            text = self.stat("skylake-nosmt", "skylake-memory", "--locate", "--drilldown",
                             workload=["./spin"], rows=f"0x20d1 2e8\n{rows}")
            self.assertRegex(text, rf"Lines, in shares of \S*{event}[^%]*% +spin.c:2 in hot")
            self.assertTrue((self.dir / re.search(r"recording is in (\S+)\.\n", text)[1]).exists())

    def test_locate_without_a_sample(self):
        text = self.stat("skylake-nosmt", "skylake-memory", "--locate", "--drilldown", rows="0x20d1 0")
        self.assertRegex(" ".join(text.split()), r"l3_miss\S* had no sample, so tma_dram_bound has no lines")
        self.assertNotIn("Lines, in shares of", text)

    def test_locate_without_an_event(self):
        # Two thirds of the slots go to the other thread, for which no event stands.
        rows = ("0x76 3e9\n0xc0 3e9\n0x1000001a0 0.9e9\n0x100001ea0 0.9e9\n0x1000060a0 12e9\n"
                "0x7aa 4.2e9\n0xc1 4.2e9")
        self.assertRegex(self.stat("amdzen4", None, "--locate", workload=["./spin"], rows=rows),
                         r"(?s)smt_contention[^\n]*<==.*Lines, each with.* spin.c:2 in hot ")
