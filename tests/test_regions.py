# SPDX-License-Identifier: GPL-2.0
"""Regions: their marks, their statistics, and what the slowest instances had."""
import random
import subprocess
import sys

import traces
from rig import PERF, Case, objects, unwrapped
from test_recording import rows

MARKING = r"""#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
static long long now(void) { struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); return t.tv_sec * 1000000000LL + t.tv_nsec; }
int main(int argc, char **argv)
{
	char path[4096];
	snprintf(path, sizeof(path), "%s/marker-%d.txt", argv[1], getpid());
	FILE *marks = fopen(path, "w+");
	if (argc > 2)
		mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, fileno(marks), 0);
	usleep(10000);
	for (int i = 0; i < 3; i++) {
		long long start = now();
		usleep(20000);
		fprintf(marks, "%lld %lld one step\n", start, now());
	}
	return 0;
}
"""


class Regions(Case):
    def regions(self, trace, *options):
        trace.write(self.dir / "perf.data")
        (answer,) = [line for line in objects(self.call(PERF, "report", "--locate", "--json", *options))
                     if "regions" in line]
        return {region["name"]: region for region in answer["regions"]}

    def named(self, trace, name="request"):
        return [site["own-function"] for site in self.regions(trace)[name]["slow-sites"]]


class Made(Regions):
    def test_statistics(self):
        """Instances of 1 to 200 ms: the median is between two, and 198 is the 99th percentile."""
        trace = traces.Trace()
        for ms in random.Random(1).sample(range(1, 201), 200):
            start = trace.now[0]
            trace.wait("main > step", ms, traces.DISK)
            trace.mark("step", start)
        self.assertHas(self.regions(trace)["step"], {"count": 200, "median-seconds": 0.1005, "slow-sites": [],
                                                     "p99-seconds": 0.198, "max-seconds": 0.2})

    def test_a_stall_is_named_with_marks_and_without(self):
        for marks, name in (True, "query"), (False, "request"):
            regions = self.regions(traces.service(marks=marks, stall=traces.rotate_log))
            self.assertEqual(list(regions), [name])
            self.assertHas(regions[name], {"count": 800, "median-seconds": 0.0001, "max-seconds": 0.0251,
                                           "slow-count": 2, "slow-extra-seconds": 0.025})
            (site,) = regions[name]["slow-sites"]
            self.assertHas(site, {"own-function": "rotate_log", "node": "wall_disk", "extra-seconds": 0.025})
            text = unwrapped(self.call(PERF, "report", "--wall-clock"))
            self.assertRegex(text, r"slowest 0.25 % \(2\) took 25 ms more.* 100.0% .*app.c:\d in rotate_log")
            self.assertEqual("An event loop may serve several" in text, not marks)

    def test_other_kinds_of_stall(self):
        for function, stall in (
                ("autosave", lambda trace: trace.run("main > handle > autosave", 20)),
                ("handle", lambda trace: trace.run("main > handle", 20)),
                ("ask_upstream", lambda trace: trace.wait("main > handle > ask_upstream", 20, traces.PEER))):
            self.assertEqual(self.named(traces.service(stall=stall)), [function])

    def test_noise_names_nothing(self):
        def stolen(trace):
            """The thread is on its CPU, and the host is not running that: one late sample."""
            trace.now[0] += 20 * traces.MS
            trace.run("main > handle", 1)

        def probed(trace):
            trace.run("main > handle", 25)
            trace.add(0, traces.PROBED, value=25 * traces.MS)

        for noise in None, lambda trace: trace.preempt(20), stolen, probed:
            self.assertEqual(self.named(traces.service(stall=noise)), [], noise)
        self.assertEqual(self.regions(traces.service(stall=probed))["request"]["max-seconds"], 0.0001)

    def test_a_stall_among_longer_waits_for_a_cpu(self):
        trace = traces.Trace(attached=True)
        for number in range(1, 402):
            trace.wait("main > next_request", 1, traces.PEER)
            trace.run("main > handle", 0.1)
            if number % 10 == 0:
                trace.preempt(40)
            if number == 15:
                traces.rotate_log(trace)
        self.assertEqual(self.named(trace), ["rotate_log"])

    def test_a_thread_that_seldom_wakes_serves_no_requests(self):
        trace = traces.Trace(("app", "flusher"), attached=True)
        for _ in range(401):
            trace.wait("main > next_request", 1, traces.PEER)
            trace.run("main > handle", 0.1)
        for _ in range(4):
            trace.wait("flusher > next_job", 50, traces.PEER, thread=1)
            trace.wait("flusher > flush", 30, traces.DISK, thread=1)
        self.assertHas(self.regions(trace)["request"], {"count": 400, "slow-sites": []})

    def test_nor_does_one_that_does_a_runtimes_chores(self):
        trace = traces.Trace(("app", "G1 Service"), attached=True)
        for _ in range(401):
            trace.wait("main > next_request", 1, traces.PEER)
            trace.run("main > handle", 0.1)
            trace.wait("chores > next_chore", 1, traces.PEER, thread=1)
            trace.run("chores > count", 0.1, thread=1)
        self.assertEqual(self.regions(trace)["request"]["count"], 400)

    def test_waits_without_a_stack_do_not_make_the_others_work(self):
        trace = traces.Trace(attached=True)
        for number in range(401):
            trace.wait(() if number % 100 else "main > next_request", 1 if number % 100 else 20, traces.PEER)
            trace.run("main > handle", 0.1)
        self.assertHas(self.regions(trace)["request"], {"count": 400, "slow-sites": []})

    def test_a_command_that_accepts_nothing_has_no_requests_unless_asked(self):
        trace = traces.service(stall=traces.rotate_log, attached=False)
        self.assertEqual(self.regions(trace), {})
        self.assertEqual(self.regions(trace, "--region", "request")["request"]["count"], 800)
        trace.wait("main > listen", 1, traces.ACCEPT)
        self.assertEqual(self.named(trace), ["rotate_log"])

    def test_nested_and_overlapping_marks_count_once(self):
        trace = traces.Trace()
        trace.run("main > set_up", 50)
        start = trace.now[0]
        trace.run("main > first", 10)
        middle = trace.now[0]
        trace.wait("main > second", 20, traces.SLEEP)
        trace.mark("work", start)
        trace.mark("work", middle)
        trace.mark("sleep", middle)
        trace.wait("main > third", 30, traces.DISK)
        trace.mark("work", middle)
        trace.wait("main > tear_down", 50, traces.SLEEP)
        trace.write(self.dir / "perf.data")
        report = PERF, "report", "--json", "--region"
        self.assertEqual(rows(self.call(*report, "work")), {"all": 0.06, "first": 0.01, "second": 0.02, "third": 0.03})
        self.assertEqual(rows(self.call(*report, "sleep")), {"all": 0.02, "second": 0.02})
        self.assertIn("There is no region 'wrok'. The regions are 'work', 'sleep'.",
                      unwrapped(self.call(*report, "wrok", status=None)))

    def test_many_marks_add_up(self):
        """More than the 65,536 whose path is found at a time."""
        trace = traces.Trace()
        for _ in range(140000):
            start = trace.now[0]
            trace.run("main > step", 0.001)
            trace.mark("step", start)
            trace.run("main > step", 0.003)
        trace.write(self.dir / "perf.data")
        self.assertEqual(rows(self.call(PERF, "report", "--json", "--region", "step")), {"all": 0.14, "step": 0.14})


class Live(Regions):
    def setUp(self):
        super().setUp()
        self.needs_real_counters()

    def locate(self, *words):
        return objects(self.call(PERF, "stat", "--locate", "-j", *words))[0]

    def test_where_marker_files_are_found(self):
        self.call("gcc", "-O1", "-g", "-o", "app", self.write("app.c", MARKING))
        for name in "temporary", "elsewhere":
            (self.dir / name).mkdir()
        self.env["TMPDIR"] = str(self.dir / "temporary")
        self.assertEqual(self.locate("./app", "elsewhere")["regions"], [])
        for words in ["."], ["temporary"], ["elsewhere", "mapped"], [".", "mapped"]:
            answer = self.locate("--region", "one step", "./app", *words)
            self.assertEqual([(region["name"], region["count"]) for region in answer["regions"]], [("one step", 3)])
            # By the program's own clock. The sleep before the marks is not in the region.
            marks = max(self.dir.glob("**/marker-*.txt"), key=lambda file: file.stat().st_mtime_ns)
            took = sum(int(line.split()[1]) - int(line.split()[0]) for line in marks.read_text().splitlines())
            self.assertTrue(0.06 <= answer["regions"][0]["total-seconds"] <= took / 1e9 + 1e-9, answer["regions"])
            self.assertLessEqual(sum(site["waits"] for site in answer["sites"] if site["node"] == "wall_sleep"), 3)

    def test_the_seconds_of_the_tree_are_those_of_the_region(self):
        self.call("gcc", "-O1", "-g", "-o", "app", self.write("app.c", MARKING))
        text = self.call(PERF, "stat", "--locate", "--region", "one step", "./app", ".")
        (marks,) = self.dir.glob("marker-*.txt")
        took = sum(int(line.split()[1]) - int(line.split()[0]) for line in marks.read_text().splitlines())
        self.assertLess(float(text.split("Wall clock:")[1].split()[0]), took / 1e9 + 0.001)

    def test_lines_that_cannot_be_read(self):
        script = ("import os, time; now = time.monotonic_ns(); open(f'marker-{os.getpid()}.txt', 'w').write("
                  "f'{now} {now + 1} good\\r\\n\\n1.5 2.5 seconds\\n{now} 1 backwards\\n{now} {now}\\nx\\nx\\n'"
                  "f'{now} {now + 1} good')")
        answer = self.locate(sys.executable, "-c", script)
        self.assertEqual([(region["name"], region["count"]) for region in answer["regions"]], [("good", 2)])
        self.assertRegex("\n".join(answer["unread-marks"]),
                         r"Line 3 of marker-\d+.txt is not .*\nLine 4 .* ends before .*\nLine 5 .*\n2 more lines")
        self.assertIn("Line 3 of marker-", self.call(PERF, "report", "--wall-clock", "-i", answer["recording"]))

    def test_a_service_writes_in_its_own_folder(self):
        (self.dir / "service").mkdir()
        with subprocess.Popen(["sh", "-c", "echo 0 $((1 << 59)) life >marker-$$.txt; echo; read line"],
                              cwd=self.dir / "service", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as service:
            service.stdout.readline()
            answer = self.locate("-p", service.pid, "--timeout", "100")
        self.assertEqual([region["name"] for region in answer["regions"]], ["life"])

    def test_another_clock_and_a_fifo(self):
        answer = self.locate("sh", "-c", "echo 1 2 early >marker-$$.txt; mkfifo marker-$$-1.txt")
        self.assertEqual(answer["regions"], [])
        self.assertRegex(answer["unread-marks"][0], "No mark .* is within the run")

    def test_an_unknown_name_fails_and_keeps_the_recording(self):
        self.assertIn("There is no region 'x'", self.call(PERF, "stat", "--locate", "--region", "x", "true", status=None))
        self.assertTrue((self.dir / "perf-locate.data").exists())
        self.assertIn("--region cannot be used with -r",
                      self.call(PERF, "stat", "--locate", "-r2", "--region", "x", "true", status=None))
        self.assertIn("--region is for --locate", self.call(PERF, "stat", "--region", "x", "true", status=None))
