# SPDX-License-Identifier: GPL-2.0
"""--locate on Python, Go, Node and Java. $PYTHONS may name more interpreters, with spaces between."""
import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from rig import PERF
from test_unwind import Located

PYTHONS = ["/usr/bin/python3" if os.path.exists("/usr/bin/python3") else sys.executable,
           *os.environ.get("PYTHONS", "").split()]
RUNNING = "wall_user", "wall_running"

IN_LIBRARY = """import copy, time
class Größe:
    def snapshot(self, state):
        return copy.deepcopy(state)  # HERE
state = {i: [1, 2, 3] for i in range(500)}
while time.process_time() < 0.4:
    Größe().snapshot(state)
"""
SLEEPS = """import time
def retry():
    time.sleep(0.5)  # HERE
retry()
"""
THREADS = """import threading
def score():
    for i in range(100):
        sum(range(100000))  # HERE
threads = [threading.Thread(target=score) for _ in range(3)]
for thread in threads:
    thread.start()
"""
POOL = """import multiprocessing
def work(n):
    return sum(range(n))  # HERE
if __name__ == "__main__":
    with multiprocessing.get_context("fork").Pool(2) as pool:
        pool.map(work, [10_000_000] * 4, 1)
"""
COLLECTS = """import gc, os, time
rows = [[] for _ in range(200000)]
def tidy():
    gc.collect()  # HERE
until = time.process_time() + 0.3
while time.process_time() < until:
    tidy()
os._exit(0)
"""
AWAITS = """import asyncio
asyncio.run(asyncio.sleep(0.5))
"""
GO = """package main

import ("os"; "sort"; "time")

func order(a []int) {
	sort.Ints(a) // HERE
}

func main() {
	if len(os.Args) > 1 {
		time.Sleep(500 * time.Millisecond)
		return
	}
	a := make([]int, 1000000)
	for round := 0; round < 3; round++ {
		for i := range a {
			a[i] = i * i % 1000003
		}
		order(a)
	}
}
"""
# One is compiled, and the other runs once and so is interpreted.
NODE = """function spin(n) { // HERE
  let x = 0;
  for (let i = 0; i < n; i++) x = (x + i) % 7919;
  return x;
}
function nap() {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500);
}
spin(6e7);
nap();
"""
JAVA = """public class App {
    static double spin(double x) {
        for (int i = 0; i < 60_000_000; i++)
            x = Math.sqrt(x + i);
        return x;
    }
    static void nap() throws Exception {
        Thread.sleep(1000);
    }
    public static void main(String[] args) throws Exception {
        System.out.println(spin(2));
        nap();
    }
}
"""


def needs(program):
    return unittest.skipUnless(shutil.which(program), f"needs {program}")


class Python(Located):
    def answers(self, source):
        self.write("app.py", source)
        for python in PYTHONS:
            if subprocess.run([python, "-c", "import sys; exit(sys.version_info < (3, 11))"]).returncode:
                self.skipTest("needs Python 3.11")
            yield self.locate(python, "app.py")

    def test_the_line_that_calls_a_library(self):
        for answer in self.answers(IN_LIBRARY):
            self.assertAt(self.first(answer, *RUNNING), "Größe.snapshot", "app.py", IN_LIBRARY)

    def test_a_wait(self):
        for answer in self.answers(SLEEPS):
            self.assertAt(self.first(answer, "wall_sleep"), "retry", "app.py", SLEEPS)

    def test_threads(self):
        for answer in self.answers(THREADS):
            self.assertAt(self.first(answer, *RUNNING), "score", "app.py", THREADS)

    def test_processes_have_one_site(self):
        for answer in self.answers(POOL):
            sites = [site for site in answer["sites"]
                     if site["own-function"] == "work" and site["node"] in RUNNING]
            self.assertEqual(len(sites), 1, sites)
            self.assertAt(sites[0], "work", "app.py", POOL)

    def test_garbage_collection(self):
        for answer in self.answers(COLLECTS):
            site = self.first(answer, *RUNNING)
            self.assertAt(site, "tidy", "app.py", COLLECTS)
            self.assertEqual(site["why"], "garbage-collection")

    def test_an_event_loop_does_not_blame_its_starter(self):
        for answer in self.answers(AWAITS):
            site = self.first(answer, "wall_sleep")
            self.assertEqual(site["why"], "awaiting")
            self.assertIsNone(site["own-function"])


@needs("go")
class Go(Located):
    def test_its_library_is_not_the_users_and_parked_goroutines_have_no_line(self):
        self.env.update(CGO_ENABLED="0", GOCACHE=os.environ.get("GOCACHE", str(self.dir / "cache")))
        self.call("go", "build", "-trimpath", self.write("app.go", GO))
        self.assertAt(self.first(self.locate("./app"), *RUNNING), "main.order", "app.go", GO)
        site = self.first(self.locate("./app", "sleep"), "wall_sleep")
        self.assertEqual(site["why"], "awaiting")
        self.assertFalse((site["file"] or "").endswith(".s"), site)


class Libraries(Located):
    @needs("perl")
    def test_a_function_of_the_c_library_is_a_site_for_each_program_that_calls_it(self):
        answer = self.locate("sh", "-c", "sleep 1.1; perl -e 'sleep 1'")
        self.assertEqual(sorted(site["command"] for site in answer["sites"] if site["node"] == "wall_sleep"),
                         ["perl -e sleep 1", "sleep 1.1"])


class Compiled(Located):
    def assertLeftNothing(self, pid):
        self.assertFalse(Path(f"/tmp/perf-{pid}.map").exists())
        self.assertEqual(list(self.dir.glob("*.log")), [])

    def run_with_pid(self, *command):
        answer = self.locate("sh", "-c", 'echo $$ >pid; exec "$@"', "sh", *command)
        return answer, int((self.dir / "pid").read_text())

    @needs("node")
    def test_node(self):
        answer, pid = self.run_with_pid("node", self.write("app.js", NODE))
        self.assertAt(self.first(answer, *RUNNING), "spin", "app.js", NODE)
        self.assertEqual(self.first(answer, "wall_sleep")["own-function"], "nap")
        self.assertLeftNothing(pid)

    @needs("node")
    def test_an_event_loop_waits_for_its_own_worker_or_child(self):
        self.write("spin.js", NODE.replace("\nnap();", ""))
        for script in ("new worker_threads.Worker('./spin.js')",
                       "child_process.spawn(process.execPath, ['spin.js']).stdout.resume()"):
            answer = self.locate("node", "-e", script)
            self.assertEqual(self.first(answer, "wall_peer", *RUNNING)["own-function"], "spin", script)

    @needs("node")
    def test_node_in_a_pid_namespace(self):
        if subprocess.run([*self.user, "unshare", "-Urpf", "true"], capture_output=True).returncode:
            self.skipTest("no user namespace can be made")
        # Inside, it gets the number of this process, so that no other run has a map of that name.
        pid = os.getpid()
        answer = self.locate("unshare", "-Urpf", "--mount-proc", "sh", "-c",
                             f"echo {pid - 1} >/proc/sys/kernel/ns_last_pid; node {self.write('app.js', NODE)}; true")
        self.assertAt(self.first(answer, *RUNNING), "spin", "app.js", NODE)
        self.assertLeftNothing(pid)

    @needs("node")
    def test_the_log_of_v8_goes_while_it_runs(self):
        # The shell stands in for Node 24, which opens this as it starts.
        self.locate("sh", "-c", 'touch isolate-0x1-$$-v8.log; exec node -e "$0"',
                    "for (const end = Date.now() + 60e3; fs.readdirSync('.').join().includes('v8.log');)"
                    "    if (Date.now() > end) process.exit(3)")

    @needs("node")
    def test_node_that_a_program_starts_in_a_folder_that_it_cannot_write(self):
        if int(self.call("node", "-p", "parseInt(process.versions.node)")) > 22:
            self.skipTest("this Node opens a log with any switch that makes a map")
        self.user = [] if os.geteuid() else ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
        self.dir.chmod(0o777)
        self.locate("node", "-e", "fs.writeFileSync('said', child_process.execSync('node -p 1', {cwd: '/usr'}))")
        self.assertEqual((self.dir / "said").read_text(), "1\n")

    @needs("node")
    def test_node_in_a_folder_that_it_cannot_write(self):
        user = [] if os.geteuid() else ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
        self.dir.chmod(0o555)
        self.assertEqual(self.call("sh", "-c", '"$@" 2>/dev/null | cat', "sh", *user, PERF, "stat", "--locate",
                                   "node", "-p", "1"), "1\n")

    @needs("node")
    def test_a_map_that_the_user_asked_for_stays(self):
        self.env["NODE_OPTIONS"] = "--perf-basic-prof"
        _, pid = self.run_with_pid("node", "-e", "0")
        self.addCleanup(Path(f"/tmp/perf-{pid}.map").unlink, missing_ok=True)
        self.assertTrue(Path(f"/tmp/perf-{pid}.map").exists())

    @needs("node")
    def test_a_map_that_the_workload_asked_for_stays(self):
        for value, stays in (("--perf-basic-prof", True), ("--perf-basic-prof-only-functions", True),
                             ("$NODE_OPTIONS --no-warnings", False)):
            _, pid = self.run_with_pid("sh", "-c", f'NODE_OPTIONS="{value}" exec node {self.write("app.js", NODE)}')
            self.addCleanup(Path(f"/tmp/perf-{pid}.map").unlink, missing_ok=True)
            self.assertEqual(Path(f"/tmp/perf-{pid}.map").exists(), stays)

    def test_node_gets_no_switch_after_a_cd_to_a_folder_that_it_cannot_write(self):
        self.user = [] if os.geteuid() else ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
        self.dir.chmod(0o777)
        show = f'; echo "$NODE_OPTIONS" >{self.dir}/given'
        (self.dir / "ro").mkdir()
        self.write("ro/run", 'cd "$(dirname "$0")"' + show)
        (self.dir / "ro").chmod(0o555)
        for words, given in ((["-c", "cd /usr" + show], False), (["ro/run"], False),
                             (["-c", ":" + show, "make", "-C", "ro"], False), (["-c", ": -C ro" + show], False),
                             (["-c", "cd $PWD && mkdir new && cd new" + show], True)):
            self.locate("sh", *words)
            self.assertEqual("--perf-basic-prof" in (self.dir / "given").read_text(), given, words)

    @needs("node")
    def test_a_log_that_the_user_asked_for_stays(self):
        _, pid = self.run_with_pid("node", "--log-deopt", self.write("app.js", NODE))
        self.addCleanup(Path(f"/tmp/perf-{pid}.map").unlink, missing_ok=True)
        self.assertTrue(list(self.dir.glob(f"isolate-*-{pid}-v8.log")))

    @needs("javac")
    def test_java(self):
        self.call("javac", self.write("App.java", JAVA))
        answer, pid = self.run_with_pid("java", "App")
        for nodes, method in (RUNNING, "App.spin"), (["wall_sleep"], "App.nap"):
            self.assertHas(self.first(answer, *nodes), {"own-function": method, "own-file": "App.java"})
        self.assertLeftNothing(pid)
