# SPDX-License-Identifier: GPL-2.0
"""One profile behind every view, and perf report's filters on it. The runs are made up."""
import re
import struct
from xml.etree import ElementTree

from recording import CALLCHAIN
from rig import PERF, objects, unwrapped
from test_browse import Terminal
from traces import DISK, IDENTIFIER_IP_TID_TIME_PERIOD, PID, SLEEP, Trace, numbers

# In milliseconds, which are no round parts of their sum.
TIMES = {"parse": 311, "lookup": 197, "save": 143, "pause": 59}
WHOLE = sum(TIMES.values())
MISPREDICTED, COMPUTING = 1, 7
FIRST_SAMPLE_TYPE = 128 + 24


def run(trace=None, **changes):
    times, trace = {**TIMES, **changes}, trace or Trace()
    trace.run("main > load > parse > +next_token", times["parse"])
    trace.wait("main > save", times["save"], DISK)
    trace.run("main > lookup", times["lookup"])
    trace.wait("main > pause", times["pause"], SLEEP)
    return trace


class Profile(Terminal):
    def setUp(self):
        super().setUp()
        run().write(self.dir / "perf.data")
        # As in a real recording, the first event has call chains.
        with open(self.dir / "perf.data", "r+b") as file:
            file.seek(FIRST_SAMPLE_TYPE)
            file.write(struct.pack("<Q", IDENTIFIER_IP_TID_TIME_PERIOD | CALLCHAIN))

    def table(self, *options):
        """Each row's milliseconds."""
        return {row["scope"]: round(1000 * row["seconds"], 6)
                for row in objects(self.call(PERF, "report", "--wall-clock", "--json", *options))}

    def boxes(self, *options):
        self.call(PERF, "report", "--svg", "out.svg", *options)
        titles = ElementTree.parse(self.dir / "out.svg").iterfind(".//{*}g/{*}title")
        return {found[1]: (float(found[2]), float(found[3])) for title in titles
                if (found := re.match(r"(.*)\n([\d.]+)% of all, ([\d.]+) ms", title.text))}


class Agreement(Profile):
    def test_table_sites_flame_graph_list_and_diff(self):
        percents = {name: round(100 * ms / WHOLE, 2) for name, ms in TIMES.items()}
        self.assertEqual(self.table(), {"all": WHOLE, **TIMES})
        text = self.call(PERF, "report", "--wall-clock")
        self.assertEqual({name: float(percent)
                          for percent, name in re.findall(r"([\d.]+)% .* (\w+) \[app\]", text)}, percents)

        (located,) = objects(self.call(PERF, "report", "--locate", "--json"))
        self.assertEqual({site["symbol"]: site["elapsed-percent"] for site in located["sites"]}, percents)

        boxes = self.boxes()
        self.assertEqual({name: boxes[name] for name in TIMES},
                         {name: (float(f"{100 * ms / WHOLE:.3g}"), ms) for name, ms in TIMES.items()})

        self.start(PERF, "report", "--wall-clock", "--tui")
        screen = self.screen(r"(?s)pause.*keys")
        self.assertEqual({name: float(percent)
                          for percent, name in re.findall(r"([\d.]+)% .*\[\.\] (\w+)", screen)}, percents)

        run(lookup=400).write(self.dir / "after.data")
        rows = objects(self.call(PERF, "diff", "--wall-clock", "--json", "perf.data", "after.data"))
        self.assertEqual({row["scope"]: round(1000 * row["before"], 6) for row in rows}, TIMES)
        self.assertHas(rows[0], {"scope": "lookup", "change": 0.203, "judgement": "changed"})

    def test_the_flame_graph_has_inlined_calls(self):
        self.assertEqual(self.boxes()["next_token"][1], TIMES["parse"])
        self.assertNotIn("next_token", self.boxes("--no-inline"))

    def test_the_list_has_slices_of_time(self):
        self.start(PERF, "report", "--wall-clock", "--tui", "--sort=time", "--time-quantum=350ms")
        found = re.findall(r"([\d.]+)% .* (0\.\d\d)0000", self.screen(r"(?s)0\.700000.*keys"))
        self.assertEqual({time: float(percent) for percent, time in found},
                         {time: round(100 * ms / WHOLE, 2)
                          for time, ms in (("0.00", 350), ("0.35", 350), ("0.70", WHOLE - 700))})


class Filters(Profile):
    def test_on_code(self):
        for options, names in ((["--symbols=save,lookup"], ["save", "lookup"]), (["--dsos=app"], TIMES),
                               (["--parent=^load$"], ["parse"]), (["--parent=next_token"], ["parse"]),
                               (["--symbol-filter=pa"], ["parse", "pause"])):
            kept = {name: TIMES[name] for name in names}
            self.assertEqual(self.table(*options), {"all": sum(kept.values()), **kept}, options)

    def test_on_threads(self):
        for option, match in ("--comms", "app"), ("--pid", PID), ("--tid", PID):
            self.assertEqual(self.table(option, match)["all"], WHOLE)
            self.assertIn("no samples", self.call(PERF, "report", "--wall-clock", option, 7, status=1))

    def test_time_cuts_a_wait(self):
        # The run starts at 100 s, and save() waits from 311 to 454 ms and pause() from 651.
        self.assertEqual(self.table("--time=100.4,100.7"), {"all": 300, "save": 54, "lookup": 197, "pause": 49})

    def test_sort_keys(self):
        self.assertEqual(self.table("--sort=time", "--time-quantum=400ms"),
                         {"all": WHOLE, "0.000s": 400, "0.400s": WHOLE - 400})
        self.assertEqual(self.table("--sort=pid"), {"all": WHOLE, f"app-{PID}": WHOLE})
        self.assertEqual(self.table("--children")["load"], TIMES["parse"])
        self.assertEqual(sorted(self.table("--sort=srcline").values()), sorted([*TIMES.values(), WHOLE]))
        self.assertIn("--all-cgroups", self.call(PERF, "report", "--wall-clock", "--sort=cgroup", status=1))

    def test_a_wait_has_no_cpu(self):
        self.assertEqual(self.table("--sort=cpu")["(no CPU)"], TIMES["save"] + TIMES["pause"])


class Probed(Trace):
    """lookup() has a why."""

    def __init__(self, why):
        super().__init__()
        self.why = why

    def frames(self, number, calls):
        frames = super().frames(number, calls)
        if calls != ("lookup",):
            return frames
        return frames[:-2] + numbers(self.why) + self.string("So the probes saw.")


class Why(Profile):
    def diff(self, before, after, *options):
        run(Probed(before)).write(self.dir / "before.data")
        run(Probed(after), lookup=600).write(self.dir / "after.data")
        return self.call(PERF, "diff", "--wall-clock", *options, "before.data", "after.data")

    def test_a_why_that_changed(self):
        self.assertIn("The why of lookup changed from computing to mispredicted. So the probes saw.",
                      unwrapped(self.diff(COMPUTING, MISPREDICTED)))
        self.assertHas(objects(self.diff(COMPUTING, MISPREDICTED, "--json"))[0],
                       {"why-before": "computing", "why-after": "mispredicted"})

    def test_no_evidence_is_no_change(self):
        for before, after in (MISPREDICTED, MISPREDICTED), (MISPREDICTED, 0), (0, COMPUTING):
            self.assertNotIn("The why", self.diff(before, after))
