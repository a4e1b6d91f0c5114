# SPDX-License-Identifier: GPL-2.0
"""--fail-if gives 0 only for what it has read whole and tested, and loses no file."""
import json
import os
import random
import re
import signal
import subprocess
import time

from rig import PERF, Case, objects, unwrapped

HOLDS, CANNOT_TELL, MISTAKE = 1, 125, 129


def interval_rows(dice, form):
    """Lines of 'perf stat -I -A' in which rows come and go, and each CPU's total of page faults."""
    lines, totals = [], {}
    # A last interval with fewer rows than all before it would look cut.
    for second, rows in enumerate([dice.randint(1, 4) for _ in range(dice.randint(1, 4))] + [4], 1):
        for cpu in dice.sample(range(4), rows):
            faults = dice.randint(1000, 9999)
            totals[cpu] = totals.get(cpu, 0) + faults
            lines.append({
                "csv": f"{second:6}.000000000,CPU{cpu},{faults},,page-faults,1000000000,100.00,,",
                "text": f"{second:6}.000000000 CPU{cpu} {faults:20}      page-faults",
                "json": json.dumps({"interval": second + 0.0, "cpu": str(cpu), "counter-value": f"{faults}.0",
                                    "unit": "", "event": "page-faults", "pcnt-running": 100.0}),
            }[form] + "\n")
    return lines, totals


class Files(Case):
    def status(self, text, condition, *options):
        return subprocess.run([PERF, "stat", "report", "-i", "-", "--fail-if", condition, *options],
                              input=text, text=True, capture_output=True, env=self.env,
                              cwd=self.dir).returncode

    def test_generated_files(self):
        """Whole, the verdict turns at the true total. Damaged, it is never that all is well."""
        for seed in range(45):
            dice = random.Random(seed)
            lines, totals = interval_rows(dice, ("csv", "text", "json")[seed % 3])
            text, total = "".join(lines), sum(totals.values())
            at = dice.randrange(len(lines))
            with self.subTest(text=text):
                self.assertEqual(self.status(text, f"page-faults > {total}"), 0)
                self.assertEqual(self.status(text, f"page-faults >= {total}"), HOLDS)
                self.assertEqual(self.status(text, f"page-faults >= {max(totals.values())}", "-A"), HOLDS)
                lost = re.sub(r"\b\d{4}\b(\.0)?", "<not counted>", lines[at]).replace("100.0", "0.0")
                lost = lost.replace("faults\n", "faults (0.00%)\n").replace("1000000000", "0")
                for damaged in (text[:text.rindex("faults")],
                                text[:-len(lines[-1])] + lines[-1][:24],
                                "".join(lines[:at] + [lost] + lines[at + 1:]),
                                "".join(lines[:-1] + ["working..." + lines[-1]]),
                                text + "99999,,page-faults,1000000000,100.00,,\n"):
                    self.assertIn(self.status(damaged, f"page-faults >= {total}"), (HOLDS, CANNOT_TELL),
                                  damaged)

    def test_a_row_that_is_cut_in_the_middle_of_a_file(self):
        for cut in ("2.000000000,5000", "2.000000000,5000,,c"):
            text = f"1.000000000,5,,cs,9,100.00,,\n{cut}\n3.000000000,5,,cs,9,100.00,,\n"
            self.assertEqual(self.status(text, "cs > 12"), CANNOT_TELL, cut)

    def test_a_multiplexed_run_after_intervals_is_not_their_summary(self):
        intervals = "".join(f"{second}.000000000,1000000,,cycles,500000,50.00,,\n" for second in (1, 2))
        self.assertEqual(self.status(intervals + "2100000,,cycles,1000000,50.00,,\n", "cycles > 2e6"), 0)
        self.assertIn(self.status(intervals + "900000000,,cycles,1000000,50.00,,\n", "cycles > 1e7"),
                      (HOLDS, CANNOT_TELL))

    def test_a_cut_last_interval(self):
        rows = [f"{second}.000000000,{count},,{event},1000000000,100.00,,\n" for second in (1, 2, 3)
                for count, event in ((5, "cs"), (100, "page-faults"))]
        self.assertEqual(self.status("".join(rows[:-1]), "page-faults > 250"), CANNOT_TELL)

    def test_an_excerpt_is_not_timed_from_zero(self):
        text = "".join(f"{second}.000000000,8000.00,msec,cpu-clock,8000000000,100.00,,\n"
                       for second in (601, 602, 603))
        self.assertEqual(self.status(text, "CPUs_utilized > 7.9"), HOLDS)
        self.assertNotEqual(self.status(text, "CPUs_utilized > 8.1"), HOLDS)

    def test_an_event_that_is_listed_twice(self):
        text = "10,,sched:sched_switch,1000,100.00,,\n900,,sched:sched_switch,1000,100.00,,\n"
        self.assertIn(self.status(text, "sched:sched_switch > 500"), (HOLDS, CANNOT_TELL))

    def test_appended_trees_of_other_machines(self):
        text = "".join(self.stat(machine, counts, "--topdown", "-j", "--td-format=tree")
                       for machine, counts in (("icelake", "icelake-steady"), ("skylake", "skylake-memory")))
        self.assertEqual(self.status(text, "tma_backend_bound > 90%", "--topdown"), CANNOT_TELL)
        self.assertEqual(re.findall(r"tma_backend_bound +([\d.]+)%", self.report(text, "--topdown")),
                         ["40.0", "77.0"])

    def test_clocks_in_other_units(self):
        self.write("before", "840000,,task-clock,840000,100.00,,\n")
        self.assertEqual(self.status("180.00,msec,task-clock,180000000,100.00,,\n", "task-clock > +3%",
                                     "--baseline=before"), HOLDS)

    def test_other_privilege_levels(self):
        self.write("before", "1000000000 cycles\n2000000000 instructions\n")
        self.assertIn("privilege", self.report("1000000000 cycles:u\n2000000000 instructions:u\n",
                                               "--baseline=before", "--fail-if", "insn_per_cycle < -3%",
                                               status=CANNOT_TELL))

    def test_a_finding_in_json_has_no_secret(self):
        saved = (" Performance counter stats for 'db --password hunter2':\n100.00 msec task-clock\n1000000000 cycles\n"
                 "800000000 idq_uops_not_delivered.core\n1200000000 uops_retired.retire_slots\n"
                 "1600000000 uops_issued.any\n0 int_misc.recovery_cycles\n2.0 seconds time elapsed\n")
        output = self.report(saved, "--cpu-model=skylake", "--td-format=tree", "-j")
        self.assertIn("db --password", output)
        self.assertNotIn("hunter2", output)

    def test_low_coverage_and_mistakes(self):
        self.assertEqual(self.status("4000000000,,cycles,40000000,4.00,,\n", "cycles > 5e9"), CANNOT_TELL)
        self.assertEqual(self.status("4000 cycles\n", "cycles > 5e9", "--cpu-model=skylake", "-MTopdwnL1"),
                         MISTAKE)


class Runs(Case):
    def test_generated_runs(self):
        """One run of three loses its count, on one CPU or on all."""
        for seed in range(12):
            dice = random.Random(seed)
            fault = dice.choice(("0xc0 1e9 running=0", "0xc0 1e9 running=3", "0xc0 140737488355327"))
            scope = dice.choice(([], ["-a"], ["-aA"], ["-a", "--per-core"]))
            rows = f"{fault} run={dice.randint(1, 3)}" + (f" cpu={dice.randrange(8)}" if scope else "")
            options = ("icelake", "icelake-steady", "-r3", "-ecycles,instructions", *scope, "--fail-if",
                       dice.choice(("instructions > 1e15", "insn_per_cycle > 100")))
            with self.subTest([*options, rows]):
                self.stat(*options)
                self.stat(*options, rows=rows, status=CANNOT_TELL)

    def test_ctrl_c_that_the_workload_catches(self):
        for more in (["-r3"], ["--drilldown"], ["--against=true"]):
            (self.dir / "runs").write_text("")
            perf = subprocess.Popen([*self.on("icelake", "icelake-steady"), PERF, "stat", *more, "--fail-if",
                                     "seconds > 100", "sh", "-c",
                                     "trap 'exit 0' INT; echo >>runs; while :; do sleep 0.05; done"],
                                    cwd=self.dir, env=self.env, stderr=subprocess.DEVNULL,
                                    start_new_session=True,
                                    preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
            while not (self.dir / "runs").read_text():
                time.sleep(0.01)
            os.killpg(perf.pid, signal.SIGINT)
            self.assertEqual((perf.wait(60), (self.dir / "runs").read_text()), (CANNOT_TELL, "\n"), more)

    def test_context_switches_of_user_space_are_no_count(self):
        self.stat("icelake", None, "-ecs:u", "--fail-if", "cs > 10", rows="paranoid 2", status=CANNOT_TELL)
        self.stat("icelake", None, "-ecs", "-i", "--fail-if", "cs > 10", rows="paranoid 2", status=CANNOT_TELL)

    def test_a_node_of_saved_counts_says_what_it_needs(self):
        counts = "1000 cpu_cycles\n100 stall_frontend\n600 stall_backend\n"
        self.assertIn("--topdown", self.report(counts, "--cpu-model=neoverse-n1", "--fail-if",
                                               "backend_stalled > 50%", status=CANNOT_TELL))

    def test_runs_of_intervals_are_averaged(self):
        """The rig gives 1e9 instructions an interval, and each run has one or two.

        So the mean of eight is known to within 0.5e9, and their sum is at least 8e9.
        """
        for condition, status in ("instructions < 4e9", HOLDS), ("instructions > 4e9", 0):
            self.stat("icelake", None, "-einstructions", "-I10000", "-r8", "--fail-if", condition,
                      rows="0xc0 1e9", status=status)

    def test_an_event_of_the_kernel_alone_is_not_the_event(self):
        self.stat("icelake", "icelake-steady", "-einstructions:k", "--fail-if", "instructions > 1", status=HOLDS)

    def test_tool_events_are_added(self):
        for name in ("duration_time", "user_time"):
            self.stat("icelake", "icelake-steady", "-ecycles", "--fail-if", f"{name} > 1e15")

    def test_the_title_counts_the_runs_that_were_made(self):
        self.assertNotIn("(5 runs)", self.stat("icelake", "icelake-steady", "-r5", "-ecycles", "--fail-if",
                                               "cycles > 1", workload=["false"], status=CANNOT_TELL))

    def test_the_table_averages_to_its_mean(self):
        text = self.stat("skylake", "skylake-memory", "--no-multiplex", "--table", "-r3", "-MTopdownL2",
                         rows="counters 4", workload=("sleep", "0.01"))
        rows = [float(time) for time in re.findall(r"([\d.]+) \([-+]", text)]
        self.assertEqual(len(rows), 3)
        self.assertAlmostEqual(sum(rows) / 3, float(re.search(r"([\d.]+) \+- .* elapsed", text)[1]), places=3)


class Pipes(Case):
    def test_a_recording_says_which_machine_it_is_from(self):
        text = self.call("sh", "-c", f'"$@" | {PERF} stat report -i - --topdown --td-all', "sh",
                         *self.on("icelakex-224", "icelake-steady"), PERF, "stat", "record", "-a",
                         "--per-socket", "--topdown", "true")
        self.assertEqual(re.findall(r"(?m)^ (S\d) .* 40\.0", text), ["S0", "S1"], text)


class NothingIsLost(Case):
    def test_a_file_that_is_read_is_not_written(self):
        for command in ("report -i - -o a < a", "report -i b --baseline - -o a < a", "report a --svg ./a",
                        "record -o a --baseline a true", "-o a --baseline a true", "report b --svg a -o a",
                        "report b -o link --baseline a"):
            for name in "ab":
                self.write(name, "4000 cycles\n")
            self.call("sh", "-c", f"ln -f a link; {PERF} stat {command}", status=MISTAKE)
            self.assertEqual((self.dir / "a").read_text(), "4000 cycles\n", command)

    def test_a_full_disk(self):
        for option in ("--svg", "-o"):
            self.assertIn("No space", self.stat("icelakex-224", "icelake-steady", "--topdown", "-aA", option,
                                                "/dev/full", status=None))


class Against(Case):
    def test_the_commands_take_turns_in_balance(self):
        self.stat("icelake", "icelake-steady", "--against=printf a >>order", "--warmup=2",
                  "--pre=printf p >>order", workload=("sh", "-c", "printf b >>order"))
        order = (self.dir / "order").read_text()
        self.assertEqual(order[::2], "p" * 24)
        pairs = re.findall("..", order[1::2][4:])
        self.assertEqual((pairs.count("ab"), pairs.count("ba")), (5, 5))

    def test_verdicts(self):
        self.needs_real_counters()
        self.write("touch.py", "import sys\nbytearray(b'x') * (int(sys.argv[1]) << 20)")
        for size, status in ((1, 0), (30, HOLDS)):
            self.call(PERF, "stat", "-epage-faults", "--against=python3 -S touch.py 1", "--fail-if",
                      "page-faults > +3%", "python3", "-S", "touch.py", size, status=status)
        self.call(PERF, "stat", "-epage-faults", "--against=false", "--fail-if", "seconds > +3%", "true",
                  status=CANNOT_TELL)

    def test_the_default_events_have_the_rows_of_a_plain_run(self):
        def cycles(*options):
            counts = self.stat("icelake", "icelake-steady", *options).split("time elapsed")[0]
            return len(re.findall(r"\d +cpu-cycles", counts))
        self.assertEqual((cycles(), cycles("--against=true", "-v")), (1, 1))

    def test_a_count_that_is_mostly_zero_has_no_infinite_error(self):
        text = self.stat("icelake", "icelake-steady", "-ebranch-misses", "--against=true",
                         rows="0xc5 0\n" + "\n".join(f"0xc5 1000 run={run}" for run in (1, 3, 5, 7)))
        self.assertRegex(text, r"branch-misses +0 +0 +\+0.00% noise")
        self.assertNotIn("inf%", text)

    def test_an_unset_variable_is_no_command(self):
        for command in ("", " "):
            self.assertIn("empty", self.stat("icelake", "icelake-steady", "--against", command,
                                             "--fail-if", "seconds < -3%", status=MISTAKE))

    def test_with_a_tree_and_a_picture(self):
        rows = objects(self.stat("icelake", "icelake-steady", "--against=true", "--svg=out.svg", "-j"))
        (backend,) = [row for row in rows if row["name"] == "tma_backend_bound"]
        self.assertHas(backend, {"before": 40, "after": 40})
        self.assertEqual((self.dir / "out.svg").read_text().count("<title>tma_backend_bound"), 2)

    def test_a_saved_baseline_keeps_its_noise(self):
        self.stat("icelake", "icelake-steady", "-ecycles", "-r5", "-j", "-o", "good")
        rows = objects(self.stat("icelake", "icelake-steady", "-ecycles", "-r5", "-j", "--baseline=good"))
        self.assertIn([row["judgement"] for row in rows if row["name"] == "seconds"], (["noise"], ["changed"]))
        self.assertIn("without regard to drift", self.stat(
            "icelake", "icelake-steady", "-ecycles", "-r5", "--baseline=good", "--fail-if", "seconds > +1e6%"))


class Sentence(Case):
    def test_what_the_time_moved_through(self):
        def result(seconds, msec, cycles, instructions, misses):
            return (f"{msec}.00 msec task-clock\n{cycles}000000 cycles\n{instructions}000000 instructions\n"
                    f"100000000 branches\n{misses}000000 branch-misses\n\n{seconds} seconds time elapsed\n")

        self.write("before", result("1.000", 1000, 2000, 2000, 1))
        for after, said in ((("1.500", 1500, 3000, 3000, 1), r"more instructions"),
                            (("1.500", 1500, 3000, 2000, 9), r"a lower IPC.* from 1.00% to 9.00%"),
                            (("1.500", 1500, 2000, 2000, 1), r"a slower clock"),
                            (("1.500", 1000, 2000, 2000, 1), r"more waiting")):
            self.assertRegex(unwrapped(self.report(result(*after), "--baseline=before")),
                             f"Time rose by 50.0%, mostly through {said}")

        # The CPU time doubles, but that is 0.2 of 0.7 seconds; and 0.2 of 0.3.
        self.write("before", result("1.000", 200, 400, 400, 1))
        for seconds, said in ("1.700", "more waiting (+0.500 seconds)"), ("1.300", "more instructions"):
            self.assertIn(f"mostly through {said}", unwrapped(
                self.report(result(seconds, 400, 800, 800, 1), "--baseline=before")))
