# SPDX-License-Identifier: GPL-2.0
"""Every run gets the same input and start, and a gate passes only on evidence. Counts are live."""
import hashlib
import os
import random
import re
import resource
import shutil
import signal
import socket
import subprocess
import time

from rig import PERF, TOP, Case, objects

HOLDS, CANNOT_TELL, MISTAKE = 1, 125, 129
# unruly takes a fault in each page, and a few hundred at most to start.
MANY, LIMIT = 4000, 2000
NEVER = ("--fail-if", "page-faults > 1e12")
PAGE = resource.getpagesize()


class Live(Case):
    def setUp(self):
        super().setUp()
        self.needs_real_counters()

    def build(self):
        """With a copy that the kernel drops the counters of: setuid for root, else unreadable."""
        self.call("cc", "-O1", "-o", "unruly", TOP / "tests/unruly.c")
        hidden = shutil.copy(self.dir / "unruly", self.dir / "hidden")
        if os.getuid() == 0:
            os.chown(hidden, 65534, 65534)
        os.chmod(hidden, 0o111 if os.getuid() else 0o4755)
        return bool(os.getuid()) or not os.statvfs(self.dir).f_flag & os.ST_NOSUID

    def gate(self, *words, **more):
        return self.call(PERF, "stat", "-epage-faults", *words, **more)

    def start(self, *words, **more):
        perf = subprocess.Popen([str(word) for word in words], cwd=self.dir, env=self.env, text=True,
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True,
                                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), **more)
        self.addCleanup(perf.communicate)
        self.addCleanup(perf.kill)
        return perf


class Input(Live):
    def test_each_run_reads_the_same(self):
        # More than a pipe holds. The shell takes the first line, so a file is not at its start.
        text = "".join(f"{n}\n" for n in range(40000))
        self.write("input", "first\n" + text)
        digest = hashlib.md5(text.encode()).hexdigest()
        replay = [str(word) for word in self.on("skylake-nosmt", "skylake-memory")]
        for start, options, least in (([], ["-epage-faults", "-r3", *NEVER, "--pre=cat"], 3),
                                      ([], ["-epage-faults", "--against=md5sum", "--warmup=1"], 22),
                                      (replay, ["--drilldown"], 3),
                                      (replay, ["--no-multiplex", "-MTopdownL2"], 2)):
            for feed in ('{ read -r _; "$@"; } <input', 'tail -n +2 input | "$@"'):
                with self.subTest(options=options, feed=feed):
                    sums = re.findall(r"(?m)^(\w{32})  -", self.call(
                        "sh", "-c", feed, "sh", *start, PERF, "stat", *options, "md5sum"))
                    self.assertEqual(set(sums), {digest})
                    self.assertGreaterEqual(len(sums), least)

    def test_a_plain_repeat_reads_on(self):
        self.assertRegex(self.gate("-r2", "sh", "-c", "read -r x; echo $x", stdin="a\nb\n"), "^a\nb\n")

    def test_the_end_of_a_pipe_or_socket_is_not_waited_for(self):
        for ends in (os.pipe(), [end.detach() for end in socket.socketpair()]):
            for end in ends:
                self.addCleanup(os.close, end)

            def runs(script):
                perf = self.start(PERF, "stat", "-epage-faults", "-r3", *NEVER, "sh", "-c", script,
                                  stdin=ends[0])
                return perf.communicate(timeout=60)[0], perf.returncode

            self.assertEqual(runs("echo idle"), ("idle\n" * 3, 0))
            os.write(ends[1], b"unread\n")
            self.assertEqual(runs("true"), ("", 0))
            self.assertEqual(runs("head -n 1"), ("unread\n" * 3, 0))

    def test_endless_input(self):
        output = self.call("sh", "-c", 'yes | "$@" 2>/dev/null', "sh", PERF, "stat", "-epage-faults",
                           "-r3", *NEVER, "sh", "-c", "head -c 300000 | wc -c")
        self.assertEqual(re.findall(r"(?m)^\d+$", output), ["300000"] * 3)

    def test_input_that_cannot_be_kept(self):
        self.assertIn("Cannot keep standard input", self.call(
            "prlimit", "--fsize=4096", PERF, "stat", "-epage-faults", "-r3", *NEVER, "wc", "-c",
            stdin="x" * 100000, status=CANNOT_TELL))


class Evidence(Live):
    def experiment(self, dice, programs):
        """The words of a perf stat whose workload, with PAGES for a number, takes that many faults."""
        pick = lambda chance, *choices: list(dice.choice(choices)) if dice.random() < chance else []
        against = dice.random() < 0.12
        options = ["--against=./unruly 1"] if against else pick(
            0.7, ["-I20"], ["-I20", "--summary"], ["-I20", "--interval-count=2"], ["--timeout=100"],
            ["-D20000"], ["-D-1"], ["-D-1", "--control=fifo:control"], ["--control=fifo:control"],
            ["--no-multiplex"], *[["-a", "--per-thread"]] * (os.getuid() == 0))
        options += pick(0.2, ["-r2"]) + pick(0.4, ["--quiet"], ["-j"], ["-x,"], ["-v"], ["-oout"])
        options += pick(0.25, ["--wall-clock"] * ("-a" not in options))
        program = dice.choice(programs)
        ways = [] if against else pick(0.6, ["late"], ["late", "trap"], ["stop", "late"], ["detach"])
        ways += pick(0.1, ["fail"], ["die"])
        wrapper = pick(0.3, ["env"], ["sh", "-c", '"$@"; exit', "sh"])
        # Behind another program, only its CPU time can show that the counters lost it.
        ways += ["spin"] * (bool(wrapper) and program == "./hidden")
        return options, [*wrapper, program, "-", *ways], "page-faults > " + "+" * against

    def test_a_condition_that_holds_never_passes(self):
        programs = ["./unruly"] * 4 + ["./hidden"] * self.build()
        os.mkfifo(self.dir / "control")
        statuses = []
        for seed in range(int(os.environ.get("GATE_TRIALS", 60))):
            dice = random.Random(seed)
            options, workload, condition = self.experiment(dice, programs)
            # A child that perf inherits, and that ends while it counts.
            before = dice.choice(("", "sleep 0.03 &"))
            done = subprocess.run(["sh", "-c", before + ' exec "$@"', "sh", PERF, "stat", "-epage-faults",
                                   *options, "--fail-if", f"{condition}{LIMIT}", "--", *workload],
                                  cwd=self.dir, env=self.env, input=f"{MANY}\n", text=True,
                                  errors="replace", capture_output=True, timeout=120)
            statuses.append(done.returncode)
            with self.subTest(seed=seed, before=before, options=options, workload=workload):
                self.assertIn(done.returncode, (HOLDS, CANNOT_TELL), done.stderr[-2000:])
        # Or a gate that can never tell would do.
        self.assertGreater(statuses.count(HOLDS), len(statuses) // 4)

    def test_whole_runs_pass(self):
        self.build()
        os.mkfifo(self.dir / "control")
        for options in ([], ["-I20"], ["-I20", "--interval-count=1000000"], ["--timeout=100000"], ["-r9"],
                        ["-i"], ["--wall-clock"], ["--control=fifo:control"], ["--no-multiplex"]):
            with self.subTest(options):
                output = self.call("sh", "-c", 'sleep 0.01 & exec "$@"', "sh", PERF, "stat", "-epage-faults",
                                   *options, "--fail-if", "page-faults > 5000", "./unruly", MANY, "stop")
                faults, margin = re.search(r"Passed .* is ([\d.]+).*, ([\d.]+) under", output).groups()
                self.assertGreaterEqual(float(faults), MANY)
                # With -r, the margin is from the end of an interval.
                self.assertAlmostEqual(float(faults) + float(margin), 5000, delta=200 * ("-r9" in options))

    def test_times_need_no_counters(self):
        if not self.build():
            self.skipTest("the temporary folder is mounted nosuid")
        # Without :u, an ordinary user's faults are from the resource usage, which has them all.
        self.assertIn("setuid", self.gate("--fail-if", "page-faults:u > 1e12", "./hidden", 1, status=CANNOT_TELL))
        self.assertIn("Cannot tell", self.gate(*NEVER, "-D1", "sh", "-c", "./hidden 1 late spin; exit",
                                               status=CANNOT_TELL))
        self.gate("--fail-if", "seconds > 1000", "--fail-if", "peak_memory > 1e12", "./hidden", 1)

    def test_a_process_that_nobody_waits_for(self):
        self.build()
        # The pipe ends when the orphan does.
        orphan = ("sh", "-c", "(./unruly 16000 spin &) | cat")
        # It spins for 0.1 s, in user space and in the kernel.
        self.gate("--fail-if", "user_seconds > 0.04", "--fail-if", "system_seconds > 0.04", *orphan, status=HOLDS)
        self.gate("--fail-if", f"peak_memory > {16000 * PAGE}", *orphan, status=HOLDS)
        self.gate("--fail-if", "page-faults > 16000", *orphan, status=HOLDS)

    def test_a_window_has_to_be_whole(self):
        service = self.start("sleep", 1000)
        for window in (["--timeout=100"], ["-I20", "--interval-count=2"], ["sleep", "0.05"]):
            self.gate("--fail-if", "seconds > 1000", "-p", service.pid, *window)
        # Until it is waited for, it can still be attached to.
        self.assertIn("ended before the window", self.call(
            *self.on("icelake", "icelake-steady"), PERF, "stat", "-ecycles", "--fail-if", "cycles > 1e15",
            "-p", service.pid, "--timeout=100", f"--post=kill {service.pid}; "
            f"until grep -q zombie /proc/{service.pid}/status; do sleep 0.01; done", status=CANNOT_TELL))

    def test_a_value_has_the_digits_that_matter(self):
        for cycles, condition, shown in ((3, "insn_per_cycle > 1", "0.333333,"),
                                         (3, "insn_per_cycle > 0.33333334", "0.333333333,"),
                                         (3, "instructions > 1e12", "1000000000,")):
            self.assertIn(f" is {shown}", self.report(
                f"{cycles}000000000 cycles\n1000000000 instructions\n", "--fail-if", condition))

    def test_the_interval_of_a_count_does_not_start_below_0(self):
        runs = "".join(f" Performance counter stats for 'a':\n\n {faults} page-faults\n\n"
                       " 1.0 seconds time elapsed\n\n" for faults in (10, 30))
        self.assertIn("is 20 (0 to 147.06", self.report(runs, *NEVER))

    def test_listing_events_tests_nothing(self):
        self.call(PERF, "stat", "report", "--td-events", "--cpu-model=skylake", *NEVER, status=MISTAKE)


class Against(Live):
    def faults(self, line, *workload):
        rows = objects(self.gate("-j", "--against", line, *workload))
        (row,) = [row for row in rows if row["name"].startswith("page-faults")]
        return row["before"], row["after"]

    def test_both_sides_start_alike(self):
        self.build()
        for line, workload in (("./unruly 1", ["./unruly", 1]),
                               ("./unruly 1 >out", ["sh", "-c", "./unruly 1 >out"]),
                               ("./unruly 1 | cat", ["bash", "-c", "./unruly 1 | cat"]),
                               ("sh -c './unruly 1'", ["sh", "-c", "./unruly 1"]),
                               ("./unruly 1 >/dev/null", ["./unruly", 1])):
            before, after = self.faults(line, *workload)
            # A shell is another process, with as many faults as this one.
            self.assertAlmostEqual(after / before, 1, delta=0.15, msg=line)

    def test_words_are_what_a_shell_makes_of_them(self):
        for words in ("a  b", "'a  b' \"c'd\" ''", "a'b'\"c\"", "\"$HOME\" '$HOME'", r"a\ b", "a #b", "/de[v]"):
            line = f"printf '<%s>' {words}"
            self.assertEqual(self.gate("--quiet", "--against", line, "true"), self.call("sh", "-c", line) * 10)

    def test_the_other_command_has_no_secret(self):
        self.assertIn("Compared with true --token ***:", self.gate("-r2", "--against", "true --token hunter2", "true"))

    def test_no_inherit_counts_the_programs(self):
        self.build()
        for line, workload in ((f"./unruly {LIMIT}", ["./unruly", MANY]),
                               (f"./unruly {LIMIT} 2>&1", ["sh", "-c", f"./unruly {MANY} >out"])):
            before, after = self.faults(line, "-i", *workload)
            self.assertAlmostEqual(before, LIMIT, delta=LIMIT / 4)
            self.assertAlmostEqual(after, MANY, delta=LIMIT / 4)
        self.assertIn("only a shell", self.gate("-i", "--against=true | cat", "true", status=MISTAKE))
        self.assertIn("only a shell", self.gate("-i", "--against=exec 2>/dev/null; ./unruly 1; :", "true",
                                                status=MISTAKE))
        before, _ = self.faults(f"exec ./unruly {LIMIT} 2>&1", "-i", "./unruly", MANY)
        self.assertAlmostEqual(before, LIMIT, delta=LIMIT / 4)

    def test_an_interrupt_compares_nothing(self):
        self.write("runs", "")
        script = "trap 'exit 0' INT; echo >>runs; [ $(wc -l <runs) -lt 4 ] || while :; do sleep 0.02; done"
        perf = self.start(PERF, "stat", "-epage-faults", "--against", script, "sh", "-c", script)
        while len((self.dir / "runs").read_text()) < 4:
            time.sleep(0.01)
        os.killpg(perf.pid, signal.SIGINT)
        self.assertNotIn("pairs", perf.communicate(timeout=60)[1])
        self.assertIn(perf.returncode, (128 + signal.SIGINT, -signal.SIGINT))

    def test_what_cannot_be_done_as_asked(self):
        self.assertIn("-r 3 gives 10 pairs", self.gate("-r3", "--against=true", "true"))
        self.assertIn("twice", self.gate("--against=true", "--against=false", "true", status=MISTAKE))
        for runs in (2 ** 31, 2 ** 32, -1, "x", ""):
            self.gate("--against=true", f"--warmup={runs}", "true", status=MISTAKE)
        self.gate("--against=true", "--pre=exit 3", "true", status=3)


class Setup(Live):
    def test_it_runs_once_and_first(self):
        self.gate("--setup=cat; cp /bin/sh built; printf s >>order", "--pre=printf p >>order",
                  "--against=./built -c 'cat >>order'", "./built", "-c", "cat >>order", stdin="r")
        self.assertEqual((self.dir / "order").read_text(), "s" + "pr" * 20)

    def test_a_second_one_does_not_drop_the_first(self):
        self.assertIn("twice", self.gate("--setup=false", "--setup=true", *NEVER, "true", status=MISTAKE))

    def test_its_failure_skips_and_a_mistake_comes_first(self):
        for more in ([], NEVER, ["--against=touch ran"], ["-r0"]):
            self.assertIn("--setup", self.gate("--setup=exit 1", *more, "touch", "ran", status=CANNOT_TELL))
        self.gate("--setup=touch ran", "--fail-if", "page-fualts > 1", "true", status=MISTAKE)
        self.assertFalse((self.dir / "ran").exists())


class PeakMemory(Live):
    SIZE = 16000 * PAGE

    def peak(self, *words):
        return float(re.search(r"largest process\) is ([\d.]+)",
                               self.call(*words[:-1], "--fail-if", "peak_memory > 1e12", *words[-1]))[1])

    def test_the_largest_process_and_not_the_sum(self):
        self.build()
        for options in ([], ["-r2"], ["-I50"], ["-I50", "--summary"], ["--no-multiplex"]):
            peak = self.peak(PERF, "stat", "-epage-faults", *options,
                             ["sh", "-c", "./unruly 16000 | ./unruly 8000"])
            self.assertAlmostEqual(peak / self.SIZE, 1, delta=0.1, msg=options)

    def test_one_run_over_the_limit_fails(self):
        self.build()
        self.gate("-r4", "--fail-if", f"peak_memory > {self.SIZE // 2}",
                  "sh", "-c", "echo >>runs; [ $(wc -l <runs) != 4 ] || exec ./unruly 16000", status=HOLDS)

    def test_it_is_not_the_size_of_perf(self):
        small, large = (self.peak(*self.on("icelakex-224", "icelake-steady"), PERF, "stat", *options, ["true"])
                        for options in (["-ecycles"], ["-aA", "--topdown", "--td-level=6"]))
        self.assertLess(large, 1.5 * small)

    def test_it_does_not_depend_on_how_perf_is_cached(self):
        with open(PERF, "rb") as file:
            if b"__asan_init" in file.read():
                self.skipTest("the sanitizer's own read() and execvp() are more of perf's code")
        # A file system with large folios caches a file in pieces as large as the writes. Whether
        # one is mapped whole depends on where perf is loaded, so each copy runs several times.
        most = {}
        for size in (PAGE, 1 << 20):
            self.call("dd", f"if={PERF}", f"of=perf-{size}", f"bs={size}")
            (self.dir / f"perf-{size}").chmod(0o755)
            most[size] = max(self.peak(f"./perf-{size}", "stat", "-epage-faults", ["true"]) for _ in range(10))
        self.assertLess(most[1 << 20] - most[PAGE], (1 << 20) / 2)

    def test_comparisons_and_saved_json(self):
        self.build()
        rows = objects(self.gate("-j", "--against=./unruly 1000", "--fail-if", "peak_memory > +10%",
                                 "./unruly", 16000, status=HOLDS))
        (row,) = [row for row in rows if row["name"] == "peak_memory"]
        self.assertEqual(row["unit"], "bytes")
        self.assertAlmostEqual(row["after"] / self.SIZE, 1, delta=0.1)
        text = self.stat("icelake", "icelake-steady", "--topdown", "-j", "--td-format=tree",
                         workload=("./unruly", 16000))
        peak = objects(text)[0]["peak-memory"]
        self.assertAlmostEqual(peak / self.SIZE, 1, delta=0.1)
        self.report(text, "--fail-if", f"peak_memory > {peak}")
        self.report(text, "--fail-if", f"peak_memory >= {peak}", status=HOLDS)
        self.report("5 page-faults\n", "--fail-if", "peak_memory > 1", status=CANNOT_TELL)

    def test_the_workload_starts_as_it_does_without(self):
        script = 'env | sort; ls /proc/self/fd; grep ^Sig[BI] /proc/self/status; cat /proc/$PPID/comm; printf "<%s>" "$@"'
        plain, measured = (self.gate("--quiet", "--fail-if", f"{name} > 1e12", "sh", "-c", script, "", "", "a b")
                           for name in ("seconds", "peak_memory"))
        self.assertEqual(measured, plain)
        self.assertIn("No such file", self.gate("--fail-if", "peak_memory > 1", "./missing", status=CANNOT_TELL))


class Orphans(Live):
    # perf then has a child from the start, which lives for as long as perf does.
    WITH_A_CHILD = ("bash", "-c", 'exec "$@" 9> >(cat)', "bash")

    def test_one_that_closes_its_descriptors_is_found(self):
        script = ('for fd in {0..63}; do eval "exec $fd>&-"; done; '
                  'while [ -e stay ]; do sleep 0.05; done &')
        self.write("stay", "")
        for start in ((), self.WITH_A_CHILD):
            self.assertIn("running", self.call(*start, PERF, "stat", "-epage-faults", *NEVER,
                                               "bash", "-c", script, status=CANNOT_TELL))

    def test_other_children_are_not_the_workloads(self):
        self.call(*self.WITH_A_CHILD, PERF, "stat", "-epage-faults", *NEVER, "true")
        self.gate(*NEVER, "-r2", "--pre=sleep 1 >/dev/null 2>&1 &", "true")

    def test_one_that_ends_is_reaped_during_the_run(self):
        self.gate(*NEVER, "sh", "-c", "pid=$(sleep 0.05 >/dev/null & echo $!); "
                  "while kill -0 $pid 2>/dev/null; do sleep 0.01; done")


class Signals(Live):
    RECORD = "record", "-qN", "--wall-clock", "-operf.data"

    def signalled(self, options, script, send, number):
        """Has the script write a pid to 'pid'. The process must not outlive perf."""
        self.write("pid", "")
        perf = self.start(PERF, *options, "sh", "-c", script)
        while not (pid := (self.dir / "pid").read_text()):
            time.sleep(0.01)
        send(perf.pid, number)
        try:
            perf.wait(10)
            self.assertFalse(os.path.exists(f"/proc/{int(pid)}"), options)
        except (AssertionError, subprocess.TimeoutExpired):
            os.killpg(perf.pid, signal.SIGKILL)
            raise

    def test_what_ignores_sigterm_is_killed(self):
        for options in ("stat", "--locate"), ("stat", *NEVER), self.RECORD:
            self.signalled(options, "trap '' TERM; echo $$ >pid; exec sleep 60", os.kill, signal.SIGTERM)

    def test_sigterm_ends_the_children_too(self):
        for options in ["--wall-clock"], ["--warmup=1"], ["--against=true", "--locate"]:
            self.signalled(("stat", *options), "sleep 60 & echo $! >pid; wait", os.kill, signal.SIGTERM)

    def test_a_recording_lets_the_workload_finish_after_ctrl_c(self):
        keyboard, terminal = os.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        script = "trap 'sleep 0.3; echo >clean; exit' INT; echo >ready; while :; do sleep 0.02; done"
        perf = subprocess.Popen(["setsid", "--ctty", PERF, *self.RECORD, "sh", "-c", script], stdin=terminal,
                                cwd=self.dir, env=self.env,
                                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        while not (self.dir / "ready").exists():
            time.sleep(0.01)
        os.write(keyboard, b"\x03")
        perf.wait(60)
        self.assertTrue((self.dir / "clean").exists())

    def test_sigint_to_a_recording_alone_ends_the_workload(self):
        self.signalled(self.RECORD, "echo $$ >pid; exec sleep 60", os.kill, signal.SIGINT)

    def test_sighup_leaves_a_recording(self):
        self.signalled(self.RECORD, "sleep 0.05; echo $$ >pid; exec sleep 60", os.kill, signal.SIGHUP)
        self.call(PERF, "report", "--wall-clock")


class Timeout(Live):
    def test_the_sampled_run_has_no_wrapper(self):
        self.call(PERF, "stat", "--locate", "-i", "--timeout=400", "sh", "-c", "while :; do :; done")
        names = self.call(PERF, "script", "-i", "perf-locate.data", "-Fcomm", "-G").split()
        self.assertIn("sh", names)
        self.assertNotIn("timeout", names)

    def test_the_workloads_own_status_is_no_timeout(self):
        # The third run is the recorded one.
        script = 'echo >>runs; [ "$(wc -l <runs)" -lt 3 ] || exit 124; sleep 0.1'
        self.call(PERF, "stat", "--locate", "-r2", "--timeout=60000", "sh", "-c", script, status=124)
        self.call(PERF, "stat", "--locate", "--timeout=60000", "sh", "-c", script, status=124)
