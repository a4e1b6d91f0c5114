# SPDX-License-Identifier: GPL-2.0
"""perf stat --wall-clock, live, on programs that time their own phases.

As root, each case of the tables is also run as nobody. $WALL_ERRORS prints how far off each was.
"""
import fcntl
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rig import PERF, TOP, Case, objects, unwrapped

NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
USERS = [[], NOBODY] if os.getuid() == 0 else [[]]
LEVEL1 = ["running", "runnable", "blocked"]
CAUSES = ["sleep", "lock", "disk", "peer"]
MILLISECONDS = 600


def shares(result):
    return {node["name"].removeprefix("wall_"): node["value"] for node in result["wall-clock"]}


def checks(result):
    return [finding["check"] for finding in result["findings"]]


def count(result, name):
    return next(float(row["counter-value"]) for row in result["counts"] if row["event"] == name)


def own_times(line):
    times = {key: int(value) for key, value in (word.split("=") for word in line.split())}
    times["running"] = times["user"] + times["kernel"]
    times["blocked"] = sum(times[cause] for cause in CAUSES)
    return times


class Live(Case):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        os.chmod(folder.name, 0o755)
        cls.workload = f"{folder.name}/workload"
        subprocess.run(["gcc", "-O2", "-pthread", "-o", cls.workload,
                        TOP / "tests/wall-workload.c"], check=True)

    def setUp(self):
        super().setUp()
        self.needs_real_counters()
        self.dir.chmod(0o777)

    def start(self, *command):
        process = subprocess.Popen([str(word) for word in command], cwd=self.dir, env=self.env,
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def measure(self, *command, before=(), options=()):
        """Be the workload's peer and hold its lock. Gives the result, and the workload's own."""
        for name in "result", "synced":
            (self.dir / name).unlink(missing_ok=True)
        with open(self.dir / "locked", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            perf = self.start(*before, PERF, "stat", "--wall-clock", "-j", "-o", "result",
                              *options, "--", *command)
            own = []
            for line in perf.stdout:
                if "=" in line:
                    own.append(own_times(line))
                    continue
                time.sleep(int(line) / 1e6)
                fcntl.flock(lock, fcntl.LOCK_UN)
                print(end="x", file=perf.stdin, flush=True)
        self.assertEqual(perf.wait(), 0)
        (result,) = objects((self.dir / "result").read_text())
        self.assertAlmostEqual(sum(shares(result)[node] for node in LEVEL1), 100, delta=0.2)
        return result, own

    def assertShares(self, result, own, nodes, points):
        """@own has nanoseconds. What it did not time, such as its start, may go to any node."""
        whole = sum(count(result, f"wall_{node}_time") for node in LEVEL1)
        untimed = max(whole - sum(own[node] for node in LEVEL1), 0)
        errors = {}
        for node in nodes:
            least = 100 * (own[node] - own["beating"]) / whole
            most = 100 * (own[node] + own["beating"] + untimed) / whole
            share = shares(result)[node]
            # The children of running may be unknown, but must not be wrong.
            if share is not None or node not in ("user", "kernel"):
                errors[node] = round(share - min(max(share, least), most), 1)
        if "WALL_ERRORS" in os.environ:
            print(self._subtest or self.id(), errors, f"untimed {untimed / whole:.1%}",
                  file=sys.stderr)
        self.assertLessEqual(max(map(abs, errors.values())), points, (errors, shares(result), own))


class Phases(Live):
    CASES = [
        "spin:1000",
        "sleep:20000",
        "spin:2000 sleep:2000",
        "fault:5000 spin:5000",
        "spin:1000 fsync:0",
        "futex:5000",
        "poll:5000",
        "peer:20000",
        "sleep:2000 peer:2000",
        "flock:700000",
        "peer:20000 +heartbeat",
        "peer:700000 +joined-heartbeat",
        "peer:20000 +heartbeat +worker",
        "sleep:20000 +listener",
        "spin:3000 sleep:3000 +idler:8",
    ]

    def test_each_part_is_what_the_program_timed(self):
        for user in USERS:
            for case in self.CASES:
                with self.subTest(case, nobody=bool(user)):
                    result, (own,) = self.measure(self.workload, MILLISECONDS, *case.split(),
                                                  before=user)
                    self.assertShares(result, own, LEVEL1, 5)
                    # These runs are shorter than the two seconds that 5 points take.
                    self.assertShares(result, own, CAUSES + ["user", "kernel"], 10)
                    self.assertNotIn("lock-contention", checks(result))

    def test_proc_alone_gives_an_estimate(self):
        for case in "spin:20000 sleep:20000", "peer:20000 +heartbeat", "poll:50000":
            with self.subTest(case):
                result, (own,) = self.measure(self.workload, MILLISECONDS, *case.split(),
                                              before=[*USERS[-1], self.workload, "refuse"])
                self.assertIn("no-switches", checks(result))
                self.assertShares(result, own, LEVEL1 + CAUSES, 15)


class Programs(Live):
    def test_two_threads_on_one_cpu_stand_behind_each_other(self):
        pinned = ["taskset", "-c", min(os.sched_getaffinity(0))]
        for user in USERS:
            result, (own,) = self.measure(*pinned, self.workload, MILLISECONDS, "spin:1000",
                                          "+spinner", before=user)
            self.assertShares(result, own, LEVEL1, 5)
            # Whenever one runs, the other is behind it with the other half of that instant.
            self.assertAlmostEqual(count(result, "wall_queued_time") /
                                   count(result, "wall_running_time"), 1, delta=0.25)

    def test_a_quota_throttles(self):
        v1 = Path("/sys/fs/cgroup/cpu")
        group = (v1 if v1.exists() else v1.parent) / f"perf-wall-{os.getpid()}"
        try:
            group.mkdir()
            self.addCleanup(group.rmdir)
            (group / ("cpu.cfs_quota_us" if v1.exists() else "cpu.max")).write_text("10000")
        except OSError:
            self.skipTest("no cgroup with a quota can be made")
        (group / "cgroup.procs").chmod(0o666)

        def throttled():
            stat = dict(line.split() for line in (group / "cpu.stat").read_text().splitlines())
            return int(stat.get("throttled_time") or int(stat["throttled_usec"]) * 1000)

        for user in USERS:
            before = throttled()
            # It moves itself there, so perf stays outside. v2 lets only root do that.
            result, (own,) = self.measure(
                "sh", "-c", f"echo $$ >{group}/cgroup.procs; exec {self.workload} 1000 spin:1000",
                before=user if v1.exists() else [])
            own["throttled"] = min(throttled() - before, own["runnable"])
            self.assertShares(result, own, LEVEL1 + ["throttled"], 10)

    def test_a_contended_mutex_is_a_finding_and_no_wait(self):
        for user in USERS:
            result, _ = self.measure(self.workload, 400, "mutex:500", "+contender:3", before=user)
            self.assertIn("lock-contention", checks(result))
            # Its holder can always run.
            self.assertLess(shares(result)["blocked"], 5)

    def test_a_pipeline_waits_for_what_its_first_stage_does(self):
        for user in USERS:
            result, (own,) = self.measure(
                "sh", "-c", f"{self.workload} {MILLISECONDS} sleep:20000 | cat | cat", before=user)
            self.assertShares(result, own, LEVEL1 + CAUSES, 5)

    def test_make_is_saturated_and_not_starved(self):
        self.write("Makefile", f"all: a b c d\na b c d:\n\t@{self.workload} 600 spin:1000\n")
        self.env.pop("MAKEFLAGS", None)
        pinned = ["taskset", "-c", min(os.sched_getaffinity(0))]
        for user in USERS:
            result, jobs = self.measure(*pinned, "make", "-sj4", before=user)
            own = {key: sum(job[key] for job in jobs) / len(jobs) for key in jobs[0]}
            self.assertShares(result, own, LEVEL1, 5)
            self.assertAlmostEqual(count(result, "wall_queued_time") /
                                   count(result, "wall_running_time"), 3, delta=0.75)

    def test_a_thousand_short_processes_do_not_block_their_shell(self):
        for user in USERS:
            result, _ = self.measure("sh", "-c", "for i in $(seq 1000); do /bin/true; done",
                                     before=user)
            if "WALL_ERRORS" in os.environ:
                print(shares(result), result["seconds"], result["user-seconds"],
                      result["system-seconds"], file=sys.stderr)
            self.assertLess(shares(result)["blocked"], 15)
            # One runs at a time, and rusage has them all.
            busy = 100 * (result["user-seconds"] + result["system-seconds"]) / result["seconds"]
            self.assertGreater(shares(result)["running"], busy - 15)
