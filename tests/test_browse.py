# SPDX-License-Identifier: GPL-2.0
"""The TUI, annotate and top, in tmux: on made-up samples, on the replay rig's timer, and live."""
import os
import platform
import re
import struct
import subprocess
import time

import recording as made_up
import traces
from recording import Recording, expected
from rig import PERF, Case, objects

PROGRAM = {"chase": (6000, [5, 3, 82, 10]), "parse": (3000, [25, 45, 10, 20]),
           "sum": (1000, [4, 2, 14, 80])}
SHARE = r" +([\d.]+)[ ?]\+-([\d.]+)"
# Two loops, at offsets 0 and 5, of an instruction of 3 bytes and a jump of 2.
LOOPS = """.file 1 "loops.c"
.type two,@function
two:
.loc 1 10
1: mov (%rax),%rax; jne 1b
.loc 1 20
2: add %rbx,%rcx; jne 2b
ret
.size two,.-two
"""
SPIN = """volatile long sink;
__attribute__((noinline)) void hot(void) { for (;;) sink++; }
int main(void) { hot(); }
"""
NAPS = """#include <stdlib.h>
#include <time.h>
volatile unsigned long sink = -1, three = 3;
static double now(void) { struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); return t.tv_sec + t.tv_nsec / 1e9; }
__attribute__((noinline)) void divide(unsigned long x, unsigned long by) { for (int i = 0; i < 1e6; i++) x = ~x / by; sink = x; }
__attribute__((noinline)) void nap(double s) { nanosleep(&(struct timespec){ s, (s - (long)s) * 1e9 }, 0); sink++; }
int main(int argc, char **argv) {
    for (int i = atoi(argv[1]); i--;) {
        double start = now();
        for (clock_t end = clock() + CLOCKS_PER_SEC / 8; clock() < end;) divide(sink, three);
        nap(1.5 * (now() - start));
    }
}
"""


def shares(screen, name):
    """The overhead, the shares, their errors and the bottleneck in a function's row."""
    percent, cells, bottleneck = re.search(
        rf"([\d.]+)%((?:{SHARE.replace('(', '(?:')})+) +(\w+) +(?:\[.\] )?{name}", screen).groups()
    values, errors = zip(*((float(value), float(error)) for value, error in re.findall(SHARE, cells)))
    return float(percent), list(values), list(errors), bottleneck


class Terminal(Case):
    def setUp(self):
        super().setUp()
        self.env["HOME"] = str(self.dir)
        self.tmux = ("tmux", "-S", "socket", "-f", os.devnull)

    def start(self, *command, columns=150):
        # Given as several words, a command does not go through the user's shell, which may be nologin.
        self.call(*self.tmux, "new", "-d", f"-x{columns}", "-y30", "bash", "-c",
                  '"$@"; echo "status $?"; sleep 600', "bash", *command)
        self.addCleanup(self.call, *self.tmux, "kill-server")

    def screen(self, pattern, *keys, without=None, colours=False):
        """Press keys, and wait for a screen that has a pattern."""
        if keys:
            self.call(*self.tmux, "send-keys", *keys)
        for _ in range(1200):
            screen = self.call(*self.tmux, "capture-pane", "-p", *["-e"] * colours)
            if re.search(pattern, screen) and not (without and re.search(without, screen)):
                return screen
            if "status " in screen:
                break
            time.sleep(0.05)
        self.fail(screen)

    def background(self, *command):
        process = subprocess.Popen(command, cwd=self.dir, stdout=subprocess.DEVNULL)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process.pid


class List(Terminal):
    def record(self, more=b"", **options):
        recording = Recording(self.dir / "perf.data", [*PROGRAM, "main"], chains=True, **options)
        for name, (cycles, truth) in PROGRAM.items():
            recording.add(name, expected(cycles, truth), ["main"])
        recording.records.append(more)
        recording.write()

    def test_one_list_with_the_numbers_of_the_table(self):
        self.record()
        table = {row["scope"]: row for row in objects(self.call(PERF, "report", "--json"))}
        self.start(PERF, "report", "--topdown", "--tui")
        screen = self.screen(r"(?s)Overhead +frontend +bad-spec +backend +retiring +bottleneck.*sum.*keys")
        for name, bottleneck in zip(PROGRAM, ("backend_bound", "bad_speculation", "retiring")):
            percent, values, errors, found = shares(screen, name)
            self.assertEqual((percent * 100, values, found), (*PROGRAM[name], bottleneck))
            for error, node in zip(errors, table[name]["nodes"]):
                self.assertAlmostEqual(error, node["stderr"], delta=0.051)
        self.assertRegex(self.screen("sum", colours=True), r"\x1b\[31m[^\n]{0,12}45\.0")
        self.screen(r"chase.*\n.*\n? +main", "+")
        self.screen("parse", "/", "pars", "Enter", without="chase")
        self.screen("status 0", "q")

    def test_children_have_their_callees_shares(self):
        self.record()
        self.start(PERF, "report", "--topdown", "--tui", "--children")
        # 0.6 x 82 + 0.3 x 10 + 0.1 x 14.
        self.assertEqual(shares(self.screen(r"(?s)main.*keys"), "main")[1][2], 53.6)

    def test_names_fit_in_80_columns(self):
        self.record()
        self.start(PERF, "report", "--topdown", "--tui", columns=80)
        self.screen(r"60.00% +5\+-1 .* 82\+-2 .* backend_bound +\[.\] chase")

    def test_a_doubt_is_under_the_list(self):
        self.record(more=made_up.record(5, struct.pack("<QQQ", 1, 1, 1)))
        self.start(PERF, "report", "--topdown", "--tui")
        self.screen(r"(?s)82\.0\?.*suspect \[throttled\]")

    def test_an_export_is_not_dropped(self):
        traces.service().write(self.dir / "perf.data")
        self.start("env", "PERF_PAGER=cat", PERF, "report", "--wall-clock", "--tui", "--folded=out")
        self.screen(r"(?s)The browser has no.*status 0")
        self.assertIn("main;handle", (self.dir / "out").read_text())

    def test_without_a_terminal_it_is_the_table(self):
        self.record()
        self.assertIn(self.call(PERF, "report", "--topdown"),
                      self.call(PERF, "report", "--topdown", "--tui"))


class Annotation(Terminal):
    def record(self, first, second):
        recording = Recording(self.dir / "perf.data", ["two"])
        self.call("gcc", "-shared", "-nostdlib", "-g", f"-Wl,-Ttext={made_up.TEXT:#x}", "-o", "app",
                  self.write("loops.s", LOOPS))
        # A sample is put 4 bytes into its function.
        start = recording.address["two"] - 4
        recording.address.update(first=start, second=start + 5)
        recording.add("first", expected(6000, first))
        recording.add("second", expected(2000, second))
        recording.write()

    def columns(self, text, instruction):
        return [float(part) for part in re.search(rf"([\d.]+) +([\d.]+) .* {instruction} ", text).groups()]

    def test_loops_lines_and_the_bottlenecks_event(self):
        self.record([5, 5, 80, 10], [10, 10, 20, 60])
        text = self.call(PERF, "annotate", "--topdown", "--stdio")
        self.assertEqual(shares(text, "two")[1][2], 0.75 * 80 + 0.25 * 20)
        for names, truth in ((("loop 1000-1003", "loops.c:10"), (75, [5, 5, 80, 10])),
                             (("loop 1005-1008", "loops.c:20"), (25, [10, 10, 20, 60]))):
            for name in names:
                self.assertEqual(shares(text, name)[:2], truth)
        self.assertRegex(text, "(?s)Skid.*topdown.backend_bound_slots")
        self.assertEqual(self.columns(text, "mov"), [75, round(100 * 60 / 65, 2)])

    def test_a_bottleneck_that_no_event_counts(self):
        self.record([10, 70, 10, 10], [10, 30, 10, 50])
        text = self.call(PERF, "annotate", "--topdown", "--stdio2")
        self.assertIn("bad_speculation, which no one event counts", text)
        self.assertEqual(self.columns(text, "add"), [25, 100 * 7.5 / 60])

    def test_in_the_tui(self):
        self.record([5, 5, 80, 10], [10, 10, 20, 60])
        self.start(PERF, "report", "--topdown", "--tui")
        self.screen("two")
        screen = self.screen(r"(?s)loop 0-3.*Skid.*ret", "a")
        self.assertEqual(self.columns(screen, "add")[0], 25)

    def test_what_is_missing_gets_its_command(self):
        self.record([5, 5, 80, 10], [10, 10, 20, 60])
        self.assertIn("--td-level 2", self.call(PERF, "annotate", "--td-level=2", "--stdio", status=None))


class Top(Terminal):
    def setUp(self):
        super().setUp()
        self.needs_real_counters()

    def test_replayed_shares_settle(self):
        self.call("gcc", "-O1", "-g", "-o", "spin", self.write("spin.c", SPIN))
        pid = self.background("./spin")
        self.start(*self.on("icelake", "icelake-steady", "paranoid 2"), PERF, "top", "--topdown", "-d1",
                   "-F10000", "-p", pid)
        screen = self.screen(r"\+-[01]\.\d +[\d.]+ \+-[\d.]+ +backend_bound +\[.\] hot")
        self.assertNotIn("Hz", screen)
        _, values, errors, _ = shares(screen, "hot")
        for value, error, true in zip(values, errors, (20, 10, 40, 30)):
            self.assertAlmostEqual(value, true, delta=5 * error)
        self.screen(r"(?s)loop \w+-\w+.*Skid", "a")

    def test_mistakes(self):
        for options, text in ((["--topdown", "-e", "cpu-clock"], "-e cannot"),
                              (["--topdown", "-G", "a,b"], "one cgroup"), (["-G", "a"], "before cgroups"),
                              (["-G", "a", "-e", "cpu-clock"], "before cgroups")):
            self.assertIn(text, self.call(PERF, "top", "--stdio", *options, status=None))

    def test_a_cgroup_may_come_before_the_option(self):
        for option in ("--topdown", "--wall-clock", "--td-level=2"):
            self.assertIn("one cgroup", self.call(PERF, "top", "--stdio", "-G", "a,b", option, status=None))


class WallClock(Terminal):
    """Live. The program sleeps for most of its time, whatever the load, as it sleeps longer than it ran."""

    def setUp(self):
        super().setUp()
        self.needs_real_counters()
        self.call("gcc", "-O1", "-g", "-o", "naps", self.write("naps.c", NAPS))

    def test_the_list_has_the_numbers_of_the_table(self):
        self.call(PERF, "record", "--wall-clock", "-operf.data", "./naps", "1")
        table = self.call(PERF, "report", "--wall-clock")
        self.start(PERF, "report", "--wall-clock", "--tui")
        screen = self.screen(r"(?s)running +runnable +blocked.*divide.*keys")
        for name in "nap", "divide":
            self.assertAlmostEqual(float(re.search(rf"([\d.]+)%.*\[.\] {name} ", screen)[1]),
                                   float(re.search(rf"([\d.]+)%.* {name} \[", table)[1]), delta=0.011)
        self.screen(r"wall_sleep +\[.\] nap .*\n +nap\b.*\n +main", "+")
        self.screen(r"(?s)wall_sleep +naps.c:6.*call .*<== in the kernel, or waiting", "a")

    def test_code_without_symbols_has_no_annotation(self):
        self.call("gcc", "-O1", "-s", "-o", "bare", "naps.c")
        self.call(PERF, "record", "--wall-clock", "-operf.data", "./bare", "1")
        self.start(PERF, "report", "--wall-clock", "--tui")
        self.screen("keys")
        self.assertIn("no annotation", self.screen("no annotation|Percent", "a"))

    def test_a_function_is_annotated_by_the_name_in_the_table(self):
        source = "#include <unistd.h>\nvoid doze(int us) { usleep(us); }\nint main() { doze(500000); }\n"
        self.call("g++", "-g", "-o", "doze", self.write("doze.cc", source))
        self.call(PERF, "record", "--wall-clock", "-operf.data", "./doze")
        self.assertRegex(self.call(PERF, "annotate", "--wall-clock", "--stdio", "doze"), r"wall_sleep +doze\n")

    def test_the_instruction_that_was_waited_for(self):
        if platform.machine() != "x86_64":
            self.skipTest("only x86 is decoded")
        self.call(PERF, "record", "-e", "cpu-clock:u", "-operf.data", "./naps", "1")
        for option in "--wall-clock", "--topdown":
            text = self.call(PERF, "annotate", option, "--stdio", "divide")
            self.assertRegex(text, r"div +%\w+ +<== divide")
            self.assertEqual(text.count("<== "), 1)

    def test_top_sees_running_and_waiting(self):
        self.start(PERF, "top", "--wall-clock", "-d1", "-p", self.background("./naps", "10000"))
        self.screen(r"wall_sleep +\[.\] nap\b")
        self.screen(r" 0.0 +wall_(user|runnable) +\[.\] divide")
        self.screen("status 0", "q")
