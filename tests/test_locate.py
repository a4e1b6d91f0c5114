# SPDX-License-Identifier: GPL-2.0
"""perf stat --locate, live: real programs, whose slow line is marked in their source."""
import os
import re
import shutil
import signal
import subprocess
import time
import unittest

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
        return line

    def assertAt(self, site, source, name="prog.c", least=50):
        self.assertEqual((site["own-file"], site["own-line"]),
                         (str(self.dir.resolve() / name), here(source)), site)
        self.assertIn("HERE", site["source"])
        self.assertGreater(site["percent"], least)

    def checks(self, line):
        return {finding["check"]: finding for finding in line["findings"]}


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
                self.assertAlmostEqual(sum(site["percent"] for site in sites), 100, delta=1)
                lines = [site["own-line"] for site in sites if site["own-line"]]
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
            (site,) = [site for site in line["sites"] if site["dso"] == "prog" and site["percent"] > 2]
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

    def test_few_samples_are_a_finding(self):
        self.build(SPIN.replace("0.25", "0.02"), "-g")
        message = self.checks(self.locate())["few-samples"]["message"]
        samples, times = map(int, re.match(r"(\d+) sample.*Run it (\d+) times", message).groups())
        self.assertEqual(times, -(-100 // samples))
        self.assertNotIn("%", self.call(PERF, "stat", "--locate", "true").split("few-samples")[1])

    def test_a_longer_run_is_not_advised_where_it_would_not_help(self):
        self.write("once.sh", "[ -e waited ] || sleep 0.5; : >waited")
        self.assertIn("did not wait as the first", self.checks(self.locate("sh", "once.sh"))["few-samples"]["message"])
        # These processes end well within the millisecond to their first sample.
        self.build("void _start(void) { _exit(0); }", "-include", "unistd.h", "-static", "-nostartfiles",
                   "-fno-stack-protector")
        line = self.locate("sh", "-c", "for i in $(seq 400); do ./prog; done")
        self.assertIn("Start fewer", self.checks(line)["few-samples"]["message"])

    def test_the_recording_is_small(self):
        self.build(SPIN.replace("0.25", "0.5"), "-g")
        self.assertLess((self.dir / self.locate()["recording"]).stat().st_size, 0.5 * 20e6)


class Following(Located):
    def test_a_sleep_leads_to_its_call(self):
        source = C + "int main(void) {\n usleep(1000);\n usleep(400000); // HERE\n return 0; }"
        self.build(source, "-g")
        line = self.locate()
        self.assertAt(line["sites"][0], source, least=80)
        self.assertEqual((line["sites-node"], line["sites"][0]["cause"]), ("wall_sleep", "a timer"))

    def test_slow_input_is_slow_again_when_it_is_sampled(self):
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
            # The first run has started.
            perf.stdout.readline()
            for _ in range(3):
                os.write(perf.stdin.fileno(), b"x")
                time.sleep(0.4)
            (line,) = objects(perf.communicate()[1].decode())
        self.assertEqual((perf.returncode, line["sites-node"]), (0, "wall_peer"))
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
        self.assertEqual(line["sites-node"], "wall_kernel")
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
        self.assertEqual(line["sites-node"], "wall_kernel")
        self.assertAt(line["sites"][0], source)
        self.assertIn("system call", line["sites"][0]["cause"])

    def test_threads_that_queue_lead_to_the_running_time(self):
        self.build(SPIN.replace("0.25", "0.1"), "-g")
        cpu = min(os.sched_getaffinity(0))
        line = self.locate("taskset", "-c", cpu, "sh", "-c", "./prog & ./prog & ./prog & wait")
        self.assertEqual(line["sites-node"], "wall_user")
        self.assertAt(line["sites"][0], SPIN)

    def test_a_running_process(self):
        self.build(SPIN.replace("0.25", "60"), "-g")
        with subprocess.Popen(["./prog"], cwd=self.dir) as process:
            try:
                (line,) = objects(self.call(PERF, "stat", "--locate", "-j", "-p", process.pid,
                                            "--timeout", "400"))
            finally:
                process.kill()
        self.assertAt(line["sites"][0], SPIN)

    def test_both_trees_where_there_are_counters(self):
        self.build(SPIN, "-g")
        (line,) = objects(self.stat("skylake-nosmt", "skylake-memory", "--locate", "-j",
                                    workload=["./prog"], rows="0x20d1 2e8"))
        self.assertHas(line, {"bottleneck": "tma_mem_latency", "sites-node": "tma_dram_bound"})
        self.assertIn("wall_user", [node["name"] for node in line["wall-clock"]])
        self.assertAt(line["sites"][0], SPIN)
        self.assertIsNone(line["sites"][0]["instruction"])
        # At the period of the event's table, these misses would make 2,000 samples a second.
        self.assertLess((self.dir / line["recording"]).stat().st_size, 0.25 * 20e6)

    def test_topdown_without_counters_gives_the_command(self):
        self.assertRegex(self.stat("no-pmu", None, "--topdown", workload=["echo", "a b"], status=22),
                         r"perf stat --locate -- echo 'a b'\n")


class Runs(Located):
    def setUp(self):
        super().setUp()
        self.build(SPIN.replace("0.25", "0.03"), "-g")

    def without_pmu(self, *words, **more):
        """So that there are two runs on any machine."""
        return self.call(*self.on("no-pmu", None), PERF, "stat", "--locate", *words, **more)

    def runs(self):
        return len((self.dir / "runs").read_text())

    def test_every_run_gets_the_input(self):
        self.without_pmu("sh", "-c", "cat >>seen", stdin="input\n")
        self.assertEqual((self.dir / "seen").read_text(), "input\n" * 2)

    def test_a_workload_that_fails_is_not_run_again(self):
        for gate, status in (([], 3), (["--fail-if", "seconds > 100"], 125)):
            self.write("runs", "")
            text = self.without_pmu(*gate, "sh", "-c", RUNS, "sh", 2, "exit 3", status=status)
            self.assertIn("failed with status 3", text)
            self.assertEqual(self.runs(), 2)
            self.assertFalse(list(self.dir.glob("perf-locate*")))

    def test_a_first_run_that_fails_is_the_last(self):
        self.assertIn("not run again", unwrapped(self.without_pmu("sh", "-c", RUNS, "sh", 1, "exit 3", status=3)))
        self.assertEqual(self.runs(), 1)

    def test_a_timeout_is_no_failure(self):
        self.build(SPIN.replace("0.25", "60"), "-g")
        (line,) = objects(self.without_pmu("-j", "--timeout", "500", "./prog"))
        self.assertAt(line["sites"][0], SPIN)

    def test_the_result_reads_back(self):
        self.without_pmu("-j", "-o", "saved.json", "./prog")
        (saved,) = objects((self.dir / "saved.json").read_text())
        (read,) = objects(self.call(PERF, "stat", "report", "-j", "-i", "saved.json"))
        self.assertTrue(saved["sites"])
        self.assertEqual(*([node["value"] for node in line["wall-clock"]] for line in (read, saved)))

    def test_the_tree_stays_where_no_event_may_be_opened(self):
        self.call("gcc", "-O1", "-pthread", "-o", "wall", TOP / "tests/wall-workload.c")
        (line,) = objects(self.call("./wall", "refuse", PERF, "stat", "--locate", "-j", "sleep", "0.3"))
        self.assertHas(line, {"sites": [], "recording": None, "wall-clock-bottleneck": "wall_sleep"})
        self.assertIn("perf_event_open()", self.checks(line)["no-sampling"]["message"])

    def test_an_interrupt_ends_it(self):
        done = subprocess.run([*self.on("no-pmu", None), PERF, "stat", "--locate", "sh", "-c", RUNS, "sh",
                               "2", "kill -INT 0"], cwd=self.dir, env=self.env, text=True,
                              stdin=subprocess.DEVNULL, capture_output=True, start_new_session=True,
                              preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        self.assertIn(done.returncode, (-signal.SIGINT, 128 + signal.SIGINT))
        self.assertIn("interrupted", done.stderr)
        self.assertEqual(self.runs(), 2)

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
        # Two thirds of the slots go to the other thread, for which no event stands.
        rows = ("0x76 3e9\n0xc0 3e9\n0x1000001a0 0.9e9\n0x100001ea0 0.9e9\n0x1000060a0 12e9\n"
                "0x7aa 4.2e9\n0xc1 4.2e9")
        for options, kept in ((["-i", "--all-user", "-D", "1"], ["--no-inherit", "--all-user", "--delay=1"]),
                              (["-a", "-G", "/"], ["--topdown", "--cgroup=/"])):
            if "-a" in options and os.geteuid():
                continue
            text = self.stat("amdzen4", None, "--locate", *options, workload=["./prog"], rows=rows)
            header = self.call(PERF, "report", "--header-only", "-i",
                               re.search(r"recording is in (\S+)\.\n", text)[1])
            for word in kept:
                self.assertIn(f" {word} ", header)
