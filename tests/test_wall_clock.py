# SPDX-License-Identifier: GPL-2.0
"""perf stat --wall-clock, live, on programs that time their own phases.

As root, each case is also run as nobody. $WALL_ERRORS prints how far off each was, and
$WALL_MILLISECONDS is the length of a run.
"""
import fcntl
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import xml.etree.ElementTree
from pathlib import Path

from rig import PERF, TOP, Case, level1, objects, unwrapped

NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
USERS = [[], NOBODY] if os.getuid() == 0 else [[]]
LEVEL1 = ["running", "runnable", "blocked"]
CAUSES = ["sleep", "lock", "disk", "peer"]
MILLISECONDS = int(os.environ.get("WALL_MILLISECONDS", 400))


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
        f"flock:{MILLISECONDS}000",
        "peer:20000 +heartbeat",
        "peer:400000 +joined-heartbeat",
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
                    self.assertShares(result, own, CAUSES, 5 if MILLISECONDS >= 2000 else 10)
                    # A standard error of 6 points makes them unknown, so this is over 3 of those.
                    self.assertShares(result, own, ["user", "kernel"],
                                      5 if MILLISECONDS >= 2000 else 20)
                    self.assertNotIn("lock-contention", checks(result))

    def test_proc_alone_gives_an_estimate(self):
        for case in "spin:20000 sleep:20000", "peer:20000 +heartbeat", "poll:50000":
            with self.subTest(case):
                result, (own,) = self.measure(self.workload, MILLISECONDS, *case.split(),
                                              before=[*USERS[-1], self.workload, "refuse"])
                self.assertIn("no-switches", checks(result))
                self.assertShares(result, own, LEVEL1 + CAUSES, 15)

    def test_record_says_what_works_where_no_event_opens(self):
        output = self.call(self.workload, "refuse", PERF, "record", "--wall-clock", "true", status=None)
        self.assertIn("'perf stat --locate' records what /proc shows", output)


class Programs(Live):
    def test_two_threads_on_one_cpu_stand_behind_each_other(self):
        pinned = ["taskset", "-c", min(os.sched_getaffinity(0))]
        for user in USERS:
            result, (own,) = self.measure(*pinned, self.workload, MILLISECONDS, "spin:1000",
                                          "+spinner", before=user)
            # They take equal turns, and the main thread's wait for its turn is the other's running.
            self.assertAlmostEqual(count(result, "wall_saturated_time") /
                                   count(result, "wall_running_time"), 1 / 2, delta=0.1)
            self.assertAlmostEqual(count(result, "wall_running_time") / own["running"], 2, delta=0.3)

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

    def test_one_busy_thread_of_four_is_serial(self):
        result, _ = self.measure(self.workload, 200, "spin:1000", "+idler:3", before=USERS[-1])
        (serial,) = [finding for finding in result["findings"] if finding["check"] == "serial"]
        self.assertIn("1.0 of a possible 4 threads ran", serial["message"])

    def test_a_pipeline_waits_for_what_its_first_stage_does(self):
        for user in USERS:
            result, (own,) = self.measure(
                "sh", "-c", f"{self.workload} {MILLISECONDS} sleep:20000 | cat | cat", before=user)
            self.assertShares(result, own, LEVEL1 + CAUSES, 5)

    def test_a_timeout_waits_for_what_its_child_does(self):
        for child, cause in ("sleep 30", "sleep"), ("sh -c 'sleep 30; true'", "sleep"), ("cat", "peer"):
            result, _ = self.measure("sh", "-c", f"timeout 0.5 {child}; true", before=USERS[-1])
            self.assertGreater(shares(result)[cause], shares(result)["blocked"] / 2, child)

    def test_make_is_saturated_and_not_starved(self):
        self.write("Makefile", f"all: a b c d\na b c d:\n\t@{self.workload} 500 spin:1000\n")
        self.env.pop("MAKEFLAGS", None)
        pinned = ["taskset", "-c", min(os.sched_getaffinity(0))]
        for user in USERS:
            result, jobs = self.measure(*pinned, "make", "-sj4", before=user)
            # Whichever job has the CPU holds the last one up, and that has a quarter of the turns.
            self.assertAlmostEqual(count(result, "wall_running_time") /
                                   sum(job["running"] for job in jobs), 1, delta=0.15)
            self.assertAlmostEqual(count(result, "wall_saturated_time") /
                                   count(result, "wall_running_time"), 3 / 4, delta=0.1)

    def test_a_thousand_short_processes_do_not_block_their_shell(self):
        for user in USERS:
            result, _ = self.measure("sh", "-c", "for i in $(seq 1000); do /bin/true; done",
                                     before=user)
            self.assertLess(shares(result)["blocked"], 15)
            # One runs at a time, and rusage has them all.
            busy = 100 * (result["user-seconds"] + result["system-seconds"]) / result["seconds"]
            self.assertGreater(shares(result)["running"], busy - 15)

    def test_children_that_are_not_followed_are_not_threads_that_wait(self):
        result, _ = self.measure("sh", "-c", "sleep 0.3; true", options=["-i"])
        self.assertGreater(count(result, "wall_blocked_time"), 0.25e9)


class Attached(Live):
    def attach(self, words, *options, before=()):
        process = self.start(*before, self.workload, 60000, *words.split())
        # It asks its peer once it has started all its threads, and gets no answer.
        process.stdout.readline()
        return objects(self.call(*before, PERF, "stat", "--wall-clock", "-j", "-p", process.pid,
                                 *options))

    def test_a_service_without_requests_is_idle(self):
        for before in USERS + [[self.workload, "refuse"]]:
            (result,) = self.attach("peer:0 +idler:4", "--timeout", 300, before=before)
            self.assertGreater(shares(result)["peer"], 50)
            self.assertEqual(shares(result)["lock"], 0)
            self.assertIn("idle", checks(result))
            self.assertIsNone(result["wall-clock-bottleneck"])

    def test_a_stopped_process_is_not_asleep(self):
        process = self.start("sleep", 60)
        while "(sleep) S" not in Path(f"/proc/{process.pid}/stat").read_text():
            time.sleep(0.01)
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        (result,) = objects(self.call(PERF, "stat", "--wall-clock", "-j", "-p", process.pid, "--timeout", 100))
        self.assertHas(shares(result), {"blocked": 100, "sleep": 0})

    def test_the_time_ends_with_the_process_and_not_at_the_timeout(self):
        self.test_the_time_ends_with_the_process_and_not_at_the_next_second("--timeout", 20000)

    def test_the_time_ends_with_the_process_and_not_at_the_next_second(self, *options):
        start = time.monotonic()
        process = self.start("sleep", 60)
        perf = self.start(PERF, "stat", "--wall-clock", "-j", "-o", "result", "-p", process.pid,
                          "--control", "fd:0,1", *options)
        print("ping", file=perf.stdin, flush=True)
        perf.stdout.readline()
        time.sleep(0.05)
        process.kill()
        process.wait()
        lived = time.monotonic() - start
        perf.wait()
        (result,) = objects((self.dir / "result").read_text())
        # It began after the start, and has half of that second to see the end on a busy machine.
        self.assertLess(result["seconds"], lived + 0.5)
        self.assertLess(count(result, "wall_blocked_time"), lived * 1e9)

    def test_control_is_answered_until_the_process_is_reaped(self):
        process = self.start("sleep", 60)
        perf = self.start("timeout", 60, PERF, "stat", "--wall-clock", "-o", "result", "-p", process.pid,
                          "--control", "fd:0,1")
        for _ in range(2):
            print("ping", file=perf.stdin, flush=True)
            self.assertIn("ack", perf.stdout.readline())
            os.kill(process.pid, signal.SIGKILL)
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        process.wait()
        self.assertEqual(perf.wait(), 0)

    def test_timers_come_last_in_each_interval(self):
        results = self.attach("peer:0 +heartbeat", "-I", 200, "--interval-count", 3)
        self.assertEqual(len(results), 3)
        for result in results:
            self.assertAlmostEqual(sum(shares(result)[node] for node in LEVEL1), 100, delta=0.2)
            self.assertLessEqual(shares(result)["sleep"], shares(result)["peer"] / 10)

    def test_another_users_process_says_what_more_rights_would_add(self):
        if os.getuid():
            self.skipTest("it takes two users")
        process = self.start(self.workload, 60000, "peer:0")
        process.stdout.readline()
        (result,) = objects(self.call(*NOBODY, PERF, "stat", "--wall-clock", "-j", "-p",
                                      process.pid, "--timeout", 200))
        self.assertGreater(shares(result)["blocked"], 50)
        self.assertEqual([shares(result)[cause] for cause in CAUSES], [None] * len(CAUSES))
        self.assertLessEqual({"hidden-waits", "no-switches"}, set(checks(result)))


class Outputs(Live):
    def wall(self, *words, status=0):
        return self.call(PERF, "stat", "--wall-clock", *words, status=status)

    def test_saved_json_reads_back_to_the_same_tree(self):
        for options in [], ["-r", 3], ["-I", 100]:
            self.wall("-j", "-o", "saved", *options, self.workload, 150, "spin:1000", "sleep:5000")
            saved = objects((self.dir / "saved").read_text())
            read = objects(self.call(PERF, "stat", "report", "-j", "saved"))
            self.assertEqual([(shares(result), result["wall-clock-bottleneck"]) for result in read],
                             [(shares(result), result["wall-clock-bottleneck"]) for result in saved])

    def test_a_file_without_the_times_is_refused(self):
        self.assertIn("no times of the wall clock",
                      self.report("5,,page-faults,1,100.00,,\n", "--wall-clock", status=1))

    def test_csv_svg_and_prometheus_have_the_same_share(self):
        rows = [line.split(",") for line in self.wall(
            "-x,", "--svg", "tree.svg", "--prometheus", "metrics", "sleep", 0.2).splitlines()]
        share = next(dict(zip(rows[0], row))["value"] for row in rows if row[8] == "wall_sleep")
        picture = xml.etree.ElementTree.parse(self.dir / "tree.svg").getroot()
        self.assertIn(f"wall_sleep: {share}%", "".join(picture.itertext()))
        samples = dict(line.split() for line in (self.dir / "metrics").read_text().splitlines()
                       if line[0] != "#")
        labels = '{node="wall_sleep",scope="all"}'
        self.assertAlmostEqual(100 * float(samples["perf_wall_clock_ratio" + labels]), float(share),
                               delta=0.06)
        self.assertAlmostEqual(float(samples["perf_wall_clock_seconds_total" + labels]), 0.2,
                               delta=0.05)

    def test_a_condition_on_a_node_measures_it(self):
        for condition, status in ("wall_sleep > 1%", 1), ("wall_peer > 50%", 0), ("wall_x > 1", 129):
            self.call(PERF, "stat", "--fail-if", condition, "sleep", 0.2, status=status)

    def test_waits_of_no_known_cause_do_not_pass_a_condition_on_a_cause(self):
        # Of a second, 10 % is sleep and 30 % may be anything.
        times = {"running": 600, "runnable": 0, "blocked": 400, "sleep": 100, "disk": 0}
        text = "".join(f"{ms}000000,ns,wall_{key}_time,1,100.00,,\n" for key, ms in times.items())
        for condition, status in (("wall_sleep > 5%", 1), ("wall_sleep > 35%", 125),
                                  ("wall_sleep > 45%", 0), ("wall_sleep < 5%", 0),
                                  ("wall_disk_time > 25e7", 125), ("wall_disk_time > 35e7", 0),
                                  ("wall_blocked > 45%", 0)):
            self.report(text, "--fail-if", condition, status=status)

    def test_the_elapsed_time_has_all_of_the_workload(self):
        # On one CPU, the workload often runs before perf does again.
        pinned = ["taskset", "-c", min(os.sched_getaffinity(0))]
        for _ in range(20):
            (result,) = objects(self.call(*pinned, PERF, "stat", "--wall-clock", "-j", "sleep", 0.02))
            self.assertGreaterEqual(result["seconds"], 0.02)

    def test_nothing_falls_by_more_than_all_of_it(self):
        uneven = "echo >>runs; sleep 0.0$(($(wc -l <runs) % 3 ? 2 : 8))"
        rows = objects(self.call(PERF, "stat", "--wall-clock", "-j", "--against", uneven, "true"))
        self.assertGreaterEqual(min(row.get("low-percent") or 0 for row in rows), -100)

    def test_a_comparison_names_the_node(self):
        def saved(name, running, sleep):
            times = {"wall_running": running, "wall_runnable": 0, "wall_blocked": sleep,
                     "wall_sleep": sleep, "duration": running + sleep}
            return self.write(name, "".join(f"{seconds}000000000,ns,{key}_time,1,100.00,,\n"
                                            for key, seconds in times.items()))

        self.assertIn("Time rose by 75.0%, mostly through wall_sleep (+2.000 seconds)", unwrapped(
            self.call(PERF, "stat", "report", saved("a", 3, 1), saved("b", 4, 3))))
        rows = objects(self.wall("-j", "--against", "sleep 0.01", "sleep", 0.02))
        self.assertIn("wall_sleep", [row["name"] for row in rows])

    def test_with_replayed_counters_there_are_both_trees(self):
        for options in [], ["--drilldown"], ["-r", 2]:
            tree = self.tree("icelakex", "icelake-steady", "--wall-clock", *options,
                             workload=("sleep", 0.1))
            self.assertAlmostEqual(sum(level1(tree)), 100, delta=1)
            self.assertTrue(tree["bottleneck"].startswith("tma_"))
            self.assertGreater(count(tree, "wall_sleep_time"), 0.05e9)

    def test_what_is_not_one_program_is_refused(self):
        for words in ["-a", "true"], [], ["--td-format", "flat", "true"], ["record", "true"]:
            self.assertIn("--wall-clock", self.wall(*words, status=129))
