# SPDX-License-Identifier: GPL-2.0
"""A service that cannot be rerun, on a machine with many CPUs."""
import os
import re
import subprocess
import time

from rig import PERF, Case, level1, metrics, nodes, objects, unwrapped

BAD_CPU = "0x8200 7e8 cpu=17\n0x8300 1e8 cpu=17\n0x8000 1e8 cpu=17"
REGION = """import os, time
def tell(word):
    os.write(os.open("ctl", os.O_WRONLY), word)
    os.read(os.open("ack", os.O_RDONLY), 8)
time.sleep(0.3)
tell(b"enable\\n")
time.sleep(0.05)
tell(b"disable\\n")
time.sleep(1)
"""


class WithService(Case):
    def service(self, seconds=600):
        process = subprocess.Popen(["sleep", str(seconds)])
        self.addCleanup(lambda: (process.kill(), process.wait()))
        return str(process.pid)


class Windows(WithService):
    def test_drilldown(self):
        for target in (["-p", self.service()], ["-t", self.service()], ["-a"], ["-C0,1"],
                       ["-a", "-G", "/"]):
            (tree,) = objects(self.stat("skylake-nosmt", "skylake-memory", "--drilldown", "-j",
                                        "--timeout=20", *target, workload=()))
            self.assertEqual(tree["bottleneck"], "tma_mem_latency", target)

    def test_a_change_between_windows(self):
        options = ("icelake", "icelake-steady", "--drilldown", "-p", self.service())
        self.assertNotIn("service-changed", self.stat(*options))
        self.assertIn("suspect [service-changed]",
                      self.stat(*options, rows="0x8200 5e8 run=2\n0x8300 1e8 run=2"))

    def test_a_process_that_ends_leaves_the_result_so_far(self):
        text = self.stat("skylake-nosmt", "skylake-memory", "--drilldown", "--timeout=1000", "-p",
                         self.service(1.8), workload=())
        self.assertRegex(unwrapped(text), "tma_backend_bound 77.0%.*the process ended")

    def test_every_printed_command_runs(self):
        self.needs_real_counters()
        pid, commands = self.service(), set()
        for target in (["--", "sleep", "0.15"], ["-p", pid, "--timeout=20"], ["-C0", "--", "true"],
                       ["-a", "-A", "-r2", "--pre=true", "-D1", "--", "true"],
                       ["-a", "-I10", "--interval-count=1", "--summary", "--", "sleep", "0.1"],
                       ["--per-thread", "-p", pid, "--", "true"], ["-i", "--all-user", "--", "true"]):
            for mode in (["--topdown", "--td-level=3"], ["--drilldown"]):
                start = self.on("icelake", "icelake-steady", "counters 8\nseconds 0.03")
                done = subprocess.run([*start, PERF, "stat", *mode, *target], cwd=self.dir,
                                      env=self.env, capture_output=True, text=True)
                commands |= {tuple(re.findall(r"(?m)^   (\S*perf .*)", block))
                             for block in re.split(r"(?m)^ [A-Z]", done.stderr)}
                if "Try --no-multiplex" in unwrapped(done.stderr):
                    self.call(*start, PERF, "stat", "--no-multiplex", *mode, *target)
        self.assertGreater(len(commands), 7)
        for steps in commands - {()}:
            if os.getuid() == 0 or not re.search(" -[aC] |context-switches", steps[0]):
                with self.subTest(steps):
                    self.call(*start, "sh", "-c", "exec >printed; { %s || [ $? = 124 ]; } && %s" %
                              (*steps, "true")[:2])


class Region(Case):
    def test_time_is_that_of_the_region(self):
        for name in ("ctl", "ack"):
            os.mkfifo(self.dir / name)
        options = ("-D-1", "--control=fifo:ctl,ack", "-j", "--td-format=tree")
        workload = ("python3", self.write("region.py", REGION))
        for more in ([], ["--drilldown"]):
            (tree,) = objects(self.stat("icelake", "icelake-steady", *options, *more, workload=workload))
            self.assertTrue(0.05 <= tree["seconds"] < 1, tree["seconds"])
        self.assertIn("--td-level 2 -D -1 --control fifo:ctl,ack",
                      self.stat("icelake", "icelake-steady", "--topdown", *options[:2], workload=workload))


class Activity(Case):
    def test_mostly_waiting_comes_first(self):
        tree = self.tree("icelake", "icelake-steady", rows="seconds 0.002\n0x3c 4e6",
                         workload=("sleep", "0.2"))
        self.assertEqual(tree["findings"][0]["check"], "mostly-waiting")
        self.assertIn("record -e context-switches", tree["findings"][0]["message"])
        self.assertEqual(tree["ghz"], 2.0)
        self.assertAlmostEqual(tree["cpus-utilized"], 0.002 / tree["seconds"], delta=0.001)

    def test_mostly_kernel(self):
        self.assertIn("80 % of its time on a CPU was in the kernel",
                      self.stat("icelake", "icelake-steady", "--topdown", rows="0x3c 1.6e8 only=k"))

    def test_the_header_costs_no_turns(self):
        for machine, counters in (("skylake-nosmt", 8), ("icelake", 8), ("sapphirerapids", 8)):
            tree = self.tree(machine, None, rows=f"rough 1\ncounters {counters}\nwatchdog 1")
            self.assertEqual(set(nodes(tree, "pcnt-running").values()), {100.0})


class Causes(Case):
    def test_ranked(self):
        options = ("skylake-nosmt", "skylake-memory", "--bottlenecks")
        causes = objects(self.stat(*options, "-j", "-o", "saved") + (self.dir / "saved").read_text())
        values = [cause["value"] for cause in causes[0]["bottlenecks"]]
        self.assertEqual(values, sorted(values, reverse=True))
        self.assertAlmostEqual(sum(values), 100, delta=1)
        self.assertRegex(self.stat(*options),
                         rf"{values[0]:.1f}%.? +memory latency +{100 / (100 - values[0]):.2f}x")
        self.assertEqual(objects(self.call(PERF, "stat", "report", "saved", "--bottlenecks", "-j"))[0]
                         ["bottlenecks"], causes[0]["bottlenecks"])
        self.stat(*options, "--fail-if", f"{causes[0]['bottlenecks'][0]['name']} > 20%", status=1)

    def test_a_cpu_without_them_says_so(self):
        self.assertIn("no tma_bottleneck_*", self.stat("haswell", "skylake-memory", "--bottlenecks"))


class ManyCpus(Case):
    def test_the_worst_and_the_rest(self):
        options = ("icelakex-224", "icelake-steady", "-a", "-A", "--td-top=1")
        worst, rest = self.trees(*options, rows=BAD_CPU)
        self.assertEqual((worst["scope"], level1(worst), level1(rest)),
                         ("CPU17", [70, 10, 10, 10], [20, 10, 40, 30]))
        self.assertRegex(self.stat(*options, rows=BAD_CPU),
                         r"(?s)tma_frontend_bound 70.0%.*of 223 more.*worst, CPU17: tma_frontend")

    def test_one_bad_cpu_is_left_out_of_the_summary(self):
        trees = self.trees("icelakex", "icelake-steady", "-a", "--per-socket", "-I10",
                           "--interval-count=3", "--summary",
                           rows="0x8300 140737488355327 cpu=1 interval=2")
        self.assertEqual([level1(tree) for tree in trees[-2:]], [[20, 10, 40, 30]] * 2)
        self.assertIn("left-out", [finding["check"] for finding in trees[-2]["findings"]])

    def test_heat_map(self):
        self.stat("icelakex", "icelake-steady", "-a", "-A", "-I10", "--interval-count=3", "--svg=out.svg")
        self.assertEqual(len(re.findall(r"<title>CPU\d", (self.dir / "out.svg").read_text())), 8 * 3)

    def test_live_view_in_a_terminal(self):
        def screen_with(text):
            for _ in range(600):
                if text in (screen := self.call(*tmux, "capture-pane", "-p", "-S-40")):
                    return screen
                time.sleep(0.1)
            self.fail(screen)

        tmux = ("tmux", "-S", "socket", "-f", os.devnull)
        start = self.on("icelakex-224", "icelake-steady",
                        f"{BAD_CPU}\n0x8300 140737488355327 cpu=3 interval=1")
        # Given as several words, a command does not go through the user's shell, which may be nologin.
        self.call(*tmux, "new", "-d", "-x80", "-y24", "bash", "-c", 'trap : INT; "$@"; sleep 600', "bash",
                  *start, PERF, "stat", "--topdown", "-a", "-A", "-I200", "--interval-clear")
        self.addCleanup(self.call, *tmux, "kill-server")
        screen_with("   1.")
        for _ in range(600):
            lines = self.call(*tmux, "capture-pane", "-p").rstrip().splitlines()
            if lines and "[counter-range]" in lines[-1]:
                break
        self.assertRegex("\n".join(lines), r"^# +time.*\n.* CPU17 (?s:.*)more\n# invalid \[counter-range")
        self.call(*tmux, "send-keys", "C-c")
        self.assertIn("worst, CPU17", screen_with("Find the code"))
