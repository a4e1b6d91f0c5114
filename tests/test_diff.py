# SPDX-License-Identifier: GPL-2.0
"""perf diff --topdown and --wall-clock: on made-up samples in real programs, and live."""
import os
import platform
import random
import struct
import sys
import unittest

import recording
from recording import CYCLES, Recording, expected
from rig import PERF, TOP, Case, objects, unwrapped

USUAL, MISPREDICTED = (10, 5, 45, 40), (10, 55, 15, 20)
PERIOD = 1e6
x86 = unittest.skipUnless(platform.machine() == "x86_64", "only x86 is decoded")

LOOP = "{ for (int i = 0; i < n; i++) sink += i * %d; }"
HEAD = "#define NO __attribute__((noinline))\nextern volatile int sink;\n"
PROGRAM = (HEAD + "volatile int sink;\nPAD\n"
           f"static LEAF void leaf(int n) {LOOP % 3}\n"
           f"NO void OTHER(int n) {LOOP % 5}\n"
           "NO void caller(int n) { leaf(n); sink++; }\n"
           "int main(int n, char **v) { caller(n); OTHER(n); return 0; }\n")


class Diff(Case):
    def made_up(self, name, program, **more):
        """Each function has its samples of cycles, or those and its level 1."""
        (self.dir / name).mkdir(exist_ok=True)
        made = Recording(self.dir / name / "data", program, **more)
        self.fill(made, program)
        return f"{name}/data"

    def fill(self, made, program):
        for function, cost in program.items():
            made.add(function, expected(*cost) if isinstance(cost, tuple) else expected(cost, USUAL))
        made.write()

    def built(self, name, program, sources=(PROGRAM,), flags=(), **macros):
        """Made-up samples in a real program. "f#2" is the second symbol of that name."""
        files = [self.write(f"part{at}.c", source) for at, source in enumerate(sources)]
        macros = {"PAD": "", "LEAF": "NO", "OTHER": "other", **macros}
        self.call("gcc", "-O1", "-o", name, *flags, *files,
                  *(f"-D{macro}={text}" for macro, text in macros.items()))
        made = Recording(self.dir / f"{name}.data", [])
        for address, _, symbol in (line.split() for line in
                                   self.call("nm", "-n", "--defined-only", name).splitlines()):
            # A program that is not position independent starts at 0x400000.
            made.address[symbol + "#2" * (symbol in made.address)] = (
                recording.BASE + int(address, 16) % 0x400000)
        made.records[1] = recording.record(1, struct.pack(
            "<IIQQQ", recording.PID, recording.PID, recording.BASE, 1 << 24, 0) +
            recording.padded(str(self.dir / name)))
        self.fill(made, program)
        return f"{name}.data"

    def rows(self, *words):
        return objects(self.call(PERF, "diff", "--json", *words))

    def judged(self, *words):
        return {row["scope"]: row["judgement"] for row in self.rows(*words)}

    def text(self, *words):
        return unwrapped(self.call(PERF, "diff", *words))


class Ranking(Diff):
    def setUp(self):
        super().setUp()
        self.program = {"lookup": 10000, "parse_token": 2000, "write_output": 2600, "tiny": 10}
        self.before = self.made_up("before", self.program)

    def after(self, **changes):
        return self.made_up("after", {**self.program, **changes})

    def test_the_function_and_its_node(self):
        after = self.after(parse_token=(4000, MISPREDICTED), lookup=10088, tiny=130)
        first, *others = self.rows("--topdown", self.before, after)
        self.assertHas(first, {"scope": "parse_token", "name": "cycles", "dso": "app",
                               "before": 2000 * PERIOD, "after": 4000 * PERIOD,
                               "change": 2000 * PERIOD, "change-percent": 100,
                               "judgement": "changed", "explained-by": "tma_bad_speculation"})
        self.assertTrue(80 < first["low-percent"] < 100 < first["high-percent"] < 120, first)
        # 120 samples more are beyond the noise of 10, but under 1 % of 16,818.
        self.assertEqual([(row["scope"], row["judgement"], row["explained-by"]) for row in others],
                         [("tiny", "small", None), ("lookup", "noise", None),
                          ("write_output", "noise", None)])
        text = self.text("--topdown", self.before, after)
        self.assertTrue(text.startswith(
            "parse_token: +2.00 G cycles, 91% of the change, through bad speculation."), text)
        self.assertIn("rest (3)", text)
        self.assertNotIn("lookup", text)
        self.assertIn("cannot judge drift", text)
        self.assertNotIn("Warning", text)

    def test_more_of_the_same(self):
        self.assertIn("through more of the same work",
                      self.text("--topdown", self.before, self.after(parse_token=4000)))

    def test_too_few_samples_say_little(self):
        # The errors of 20 and 30 samples are far over a quarter of the whole; those of 20,000 are not.
        for samples, says in ((20, self.assertIn), (20000, self.assertNotIn)):
            says("give the runs more work", self.text("--topdown", self.made_up("a", {"f": samples}),
                                                      self.made_up("b", {"f": samples + 10})))

    def test_top(self):
        rows = self.rows("--td-top=1", self.before, self.after(parse_token=4000, write_output=1600))
        self.assertEqual([(row["scope"], row["change"] / PERIOD) for row in rows],
                         [("parse_token", 2000), ("rest", -1000)])

    def test_a_machine_that_ran_slower_is_no_culprit(self):
        after = self.after(**{name: 1.1 * cost for name, cost in self.program.items()})
        self.assertIn("No function changed", self.text("--topdown", self.before, after))

    def test_warnings(self):
        twice = self.after(**{name: 2 * cost for name, cost in self.program.items()})
        self.assertIn("changed by +100%, so the amounts of work may differ",
                      self.text("--topdown", self.before, twice))
        # 50 samples against 40 are within one standard error.
        few = [self.made_up(name, dict.fromkeys("fgh", samples)) for name, samples in (("a", 40), ("b", 50))]
        self.assertNotIn("typical function", self.text("--topdown", *few))
        other = self.made_up("other", self.program, events={CYCLES: 1}, cpuid=recording.SKYLAKE)
        text = self.text("--topdown", self.before, other)
        self.assertIn("the CPUs differ", text)
        self.assertIn("the events differ", text)

    def test_noise_seldom_names_a_function(self):
        dice, alarms = random.Random(1), 0
        for _ in range(20):
            files = [self.made_up(side, {f"f{at}": dice.gauss(4000 / at, (4000 / at) ** 0.5)
                                         for at in range(1, 201)}, events={CYCLES: 1})
                     for side in ("a", "b")]
            alarms += "changed" in self.judged(*files).values()
        self.assertLessEqual(alarms, 1)

    def test_mistakes(self):
        for words, status, said in (((self.before,) * 3, 129, "two files"),
                                    (("--wall-clock", self.before, self.before), 129, "either"),
                                    (("-s", "comm", self.before, self.before), 129, "none of"),
                                    (("--svg", self.before, self.before, self.before), 129, "read"),
                                    ((self.before, "absent"), 1, "absent")):
            self.assertIn(said, self.call(PERF, "diff", "--topdown", *words, status=status))

    def test_released_abbreviations(self):
        self.assertIn("Baseline", self.call(PERF, "diff", "--so", "symbol", "--symb=lookup",
                                            self.before, self.before))


class Matching(Diff):
    def test_clones_and_hashes(self):
        before = self.made_up("a", {"parse": 3000, "lex.llvm.123": 2000, "sum.constprop.0": 1000,
                                    "_ZN3app4main17h0123456789abcdefE": 4000})
        after = self.made_up("b", {"_ZN3app4main17hfedcba9876543210E": 4000, "sum.isra.0": 1000,
                                   "parse.part.0": 2000, "parse.cold": 1000, "lex.llvm.456": 2000})
        self.assertEqual({row["scope"]: row["change"] for row in self.rows(before, after)},
                         {"parse": 0, "lex": 0, "sum": 0, "app::main": 0})

    def test_equal_names_in_different_files(self):
        def part(number):
            return HEAD + f"static NO void step(int n) {LOOP % number}\nvoid go{number}(int n) {{ step(n); }}"

        sources = PROGRAM, part(7), part(9)
        rows = self.rows(self.built("old", {"step": 3000, "step#2": 1000}, sources),
                         self.built("new", {"step": 1000, "step#2": 3000}, sources))
        self.assertEqual({(row["scope"], row["source"], row["change"] / PERIOD) for row in rows},
                         {("step", "part1.c", -2000), ("step", "part2.c", 2000)})

    @x86
    def test_only_padding(self):
        for flags in ((), ("-no-pie", "-fno-pie"), ("-O2", "-falign-loops=32")):
            old = self.built("old", {"other": 3000, "caller": 3000}, flags=flags)
            new = self.built("new", {"other": 2000, "caller": 3000}, flags=flags,
                             PAD='int pad[4] = {1}; asm(".text; .skip 16, 0x90");')
            self.assertEqual([(row["scope"], row["same-instructions"]) for row in self.rows(old, new)],
                             [("other", True), ("caller", True)], flags)
            self.assertIn("same instructions, so its placement, its data or its callers",
                          self.text("--topdown", old, new))

    @x86
    def test_a_function_that_did_not_run_is_not_blamed_on_its_placement(self):
        idle = self.built("idle", {"caller": 3000})
        busy = self.built("busy", {"caller": 3000, "other": 2000})
        self.assertIn("The old build has it too", self.text("--topdown", idle, busy))
        self.assertIn("The new build has it too", self.text("--topdown", busy, idle))

    def test_a_name_that_is_also_that_of_a_mangled_type(self):
        before, after = (self.built(name, {"b": cost, "leaf": 1000}, OTHER="b")
                         for name, cost in (("old", 1000), ("new", 3000)))
        self.assertHas(self.rows("--topdown", before, after)[0], {"scope": "b", "same-instructions": True})

    def test_other_instructions(self):
        rows = self.rows(self.built("old", {"other": 3000}),
                         self.built("new", {"other": 4000}, [PROGRAM.replace("* 5", "* 77")]))
        self.assertHas(rows[0], {"judgement": "changed", "same-instructions": False})

    @x86
    def test_an_edit_that_costs_nothing_itself_is_listed(self):
        old = self.built("old", {"other": 10, "leaf": 3000, "caller": 500})
        new = self.built("new", {"other": 10, "leaf": 6000, "caller": 500}, [PROGRAM.replace("* 5", "* 77")])
        self.assertRegex(self.text("--topdown", old, new),
                         r"^leaf: .* Sampled functions whose own code changed: other\. ")
        self.assertNotIn("own code changed", self.text("--topdown", old, f"./{old}"))

    def test_renamed(self):
        old = self.built("old", {"other": 3000, "leaf": 3000})
        new = self.built("new", {"better": 3000, "leaf": 3000}, OTHER="better")
        self.assertEqual(self.judged(old, new), {"other": "moved", "better": "moved", "leaf": "noise"})
        self.assertRegex(self.text("--topdown", old, new), "No function changed.* renamed or moved to better")

    @x86
    def test_inlined_and_back(self):
        old = self.built("old", {"leaf": 3000, "caller": 500, "other": 3000})
        new = self.built("new", {"caller": 3500, "other": 3000}, LEAF="inline")
        for files, said in (((old, new), "It was inlined into caller"),
                            ((new, old), "It is no longer inlined in caller")):
            self.assertEqual(self.judged(*files), {"leaf": "moved", "caller": "moved", "other": "noise"})
            self.assertIn(said, self.text("--topdown", *files))
        # Only what is left after the move is a change.
        faster = self.built("faster", {"caller": 2500, "other": 3000}, LEAF="inline")
        self.assertHas(self.rows(old, faster)[0], {"scope": "caller", "judgement": "changed",
                                                   "change": -1000 * PERIOD, "moved-with": "leaf"})

    def test_work_that_goes_elsewhere_has_changed(self):
        self.assertEqual(self.judged(self.built("old", {"leaf": 3000, "caller": 500}),
                                     self.built("new", {"other": 3000, "caller": 500})),
                         {"leaf": "changed", "other": "changed", "caller": "noise"})

    def test_a_program_without_a_build_id_that_was_rewritten(self):
        old = self.built("old", {"other": 3000})
        os.utime(self.dir / old, (1, 1))
        self.assertIn("is newer than old.data, which lacks its build id",
                      self.text("--topdown", old, self.built("new", {"other": 3000})))


# Each phase goes by the clock of its own CPU time, so that load changes nothing.
TIMED = r"""#include <time.h>
#include <unistd.h>
static long now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
	return t.tv_sec * 1000000 + t.tv_nsec / 1000;
}
#define SPIN(ms) for (long end = now() + ms * 1000; now() < end;) for (volatile int i = 0; i < 100000; i++)
__attribute__((noinline)) void steady(void) { SPIN(20); }
__attribute__((noinline)) void victim(void)
{
	SPIN(10);
	EXTRA; /* planted */
}
int main(void) { steady(); victim(); }
"""
# $1 threads share a fixed amount of work, and then sleep: with a second argument, in turns.
THREADS = TIMED[:TIMED.index("__attribute__")] + """#include <pthread.h>
#include <stdlib.h>
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
int nr, in_turns;
void *work(void *unused)
{
	SPIN(120 / nr);
	for (int i = 0; in_turns && i < 10; i++) {
		pthread_mutex_lock(&lock);
		usleep(10000);
		pthread_mutex_unlock(&lock);
	}
	return unused;
}
int main(int argc, char **argv)
{
	pthread_t threads[4];

	nr = atoi(argv[1]), in_turns = argc > 2;
	for (int i = 0; i < nr; i++) pthread_create(threads + i, 0, work, 0);
	for (int i = 0; i < nr; i++) pthread_join(threads[i], 0);
}
"""
PLANTED = TIMED[:TIMED.index("planted")].count("\n") + 1


class Live(Diff):
    def setUp(self):
        super().setUp()
        self.needs_real_counters()
        self.env["HOME"] = str(self.dir)

    def compile(self, name, extra):
        self.call("gcc", "-O1", "-g", "-Wl,--build-id", f"-DEXTRA={extra}", "-o", name,
                  self.write("timed.c", TIMED))


class Recorded(Live):
    def test_the_old_build_is_in_the_cache_or_gone(self):
        for name, extra in (("before", ""), ("after", "SPIN(150)")):
            self.compile("app", extra)
            self.call(PERF, "record", "-q", "-e", "cpu-clock:u", "-o", name, "./app", name)
        first = self.rows("--wall-clock", "before", "after")[0]
        self.assertHas(first, {"scope": "victim", "name": "seconds", "judgement": "changed",
                               "own-line": PLANTED})
        self.assertGreater(first["before"], 0)
        self.assertIn("the arguments differ", self.text("--wall-clock", "before", "after"))
        self.assertIn("no samples of cycles", self.call(PERF, "diff", "--topdown", "before", "after",
                                                        status=1))
        self.call("rm", "-r", ".debug")
        self.assertRegex(self.text("--wall-clock", "before", "after"),
                         r"^\[unknown\] in app: \+.* the symbols of \S+/app in before are gone")

    def record_threads(self, name, *words):
        self.call("gcc", "-O1", "-g", "-pthread", "-o", "threads", self.write("threads.c", THREADS))
        self.call(PERF, "record", "-q", "--wall-clock", "-o", name,
                  "taskset", "-c", min(os.sched_getaffinity(0)), "./threads", *words)

    def test_work_costs_the_same_in_four_threads_on_one_cpu(self):
        self.record_threads("one", 1)
        self.record_threads("four", 4)
        (work,) = [row for row in self.rows("--wall-clock", "one", "four") if row["scope"] == "work"]
        # Without the wait behind each other it would be a quarter. Load blurs whom a thread is behind.
        self.assertAlmostEqual(work["after"] / work["before"], 1, delta=0.4)

    def test_a_new_mutex_is_named(self):
        self.record_threads("free", 4)
        self.record_threads("locked", 4, "in turns")
        self.assertIn("only in locked do threads contend", self.text("--wall-clock", "free", "locked"))
        self.assertNotIn("contend", self.text("--wall-clock", "locked", "locked"))

    def test_unsampled_kernel_time_is_called_a_guess(self):
        self.call("gcc", "-O2", "-g", "-pthread", "-o", "waits", TOP / "tests/waits.c")
        for name, phases in (("less", ["touch"]), ("more", ["touch"] * 4)):
            self.call(PERF, "record", "-q", "--wall-clock", "--all-user", "-o", name, "./waits", *phases)
        self.assertRegex(self.text("--wall-clock", "less", "more"), "wall_kernel .*This is a guess")


class InTurns(Live):
    def located(self, extra, *options, start=(), **more):
        self.compile("old", "")
        self.compile("new", extra)
        return self.call(*start, PERF, "stat", "--against", "./old", "--locate", *options, "--",
                         "./new", **more)

    def functions(self, output):
        return [row for row in objects(output) if "explained-by" in row]

    def test_a_function_that_runs_for_longer(self):
        self.env["TMPDIR"] = str(self.dir)
        output = self.located("SPIN(40)", "-j", "--fail-if", "task-clock > +10%", status=1)
        self.assertHas(self.functions(output)[0], {
            "scope": "victim", "name": "seconds", "dso": "new", "judgement": "changed",
            "explained-by": "wall_user", "same-instructions": False, "own-function": "victim",
            "own-line": PLANTED})
        # The gate saw the counted runs, and no others.
        self.assertIn("Medians of 10 pairs", output)
        self.assertFalse(list(self.dir.glob("perf*")))

    def test_a_replayed_pmu_adds_the_node(self):
        # The rig gives every function the same shares, of which backend bound is the largest.
        output = self.located("SPIN(40)", "-j", start=self.on("skylake", "skylake-memory"))
        self.assertHas(self.functions(output)[0], {"scope": "victim", "name": "seconds",
                                                   "explained-by": "tma_backend_bound"})

    def test_a_call_that_waits(self):
        start = ()
        if not os.geteuid():
            self.dir.chmod(0o777)
            start = "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"
        text = self.located("usleep(60000)", start=start)
        self.assertRegex(unwrapped(text), r"victim: \+[\d.]+ ms.* through sleeping\.")
        self.assertRegex(text, rf"ms at timed.c:{PLANTED} in victim\n +EXTRA; /\* planted")

    def test_a_line_of_python(self):
        # A wait is unknown if it ends while perf loads the interpreter's symbols, which takes a
        # sanitized perf a while: steady() outlasts that.
        script = ("import time\ndef steady():\n    time.sleep(0.3)\n"
                  "def victim():\n    time.sleep(0.01)\n    %s\nsteady()\nvictim()\n")
        output = self.call(PERF, "stat", "-j", "--against", f"{sys.executable} -S {self.write('old.py', script % 'pass')}",
                           "--locate", "--", sys.executable, "-S", self.write("new.py", script % "time.sleep(0.06)"))
        self.assertHas(self.functions(output)[0], {"scope": "victim", "dso": "new.py", "judgement": "changed",
                                                   "own-line": 6})

    def test_an_interrupt_under_a_gate_is_no_pass(self):
        # The first sampled run follows 10 counted pairs.
        script = 'echo >>runs; [ $(wc -l <runs) -le 20 ] || { kill -INT $(cat pid); sleep 0.2; }'
        self.assertIn("interrupted", self.call(
            "sh", "-c", 'echo $$ >pid; exec "$@"', "sh", PERF, "stat", "--against", script, "--locate",
            "--fail-if", "page-faults > +500%", "--", "sh", "-c", script, status=125))

    def test_a_command_that_fails_when_it_is_sampled(self):
        script = 'echo >>runs; [ $(wc -l <runs) -le 20 ] || exit 7'
        for options, status in (((), 7), (("--fail-if", "page-faults > +500%"), 0)):
            self.write("runs", "")
            self.assertIn("failed with status 7 when it was sampled", self.call(
                PERF, "stat", "--against", script, "--locate", *options, "--", "sh", "-c", script,
                status=status))
