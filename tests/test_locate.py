# SPDX-License-Identifier: GPL-2.0
"""perf stat --locate, live: real programs, whose slow line is marked in their source."""
import os
import re
import shutil
import signal
import socket
import subprocess
import threading
import time
import unittest

import traces
from rig import PERF, TOP, Case, objects, unwrapped

# Each program works for so much CPU time, so that the number of samples does not depend on load.
C = """#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#define FOR(seconds) for (clock_t end = clock() + (seconds) * CLOCKS_PER_SEC; clock() < end;)
"""
SPIN = C + """volatile long sink;
__attribute__((noinline)) void hot(void) { for (int i = 0; i < 1000000; i++) sink += i; } // HERE
int main(void) { FOR(0.25) hot(); }
"""
MAP = C + """#include <map>
#include <string>
#include <vector>
struct Index {
    std::map<std::string, int> counts;
    void add(const std::string &word) {
        counts[word]++; // HERE
    }
};
int main() {
    std::vector<std::string> words;
    Index index;
    for (int i = 0; i < 5000; i++)
        words.push_back("a rather long word, number " + std::to_string(i * 7919 % 5000));
    FOR(0.3)
        for (auto &word : words)
            index.add(word);
}
"""
RUST = """use std::hint::black_box;
fn order(keys: &mut Vec<u64>) {
    keys.sort(); // HERE
}
fn main() {
    let keys: Vec<u64> = (0..50_000u64).map(|i| i.wrapping_mul(6364136223846793005)).collect();
    for _ in 0..300 {
        order(black_box(&mut keys.clone()));
    }
}
"""
# The slow instruction is in assembly, on a line of its own, after one that it depends on.
KINDS = {
    "load": ("for (long i = 0; i < N; i++) a[i * 8] = (long)&a[(i * 1664525 + 1013904223) % N * 8];",
             '"mov (%0),%0" : "+r"(x)'),
    "divide": ("", '"divsd %1,%0" : "+x"(d) : "x"(1.0000001)'),
    "atomic": ("", '"lock xadd %0,%1" : "+r"(x), "+m"(a[0])'),
}
KIND = C + """#define N (1 << 18)
long a[N * 8];
int main(void) {
    long x = (long)a;
    double d = 1.7;
    %s
    FOR(0.25)
        for (int i = 0; i < 20000; i++)
            asm volatile(%s); // HERE
}
"""
# Counts its runs in a file, and then does what the first word says in the last of them.
RUNS = 'echo >>runs; if [ "$(wc -l <runs)" -ge "$1" ]; then eval "$2"; fi; ./prog'


def here(source):
    return next(n for n, line in enumerate(source.splitlines(), 1) if "HERE" in line)


def own_time(line):
    """Without the waits for a CPU, which depend on the load."""
    return {**line, "sites": [site for site in line["sites"]
                              if site["node"] not in ("wall_runnable", "wall_throttled")]}


class Located(Case):
    def setUp(self):
        super().setUp()
        self.needs_real_counters()
        # The build-id cache goes there.
        self.env["HOME"] = str(self.dir)

    def build(self, source, *flags, name="prog.c", compiler="gcc"):
        self.call(compiler, "-O2", *flags, "-o", "prog", self.write(name, source))

    def locate(self, *workload, options=(), **more):
        (line,) = objects(self.call(PERF, "stat", "--locate", "-j", *options, "--",
                                    *workload or ["./prog"], **more))
        self.assertAlmostEqual(sum(site["elapsed-percent"] for site in line["sites"]), 100, delta=1)
        return own_time(line)

    def assertAt(self, site, source, name="prog.c", least=50):
        self.assertEqual((site["own-file"], site["own-line"]),
                         (str(self.dir.resolve() / name), here(source)), site)
        self.assertIn("HERE", site["source"])
        self.assertGreater(site["percent"], least)

    def checks(self, line):
        return {finding["check"]: finding for finding in line["findings"]}


class Stripped(traces.Trace):
    """No function has a name, and branchy() has a why."""

    def frames(self, number, calls):
        mispredicted = calls == ("branchy",)
        return traces.numbers(number, 0, 0, 0x1000 + number, 0, 0, 0, 0, 0, 2, 0, mispredicted, 0)


class InLibrary(traces.Trace):
    """Only main() is the user's."""

    def frames(self, number, calls):
        (name,) = calls
        owner = 3 if name == "main" else 2
        return (traces.numbers(number, 0, 0, 0x1000 + number, 0x1000 + number) + self.string(name) +
                self.string(name) + self.string("/src/app.c") + traces.numbers(number, owner, 0, 0, 0))


class Locked(traces.Trace):
    """With the mutex m."""

    def __init__(self, threads):
        super().__init__(threads)
        self.commands.append(("m", False, traces.LOCK))

    def lock(self, calls, ms, thread=0):
        self.wait(calls, ms, traces.MUTEX, thread, target=len(self.commands))


class Newest(Case):
    def test_a_report_without_a_file_is_of_the_last_run(self):
        for time, name in enumerate(("perf-locate-2.data", "perf.data", "perf-locate.data", "perf-locate-10.data")):
            trace = traces.Trace()
            trace.run(f"main > run_{time}", 100)
            trace.write(self.dir / name)
            os.utime(self.dir / name, (time, time))
            self.assertIn(f"run_{time}", self.call(PERF, "report", "--locate"))
        self.write("perf-other.data", "")
        self.assertIn("run_3", self.call(PERF, "report", "--locate"))

    def test_a_pipe_comes_before_any_file(self):
        self.needs_real_counters()
        trace = traces.Trace()
        trace.run("main > older", 100)
        trace.write(self.dir / "perf-locate.data")
        text = self.call("sh", "-c", '"$0" record --wall-clock -o - sleep 0.05 | "$0" report --locate', PERF)
        self.assertNotIn("older", text)
        self.assertIn("Wall clock", text)


class Made(Case):
    """What depends on how long things take, on made-up runs."""

    def answer(self, trace):
        trace.write(self.dir / "perf.data")
        (line,) = objects(self.call(PERF, "report", "--locate", "--json"))
        return line

    def test_a_filter_is_refused_since_the_tree_is_of_the_whole(self):
        trace = traces.Trace()
        trace.run("main > hot", 100)
        trace.wait("main > nap", 300, traces.SLEEP)
        trace.write(self.dir / "perf.data")
        for option in ("--comms=app", "--pid=4242", "--tid=4242", "--dsos=app", "--symbols=hot",
                       "--symbol-filter=hot", "--time=100.0,100.2"):
            self.assertRegex(self.call(PERF, "report", "--locate", "--svg=a.svg", "--folded=a", option, status=1),
                             option.split("=")[0] + " cannot be used with --locate.*Use --wall-clock")
        self.assertEqual(os.listdir(self.dir), ["perf.data"])
        self.call(PERF, "report", "--wall-clock", "--folded=a", "--symbols=hot")
        self.assertRegex((self.dir / "a").read_text(), r"^[^\n]*main;hot \d+\n$")

    def test_a_lock_is_named_if_its_holder_sleeps(self):
        trace = Locked(["app"] * 2)
        trace.run("main > prepare", 2, thread=1)
        trace.wait("main > nap", 200, traces.SLEEP, thread=1)
        trace.run("main > after_unlock", 4, thread=1)
        trace.run("main > prepare", 1)
        trace.lock("main > take", 205)
        trace.run("main > finish", 20)
        (lock,) = self.answer(trace)["locks"]
        self.assertEqual([[site["own-function"] for site in lock[key]] for key in ("taken", "held")],
                         [["take"], ["nap"]])

    def test_a_lock_that_is_off_the_path_is_not_the_advice(self):
        trace = Locked(["app"] * 2)
        trace.run("main > hot", 300)
        trace.run("main > other", 1, thread=1)
        trace.lock("main > take", 150, thread=1)
        trace.run("main > other", 1, thread=1)
        self.assertEqual(self.answer(trace)["locks"], [])
        text = unwrapped(self.call(PERF, "report", "--locate"))
        self.assertIn("[lock-contention]", text)
        self.assertIn("What helps: Find the hottest lines", text)

    def few_samples(self, trace):
        return [each["message"] for each in self.answer(trace)["findings"] if each["check"] == "few-samples"]

    def test_few_samples_are_a_finding(self):
        for ms, messages in ((0.5, ["There are no samples. Keep it busy for a second or more."]), (100, []),
                             (30, ["30 samples are too few to say where the time goes. "
                                   "Run it 4 times as long, for 100."])):
            trace = traces.Trace()
            trace.run("main > hot", ms)
            self.assertEqual(self.few_samples(trace), messages)

    def test_a_longer_run_is_not_advised_where_it_would_not_help(self):
        trace = traces.Trace()
        trace.run("main", 2)
        trace.wait("main > nap", 200, traces.SLEEP)
        self.assertEqual(self.few_samples(trace), [])
        # No sample in 100 ms, and more tasks than one for each 4 ms.
        trace = traces.Trace(["app"] * 30)
        trace.now[0] += 100 * traces.MS
        self.assertRegex(*self.few_samples(trace), "Start fewer")

    def test_each_wait_is_at_its_own_call(self):
        trace = traces.Trace()
        for function, ms in ("brief", 1), ("long", 400), ("brief", 3):
            trace.wait(f"main > {function}", ms, traces.SLEEP)
        self.assertEqual([(site["own-function"], site["waits"], site["longest-seconds"])
                          for site in self.answer(trace)["sites"]], [("long", 1, 0.4), ("brief", 2, 0.003)])

    def test_unseen_waits_do_not_go_to_a_line_that_was_left_for_good(self):
        def waits(trace, calls, ms):
            """One that a poll sees, on an object; some work; and ten short ones that none sees."""
            trace.add(0, traces.BLOCKED)
            trace.add(0, traces.POLL, trace.now[0] + 1000, trace.stack(calls), traces.DISK, target=1)
            for length in (ms, *[0.1] * 10):
                trace.now[0] += round(length * traces.MS)
                trace.add(0, traces.SWITCH_IN)
                trace.run("main > insert", 1)
                trace.add(0, traces.BLOCKED)
            trace.events.pop()

        def counts(*lines):
            trace = traces.Trace()
            for calls, ms in lines:
                waits(trace, calls, ms)
            return {site.get("own-function"): site["waits"]
                    for site in self.answer(trace)["sites"] if site["node"] == "wall_disk"}

        create, insert = ("main > create", 0.12), ("main > insert", 5)
        self.assertEqual(counts(create, insert), {None: 10, "create": 1, "insert": 11})
        self.assertEqual(counts(create, insert, create)["create"], 11 + 10 + 1)

    def commands(self, *calls):
        trace = traces.Trace()
        for command, ms, *only_name in calls:
            trace.exec(command, *only_name)
            trace.run("main", ms)
        return {each["command"]: each["count"] for each in self.answer(trace)["commands"] if each["count"]}

    def test_commands_are_folded_unless_one_stands_out(self):
        self.assertHas(self.commands(("sleep 0.021", 21), ("sleep 0.022", 22), ("sleep 0.9", 900),
                                     ("sleep", 23, True)), {"sleep 0.9": 1, "sleep ...": 3})

    def test_folded_commands_keep_the_options_that_tell_them_apart(self):
        found = self.commands(("cc", 1, True), ("cc a.c -c -o a.o", 1), ("cc b.c -c -o b.o", 1), ("cc c.c -c -o c.o", 1),
                              ("cc a.o -o a", 1), ("cc b.o -o b", 1), ("sleep 1", 1000))
        self.assertHas(found, {"cc ... -c -o ...": 4, "cc ... -o ...": 2})

    def test_long_commands_keep_the_ends_in_which_they_differ(self):
        self.commands(("sleep 0.1", 100), ("sleep" + " 0" * 70 + " 0.3", 300))
        self.assertRegex(self.call(PERF, "report", "--locate"),
                         r"(?m)^ +75.0% +1 +0.300  sleep[ 0]+\.\.\.[ 0]+ 0\.3$")

    def test_unnamed_code_with_a_why_has_its_address(self):
        trace = Stripped()
        trace.run("plain", 200)
        trace.run("branchy", 100)
        self.answer(trace)
        self.assertEqual(re.findall(r"%  (.*) \(\d+ samples", self.call(PERF, "report", "--locate")),
                         ["(no symbol) [app]", "(no symbol) at 0x1002 [app]"])

    def test_unnamed_code_with_a_why_has_its_own_wait_for_a_cpu(self):
        trace = Stripped()
        trace.run("plain", 100)
        trace.run("branchy", 50)
        trace.preempt(200)
        trace.run("branchy", 50)
        self.answer(trace)
        self.assertEqual(re.findall(r"(\S+)%  (.*) \(\d+ samples", self.call(PERF, "report", "--locate")),
                         [("75.0", "(no symbol) at 0x1002 [app]"), ("25.0", "(no symbol) [app]")])

    def test_the_route_follows_the_heaviest_callee_and_not_the_hottest_leaf(self):
        trace = InLibrary()
        trace.run("main > hash", 100)
        for leaf in "parse", "look_up", "copy":
            trace.run(f"main > format > {leaf}", 80 + (leaf == "copy"))
        self.answer(trace)
        self.assertRegex(self.call(PERF, "report", "--locate"), r"(?m)^ +main > format > copy$")


class Lines(Located):
    def test_library_code_is_charged_to_the_line_that_called_it(self):
        for compiler, flags in (("g++", ["-g"]), ("g++", ["-g", "-flto", "-no-pie"]),
                                ("g++", ["-g", "-gsplit-dwarf"]), ("clang++", ["-g"])):
            with self.subTest([compiler, flags]):
                if not shutil.which(compiler):
                    self.skipTest(f"no {compiler}")
                self.build(MAP, *flags, name="prog.cc", compiler=compiler)
                sites = self.locate()["sites"]
                self.assertAt(sites[0], MAP, "prog.cc", least=80)
                self.assertRegex(sites[0]["own-function"], r"^Index::add\b")
                self.assertEqual(sites[0]["callers"], ["main"])
                sites = [site for site in sites if site["node"] == "wall_user"]
                self.assertAlmostEqual(sum(site["percent"] for site in sites), 100, delta=1)
                lines = [(site["own-line"], site["own-function"]) for site in sites if site["own-line"]]
                self.assertEqual(len(lines), len(set(lines)))

    def test_rust(self):
        if not shutil.which("rustc") or subprocess.run(["rustc", "-V"], capture_output=True).returncode:
            self.skipTest("no rustc")
        subprocess.run(["rustc", "-O", "-g", self.write("prog.rs", RUST)], cwd=self.dir, check=True)
        site = self.locate()["sites"][0]
        self.assertAt(site, RUST, "prog.rs")
        self.assertEqual(site["own-function"], "prog::order")

    @unittest.skipUnless(os.uname().machine == "x86_64", "only x86 is decoded")
    def test_the_instruction_is_named_on_its_own_line(self):
        for kind, parts in KINDS.items():
            with self.subTest(kind):
                self.build(KIND % parts, "-g")
                site = self.locate()["sites"][0]
                self.assertAt(site, KIND % parts)
                self.assertHas(site, {"instruction": kind, "line": here(KIND % parts)})

    def test_text(self):
        self.build(SPIN.replace("HERE", "HERE \033[31m"), "-g")
        text = self.call(PERF, "stat", "--locate", "./prog")
        self.assertRegex(text, rf"(?s)wall_user.*%  prog.c:{here(SPIN)} in hot \(\d+ samples\)\n"
                               r" +\| __attribute__[^\n]*HERE[^\n]*\n +main > hot\n")
        self.assertNotIn("\033", text)

    def test_what_is_missing_is_named_with_its_cure(self):
        for flags, function, check, cure in (([], "hot", "no-lines", "-g"),
                                             (["-s"], None, "no-symbols", "debuginfod")):
            self.build(SPIN, *flags)
            line = self.locate()
            (site,) = [site for site in line["sites"] if site["dso"] == "prog" and site["node"] == "wall_user"
                       and site["percent"] > 2]
            self.assertHas(site, {"function": function, "own-function": function, "own-line": None})
            self.assertIn(cure, self.checks(line)[check]["message"])

    def test_debug_information_in_a_file_of_its_own(self):
        self.build(SPIN, "-g")
        self.call("sh", "-ec", "objcopy --only-keep-debug prog prog.debug; strip prog;"
                               "objcopy --add-gnu-debuglink=prog.debug prog")
        self.assertAt(self.locate()["sites"][0], SPIN)

    def test_the_command_that_fetches_symbols_works(self):
        """With a debuginfod-find of our own, for a program in a package's folder."""
        self.build(SPIN, "-g")
        self.write("debuginfod-find", f"#!/bin/sh\necho {self.dir}/kept\n")
        self.call("sh", "-ec", "chmod +x debuginfod-find; objcopy --only-keep-debug prog kept;"
                               "mkdir vendor; strip -o vendor/prog prog")
        command = self.checks(self.locate("vendor/prog"))["no-symbols"]["command"]
        self.call("sh", "-c", f"PATH=.:$PATH; {command}")
        self.assertHas(self.locate("vendor/prog")["sites"][0], {"function": "hot", "line": here(SPIN)})

    def test_a_source_that_was_edited_since(self):
        self.build(SPIN, "-g")
        self.assertNotIn("source-changed", self.checks(self.locate()))
        os.utime(self.dir / "prog.c", (time.time() + 60,) * 2)
        self.assertIn("source-changed", self.checks(self.locate()))

    def test_the_recording_is_small_and_holds_no_memory(self):
        self.build(SPIN.replace("0.25", "0.5"), "-g")
        self.env["ANY_VARIABLE"] = "not-to-be-recorded"
        recording = (self.dir / self.locate("./prog", "--password=hunter2", "-u", "me:hunter2",
                                            "ALTER USER me PASSWORD 'hunter2'")["recording"]).read_bytes()
        self.assertLess(len(recording), 0.5 * 1e6)
        self.assertNotIn(b"not-to-be-recorded", recording)
        self.assertNotIn(b"hunter2", recording)

    def test_the_recording_gives_the_same_answer_again(self):
        self.build(SPIN, "-g")
        line = self.locate()
        (self.dir / "prog").unlink()
        (again,) = objects(self.call(PERF, "report", "--locate", "--json", "-i", line["recording"]))
        self.assertEqual(own_time(again)["sites"], line["sites"])
        self.assertEqual(again["commands"], line["commands"])

    def test_functions_that_share_a_line_stay_apart(self):
        source = C + """volatile long sink;
#define F(name, n) __attribute__((noinline)) void name(void) { long x = sink; for (int i = 0; i < n; i++) x = x * x * x + 1; sink = x; }
F(most, 300000) F(some, 100001) // HERE
int main(void) { FOR(0.3) most(); FOR(0.1) some(); }
"""
        self.build(source, "-g")
        first, second = self.locate()["sites"][:2]
        self.assertEqual([(site["own-function"], site["own-line"]) for site in (first, second)],
                         [("most", here(source)), ("some", here(source))])
        # By the program's own CPU time. Were they to take turns, the timer could keep step with them.
        self.assertAlmostEqual(first["percent"], 75, delta=11)

    def test_a_wait_in_a_c_library_that_has_no_call_frame_information(self):
        source = C + """__attribute__((noinline)) void nap(void) { usleep(500000); asm(""); } // HERE
int main(void) { nap(); return 0; }
"""
        self.build(source, "-g", compiler="musl-gcc")
        self.assertHas(self.locate()["sites"][0], {"own-line": here(source), "callers": ["main"]})

    def test_a_thread_that_outlives_the_first(self):
        source = SPIN.replace("int main(void) { FOR(0.25) hot(); }", """#include <pthread.h>
void *work(void *none) { FOR(0.25) hot(); return 0; }
int main(void) { pthread_t t; pthread_create(&t, 0, work, 0); pthread_exit(0); }""")
        self.build(source, "-g", "-pthread")
        self.assertAt(self.locate()["sites"][0], source)

    def test_a_recording_draws_the_same_picture(self):
        self.build(SPIN, "-g")
        self.call(PERF, "report", "--locate", "--svg", "a.svg", "-i", self.locate()["recording"])
        self.assertIn(f"prog.c:{here(SPIN)} in hot", (self.dir / "a.svg").read_text())


class Following(Located):
    def test_a_sleep_leads_to_its_call(self):
        source = C + "int main(void) {\n usleep(400000); // HERE\n return 0; }"
        self.build(source, "-g")
        line = self.locate()
        self.assertAt(line["sites"][0], source, least=80)
        self.assertEqual((line["sites"][0]["node"], line["sites"][0]["cause"]), ("wall_sleep", "a timer"))
        self.assertEqual(line["sites"][0]["waits"], 1)
        self.assertGreater(line["sites"][0]["longest-seconds"], 0.39)

    def test_slow_input_leads_to_the_read(self):
        source = C + """int main(void) {
    char c;
    int bytes = 0;
    if (write(1, "\\n", 1) < 0)
        return 1;
    while (read(0, &c, 1) > 0) // HERE
        bytes++;
    return bytes != 3;
}"""
        self.build(source, "-g")
        with subprocess.Popen([PERF, "stat", "--locate", "-j", "./prog"], cwd=self.dir, env=self.env,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE) as perf:
            # It has started.
            perf.stdout.readline()
            for _ in range(3):
                os.write(perf.stdin.fileno(), b"x")
                time.sleep(0.2)
            (line,) = objects(perf.communicate()[1].decode())
        line = own_time(line)
        self.assertEqual((perf.returncode, line["sites"][0]["node"]), (0, "wall_peer"))
        self.assertRegex(line["sites"][0]["object"], "^a pipe")
        self.assertAt(line["sites"][0], source, least=80)

    def test_kernel_time_leads_to_the_faults(self):
        source = C + """#include <sys/mman.h>
int main(void) {
    FOR(0.3) {
        volatile char *p = mmap(0, 1 << 20, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (int i = 0; i < 1 << 20; i += 4096)
            p[i] = 1; // HERE
        munmap((void *)p, 1 << 20);
    }
}"""
        self.build(source, "-g")
        line = self.locate()
        self.assertEqual(line["sites"][0]["node"], "wall_kernel")
        self.assertAt(line["sites"][0], source, least=40)
        self.assertEqual(line["sites"][0]["cause"], "a page fault")

    def test_kernel_time_leads_to_the_system_call(self):
        source = C + """#include <fcntl.h>
char buffer[1 << 14];
int main(void) {
    int fd = open("/dev/urandom", O_RDONLY);
    FOR(0.5)
        for (int i = 0; i < 100; i++)
            if (read(fd, buffer, sizeof(buffer)) < 0) // HERE
                return 1;
}"""
        self.build(source, "-g")
        line = self.locate()
        self.assertEqual(line["sites"][0]["node"], "wall_kernel")
        self.assertAt(line["sites"][0], source)
        self.assertIn("system call", line["sites"][0]["cause"])

    def test_threads_that_queue_lead_to_the_running_time(self):
        self.build(SPIN.replace("0.25", "0.1"), "-g")
        cpu = min(os.sched_getaffinity(0))
        line = self.locate("taskset", "-c", cpu, "sh", "-c", "./prog & ./prog & ./prog & wait")
        self.assertEqual(line["sites"][0]["node"], "wall_user")
        self.assertAt(line["sites"][0], SPIN)

    def test_a_running_process(self):
        self.build(SPIN.replace("0.25", "60"), "-g")
        with subprocess.Popen(["./prog"], cwd=self.dir) as process:
            try:
                (line,) = objects(self.call(PERF, "stat", "--locate", "-j", "-p", process.pid,
                                            "--timeout", "400"))
            finally:
                process.kill()
        self.assertAt(own_time(line)["sites"][0], SPIN)

    def test_the_children_that_a_service_already_has(self):
        self.build(SPIN.replace("0.25", "60").replace("main(void) {", 'main(void) { write(1, "\\n", 1);'), "-g")
        with subprocess.Popen(["sh", "-c", "./prog; true"], cwd=self.dir, stdout=subprocess.PIPE,
                              start_new_session=True) as master:
            try:
                master.stdout.readline()
                followed, alone = (objects(self.call(PERF, "stat", "--locate", "-j", "-p", master.pid,
                                                     "--timeout", "300", *more))[0] for more in ([], ["-i"]))
            finally:
                os.killpg(master.pid, signal.SIGKILL)
        self.assertAt(own_time(followed)["sites"][0], SPIN)
        self.assertNotIn("hot", [site["function"] for site in alone["sites"]])

    def test_a_rare_slow_call_and_not_a_frequent_quick_one(self):
        source = C + """#include <fcntl.h>
char buffer[8 << 20];
int main(void) {
    int fd = open("/dev/urandom", O_RDONLY);
    FOR(0.4) {
        for (int i = 0; i < 1000; i++)
            getppid();
        if (read(fd, buffer, sizeof(buffer)) < 0) // HERE
            return 1;
    }
}"""
        self.build(source, "-g")
        self.assertAt(self.locate()["sites"][0], source, least=70)

    def test_tiny_reads_are_counted(self):
        source = C + """#include <fcntl.h>
int main(void) {
    int fd = open("/dev/zero", O_RDONLY);
    char c;
    for (int i = 0; i < 2000000; i++)
        if (read(fd, &c, 1) < 0) // HERE
            return 1;
}"""
        self.build(source, "-g")
        site = next(site for site in self.locate()["sites"] if site["node"] == "wall_kernel")
        self.assertHas(site, {"own-line": here(source), "why": "small-io"})
        reads = int(re.search(r"at least (\d+) reads, of 1 byte ", site["evidence"])[1])
        # The loader makes a few, and those after the last look in /proc are missed.
        self.assertLess(reads, 2000100)

    def test_a_socket_has_its_address_its_process_and_its_pattern(self):
        source = C + """#include <arpa/inet.h>
int main(int argc, char **argv) {
    struct sockaddr_in to = { AF_INET, htons(atoi(argv[1])), { htonl(INADDR_LOOPBACK) } };
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    char c = 0;
    if (connect(fd, (void *)&to, sizeof(to)))
        return 1;
    for (int i = 0; i < 8; i++) {
        if (write(fd, &c, 1) < 0 || (argc < 3 && write(fd, &c, 1) < 0))
            return 1;
        if (read(fd, &c, 1) < 0) // HERE
            return 1;
    }
}"""
        self.build(source, "-g")

        def serve(size, pause):
            with listener.accept()[0] as peer:
                while peer.recv(size, socket.MSG_WAITALL):
                    time.sleep(pause)
                    peer.send(b"x")

        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = listener.getsockname()[1]
            for more, size, pause, why in (([], 2, 0, "nagle"), (["one write"], 1, 0.04, None)):
                threading.Thread(target=serve, args=(size, pause), daemon=True).start()
                line = self.locate("./prog", port, *more)
                self.assertAt(line["sites"][0], source)
                self.assertEqual(line["sites"][0]["why"], why)
                self.assertRegex(line["sites"][0]["object"], rf"^127.0.0.1:{port} .*pid {os.getpid()}\)")
        self.assertEqual(self.checks(line)["other-side"]["command"], f"perf stat --locate -p {os.getpid()}")

    def test_a_service_is_not_held_up_by_the_read_of_its_next_request(self):
        source = C + """#include <sys/socket.h>
int main(int argc, char **argv) {
    int fd = accept(atoi(argv[1]), 0, 0);
    char c;
    while (read(fd, &c, 1) == 1)
        usleep(30000); // HERE
}"""
        self.build(source, "-g")
        with socket.create_server(("127.0.0.1", 0)) as listener, \
                socket.create_connection(listener.getsockname()) as client, \
                subprocess.Popen(["./prog", str(listener.fileno())], cwd=self.dir,
                                 pass_fds=[listener.fileno()]) as server, \
                subprocess.Popen([PERF, "stat", "--locate", "-j", "--timeout", "1000", "-p", str(server.pid)],
                                 cwd=self.dir, env=self.env, stderr=subprocess.PIPE, text=True) as perf:
            while perf.poll() is None:
                client.send(b"x")
                time.sleep(0.12)
            (line,) = objects(perf.stderr.read())
            server.kill()
        self.assertAt(own_time(line)["sites"][0], source)

    def test_an_idle_service_has_no_share_that_is_no_number(self):
        with subprocess.Popen(["sh", "-c", "cat | cat | cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as idle:
            # Once this is through, all three have started.
            os.write(idle.stdin.fileno(), b"\n")
            idle.stdout.readline()
            text = self.call(PERF, "stat", "--locate", "--timeout", "200", "-p", idle.pid)
        self.assertIn("idle", text)
        self.assertNotRegex(text, "(inf|nan)%")

    def test_commands_are_counted(self):
        line = self.locate("sh", "-c", "for i in $(seq 40); do basename a/$i; done >/dev/null; sleep 0.5")
        counts = {command["command"]: command["count"] for command in line["commands"]}
        self.assertHas(counts, {"sleep 0.5": 1})
        self.assertEqual(sum(count for name, count in counts.items() if name.startswith("basename")), 40)
        self.assertAlmostEqual(sum(command["elapsed-percent"] for command in line["commands"]), 100, delta=1)

    def test_both_trees_where_there_are_counters(self):
        self.build(SPIN, "-g")
        (line,) = objects(self.stat("skylake-nosmt", "skylake-memory", "--locate", "--drilldown", "-j",
                                    workload=["./prog"], rows="0x20d1 2e8"))
        self.assertHas(line, {"bottleneck": "tma_mem_latency", "sites-node": "tma_dram_bound"})
        self.assertIn("wall_user", [node["name"] for node in line["wall-clock"]])
        self.assertAt(own_time(line)["sites"][0], SPIN)
        self.assertAt(line["event-sites"][0], SPIN)
        self.assertIsNone(line["event-sites"][0]["instruction"])

    def test_topdown_without_counters_gives_the_command(self):
        self.assertRegex(self.stat("no-pmu", None, "--topdown", workload=["echo", "a b"], status=22),
                         r"perf stat --locate -- echo 'a b'\n")


class Runs(Located):
    def setUp(self):
        super().setUp()
        self.build(SPIN.replace("0.25", "0.03"), "-g")

    def without_pmu(self, *words, **more):
        return self.call(*self.on("no-pmu", None), PERF, "stat", "--locate", *words, **more)

    def runs(self):
        return len((self.dir / "runs").read_text())

    def test_the_command_runs_once_unless_more_runs_are_asked_for(self):
        for options, runs in (([], 1), (["--drilldown"], 1), (["--svg", "a.svg"], 1), (["-r", "2"], 3)):
            self.write("seen", "")
            self.without_pmu(*options, "sh", "-c", "cat >>seen", stdin="input\n")
            self.assertEqual((self.dir / "seen").read_text(), "input\n" * runs)
        self.write("runs", "")
        self.stat("skylake-nosmt", "skylake-memory", "--locate", workload=["sh", "-c", "echo >>runs"])
        self.assertEqual(self.runs(), 1)

    def test_the_recording_is_not_there_while_the_workload_runs(self):
        self.assertNotIn("perf-locate", self.without_pmu("-o", "/dev/null", "ls", "-a"))
        self.assertTrue((self.dir / "perf-locate.data").exists())

    def test_a_workload_that_fails_keeps_its_status_and_its_sites(self):
        (line,) = objects(self.without_pmu("-j", "sh", "-c", "./prog; exit 3", status=3))
        self.assertIn("hot", [site["function"] for site in line["sites"]])

    def test_a_workload_that_fails_is_not_run_again(self):
        for gate, status in (([], 3), (["--fail-if", "seconds > 100"], 125)):
            self.write("runs", "")
            text = self.without_pmu("-r", 2, *gate, "sh", "-c", RUNS, "sh", 3, "exit 3", status=status)
            self.assertIn("failed with status 3", text)
            self.assertEqual(self.runs(), 3)
            self.assertFalse(list(self.dir.glob("perf-locate*")))

    def test_a_full_disk_costs_only_the_recording(self):
        text = self.call("prlimit", "--fsize=100", PERF, "stat", "--locate", "sh", "-c", "./prog; echo done",
                         status=1)
        self.assertRegex(unwrapped(text), "done.*cannot write its recording.* in hot")
        self.assertFalse(list(self.dir.glob("perf-locate*")))

    def test_a_timeout_is_no_failure(self):
        self.build(SPIN.replace("0.25", "60"), "-g")
        (line,) = objects(self.without_pmu("-j", "--timeout", "500", "./prog"))
        self.assertAt(own_time(line)["sites"][0], SPIN)

    def test_the_result_reads_back(self):
        self.without_pmu("-j", "-o", "saved.json", "./prog")
        (saved,) = objects((self.dir / "saved.json").read_text())
        (read,) = objects(self.call(PERF, "stat", "report", "-j", "-i", "saved.json"))
        self.assertTrue(saved["sites"])
        self.assertEqual(*([node["value"] for node in line["wall-clock"]] for line in (read, saved)))

    def test_where_no_event_may_be_opened_proc_gives_the_commands_and_the_lines_that_wait(self):
        source = C + "int main(void) {\n usleep(400000); // HERE\n return 0; }"
        self.build(source, "-g")
        self.call("gcc", "-O1", "-pthread", "-o", "wall", TOP / "tests/wall-workload.c")
        command = ["./wall", "refuse", PERF, "stat", "--locate", "sh", "-c", "./prog; true"]
        (line,) = objects(self.call(*command[:5], "-j", *command[5:]))
        self.assertAt(own_time(line)["sites"][0], source)
        self.assertEqual(line["commands"][0]["command"], "./prog")
        self.assertIn("perf_event_open()", self.checks(line)["no-sampling"]["message"])
        self.assertLess(len(self.call(*command).splitlines()), 60)

    def test_an_interrupt_ends_it_with_the_answer_so_far(self):
        done = subprocess.run([*self.on("no-pmu", None), PERF, "stat", "--locate", "sh", "-c",
                               "./prog; kill -INT 0"], cwd=self.dir, env=self.env, text=True,
                              stdin=subprocess.DEVNULL, capture_output=True, start_new_session=True,
                              preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        self.assertIn(done.returncode, (-signal.SIGINT, 128 + signal.SIGINT))
        self.assertIn(" in hot", done.stderr)

    def test_a_folder_that_cannot_be_written(self):
        text = self.call(*self.on("no-pmu", None), "env", "-C", "/proc", PERF, "stat", "--locate", "sh",
                         "-c", f"echo >>{self.dir}/runs", status=1)
        self.assertIn("cannot write its recording", unwrapped(text))
        self.assertEqual(self.runs(), 1)

    def test_no_output_is_written_over_a_recording(self):
        self.write("perf-locate-2.data", "kept")
        self.assertIn("recording is in perf-locate-3.data",
                      self.without_pmu("--svg", "perf-locate.data", "./prog"))
        self.assertIn("<svg", (self.dir / "perf-locate.data").read_text())
        self.assertEqual((self.dir / "perf-locate-2.data").read_text(), "kept")
        self.assertEqual((self.dir / "perf-locate-3.data").read_bytes()[:8], b"PERFILE2")

    def test_the_sampling_keeps_the_experiment(self):
        def functions(*options, then=""):
            return [site["function"] for site in
                    self.locate("sh", "-c", f"./prog; {then} sleep 0.1", options=options)["sites"]]

        self.assertIn("hot", functions())
        self.assertNotIn("hot", functions("-i"))
        self.call("mkfifo", "control", "ack")
        self.assertNotIn("hot", functions("-D", "-1", "--control", "fifo:control,ack",
                                          then="echo enable >control; read answer <ack;"))

    def test_whole_cpus(self):
        if os.geteuid():
            self.assertIn("paranoid", self.without_pmu("-a", "./prog", status=None))
            return
        (line,) = objects(self.without_pmu("-j", "-a", "./prog"))[-1:]
        self.assertIn("hot", [site["function"] for site in line["sites"]])
