# SPDX-License-Identifier: GPL-2.0
"""What the end-to-end tests share: running the real perf, on replayed counts or on files."""
import contextlib
import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent
PERF = os.environ.get("PERF", str(TOP / "build/perf"))
UNPATCHED = str(TOP / "build/base/perf")
REPLAY = TOP / "selftests/replay"
LEVEL1 = ["tma_frontend_bound", "tma_bad_speculation", "tma_backend_bound", "tma_retiring"]

# The events of the report that selftests/replay/counts/icelake-ladder is from.
PERF_METRICS = ("{cpu/slots,name=topdown_slots/,instructions,cycles,"
                "cpu/topdown-retiring,name=perf_metrics_retiring/,"
                "cpu/topdown-bad-spec,name=perf_metrics_bad_speculation/,"
                "cpu/topdown-fe-bound,name=perf_metrics_frontend_bound/,"
                "cpu/topdown-be-bound,name=perf_metrics_backend_bound/}")
RUNGS = ",".join(f"cpu/event=0x79,umask=0x8,cmask={n},name=idq_dsb_uops/" for n in range(1, 11))
LADDER = f"cpu-clock,{PERF_METRICS},{RUNGS},branches,branch-misses,cycles:k"


def metrics(output, sep=";"):
    """The metrics of -x output, as {unit: value} with the first of each unit."""
    rows = [line.split(sep) for line in output.splitlines() if not line.startswith("#")]
    return {row[-1]: row[-2] for row in reversed(rows) if len(row) > 6 and row[-1]}


def objects(output):
    return [json.loads(line) for line in output.splitlines() if line.startswith("{")]


def nodes(tree, key="value"):
    return {node["name"]: node[key] for node in tree["nodes"]}


def level1(tree):
    return [node["value"] for node in tree["nodes"] if node["level"] == 1]


def shown_on(reader, terminal):
    """All that was written to a pseudo-terminal, which may arrive in pieces. Closes both ends."""
    os.close(terminal)
    shown = b""
    with open(reader, "rb", buffering=0) as pieces, contextlib.suppress(OSError):
        while piece := pieces.read(4096):
            shown += piece
    return shown.decode()


def unwrapped(text):
    return " ".join(text.split())


class Case(unittest.TestCase):
    """Each test has a folder of its own, which is the working folder of all it runs."""

    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.dir = Path(folder.name)
        self.env = {**os.environ, "LC_ALL": "C", "REPLAY_QUIET": "1", "PERF_CONFIG": os.devnull,
                    "REPLAY_LOG": str(self.dir / "opened")}

    def write(self, name, text):
        (self.dir / name).write_text(text)
        return name

    def call(self, *command, status=0, stdin=None, timeout=300):
        """Standard output and error together. With a status of None, any but 0 and a crash's."""
        done = subprocess.run([str(word) for word in command], cwd=self.dir, env=self.env,
                              **{"stdin": subprocess.DEVNULL} if stdin is None else {"input": stdin},
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                              text=True, errors="replace", timeout=timeout)
        if status is None:
            self.assertTrue(done.returncode > 0 and done.returncode != 99, done.stdout)
        else:
            self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def on(self, machine, counts, rows=""):
        """The start of a replayed command: a file of selftests/replay/counts, then more rows."""
        table = (REPLAY / "counts" / counts).read_text() if counts else ""
        (self.dir / "opened").write_text("")
        return REPLAY / "replay", machine, self.write("counts", f"{table}\n{rows}\n")

    def stat(self, machine, counts, *options, rows="", perf=PERF, workload=("true",), status=0):
        # A workload could end before the intervals do.
        workload = () if any("--interval-count" in str(word) for word in options) else workload
        return self.call(*self.on(machine, counts, rows), perf, "stat", *options, *workload,
                         status=status)

    def trees(self, machine, counts, *options, **more):
        return objects(self.stat(machine, counts, "--topdown", "-j", "--td-format", "tree",
                                 *options, **more))

    def tree(self, machine, counts, *options, **more):
        (tree,) = self.trees(machine, counts, *options, **more)
        return tree

    def report(self, text, *options, status=0):
        return self.call(PERF, "stat", "report", "-i", "-", *options, stdin=text, status=status)

    def opened(self):
        """What the last replayed command gave perf_event_open()."""
        return [dict(re.findall(r"(\w+)=(\S+)", line))
                for line in (self.dir / "opened").read_text().splitlines()]

    def assertHas(self, found, expected):
        self.assertEqual({key: found.get(key) for key in expected}, expected)

    def needs_real_counters(self):
        """Software events need no PMU, but a container can forbid them."""
        done = subprocess.run([PERF, "stat", "-e", "page-faults", "true"], capture_output=True)
        self.assertTrue(done.returncode >= 0 and done.returncode != 99, done.stderr)
        if done.returncode:
            self.skipTest("perf_event_open() is not allowed here")
