# SPDX-License-Identifier: GPL-2.0
"""What 'perf record --wall-clock' and --locate store, and how a damaged recording is refused."""
import os
import random
import re
import resource
import struct
import subprocess

import traces
from rig import PERF, UNPATCHED, Case, objects

APP = r"""#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#define APART __attribute__((noinline))
volatile long sink;
APART void compute(int ms) { for (clock_t end = clock() + ms * 1000; clock() < end;) for (int i = 0; i < 1e5; i++) sink++; }
APART void nap(int ms) { usleep(ms * 1000); sink++; }
APART void left(int depth), right(int depth);
void left(int depth) { depth ? (rand() & 1 ? left : right)(depth - 1) : compute(1); sink++; }
void right(int depth) { depth ? (rand() & 1 ? left : right)(depth - 1) : compute(1); sink--; }
int main(int argc, char **argv)
{
	char secret[64];
	snprintf(secret, sizeof(secret), "%s-in-memory", getenv("TOKEN") ?: "");
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "compute")) compute(200);
		if (!strcmp(argv[i], "nap")) nap(200);
		for (int n = 0; n < 500 && !strcmp(argv[i], "deep"); n++) left(300);
	}
	return secret[0] == '?';
}
"""


def rows(output):
    """The seconds of each function in 'perf report --wall-clock --json'."""
    return {row["scope"]: row["seconds"] for row in objects(output) if "scope" in row}


class Live(Case):
    def setUp(self):
        super().setUp()
        self.needs_real_counters()
        self.env.update(HOME=str(self.dir), TOKEN="hunter2")
        self.call("gcc", "-O1", "-g", "-o", "app", self.write("app.c", APP))

    def record(self, *words, **more):
        return self.call(PERF, "record", "-qN", "--wall-clock", "-o", "perf.data", *words, **more)

    def seconds(self, *options):
        return rows(self.call(PERF, "report", "--wall-clock", "--json", *options))

    def assertBoth(self, seconds):
        """A busy machine can only add to either."""
        self.assertGreater(seconds["compute"], 0.15)
        self.assertGreater(seconds["nap"], 0.15)

    def test_any_perf_reads_the_samples_and_the_waits(self):
        self.record("./app", "compute", "nap")
        self.call(PERF, "stat", "--locate", "./app", "compute", "nap")
        for perf in (PERF, UNPATCHED) if os.path.exists(UNPATCHED) else (PERF,):
            for name in "perf.data", "perf-locate.data":
                text = self.call(perf, "script", "-i", name, "-F", "comm,event,period,ip,sym,dso")
                for event, function in ("cpu-clock", "compute"), ("wall_waits", "nap"):
                    periods = re.findall(rf"(?m)^app +(\d+) +{event}: *\n(?:\t.*\n)*?\t.* {function} \(.*/app\)\n"
                                         r"\t.* main ", text)
                    self.assertGreater(sum(map(int, periods)), 0.1e9, (name, event, text[:2000]))
                self.assertRegex(self.call(perf, "report", "-i", name, "--stdio"), r"app +app +\[\.\] compute")

    def test_a_wait_before_the_first_sample_has_its_names(self):
        """It takes 50 ms of CPU time to get a sample, and the nap comes before those."""
        self.record("-c", "50000000", "./app", "nap", "compute")
        self.assertRegex(self.call(PERF, "script", "-F", "comm,event,ip,sym"),
                         r"(?m)^app +wall_waits: *\n(?:\t.*\n)*?\t.* nap\n")

    def test_it_needs_no_file_of_the_program(self):
        self.record("./app", "compute", "nap")
        before = self.seconds()
        (self.dir / "app").unlink()
        self.assertEqual(self.seconds(), before)
        self.assertBoth(before)

    def test_it_holds_no_memory_and_no_secret(self):
        for options in [], ["--call-graph", "dwarf"]:
            self.record(*options, "./app", "compute", "nap", "--password", "hunter2")
            self.assertNotIn(b"hunter2", (self.dir / "perf.data").read_bytes())
            self.assertIn("./app compute nap --password ***", self.call(PERF, "report", "--header-only"))
        self.call(PERF, "stat", "--locate", "./app", "nap", "--password", "hunter2")
        self.assertNotIn(b"hunter2", (self.dir / "perf-locate.data").read_bytes())

    def test_deep_stacks_keep_to_a_megabyte_a_second(self):
        """The periods of the plain samples still add up to the 0.5 s that it computes."""
        self.record("./app", "deep")
        periods = re.findall(r"(\d+) +cpu-clock", self.call(PERF, "script", "-F", "event,period"))
        # A perf that gets too little CPU loses records, and says for how long.
        lost = re.search(r"lost for ([\d.]+) %", self.call(PERF, "report", "--wall-clock", "--json"))
        self.assertGreater(sum(map(int, periods)), 0.4e9 * (1 - float(lost[1]) / 100 if lost else 1))
        self.assertLess((self.dir / "perf.data").stat().st_size, sum(map(int, periods)) / 1e3)

    def test_with_other_options(self):
        for options in ["-F", "500"], ["-c", "2000000"], ["-g", "-e", "page-faults"], ["-e", "task-clock"]:
            self.record(*options, "./app", "compute", "nap")
            self.assertBoth(self.seconds())
        self.assertBoth(rows(self.call("sh", "-c", f"{PERF} record -qN --wall-clock -o - ./app compute nap |"
                                                   f"{PERF} report -i - --wall-clock --json")))

    def test_a_delay_keeps_the_later_waits(self):
        self.write("script", "sleep 0.2; ./app nap nap nap nap")
        self.record("-D", "600", "sh", "script")
        seconds = self.seconds()
        self.assertGreater(seconds["nap"], 0.1)
        self.assertLess(seconds["nap"], 0.81)

    def test_control(self):
        self.write("script", "./app compute; echo enable >ctl; read a <ack; ./app nap;"
                             "echo disable >ctl; read a <ack; sleep 0.2; ./app compute")
        self.call("mkfifo", "ctl", "ack")
        self.record("-D", "-1", "--control", "fifo:ctl,ack", "sh", "script")
        seconds = self.seconds()
        self.assertGreater(seconds["nap"], 0.1)
        self.assertNotIn("compute", seconds)
        self.assertNotIn("compute", self.call(PERF, "script"))

    def test_the_file_is_not_there_while_the_workload_runs(self):
        self.assertEqual(self.record("ls").split(), ["app", "app.c"])
        self.assertEqual((self.dir / "perf.data").stat().st_mode & 0o777, 0o600)

    def test_a_file_of_that_name_that_the_workload_made_is_kept(self):
        self.record("sh", "-c", "echo first >perf.data")
        self.assertEqual((self.dir / "perf.data.old").read_text(), "first\n")
        earlier = (self.dir / "perf.data").read_bytes()
        self.record("sh", "-c", "echo second >perf.data")
        self.assertEqual((self.dir / "perf.data.old").read_bytes(), earlier)
        self.assertEqual((self.dir / "perf.data.old.2").read_text(), "second\n")

    def test_the_period_is_no_shorter_than_the_kernel_takes(self):
        for option in "-c2000", "-F500000":
            self.record(option, "true")
            self.assertRegex(self.call(PERF, "evlist", "-v"), r"cpu-clock.*sample_freq }: 10000,")

    def test_a_file_that_cannot_be_written_leaves_the_workload_alone(self):
        for options in [], ["-e", "cpu-clock", "-F", "5000", "-m", "2"]:
            done = subprocess.run(
                [PERF, "record", "-N", "--wall-clock", "-o", "perf.data", *options, "sh", "-c",
                 "./app compute nap && echo finished"],
                cwd=self.dir, env=self.env, capture_output=True, text=True,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (12000, 12000)))
            self.assertEqual(done.stdout, "finished\n")
            self.assertIn("File too large", done.stderr)
            self.assertGreater(done.returncode, 0)


class Damaged(Case):
    def setUp(self):
        super().setUp()
        self.trace = traces.Trace(("app", "worker"))
        self.trace.run("main > parse > +next", 3)
        self.trace.wait("main > save", 5, traces.DISK)
        self.trace.mark("job", traces.START)
        self.trace.run("work", 2, thread=1)

    def read(self, trace, status=None):
        traces.write_recording(self.dir / "perf.data", trace)
        return self.call(PERF, "report", "--wall-clock", "--json", status=status)

    def test_a_whole_one(self):
        self.assertHas(rows(self.read(traces.sealed(self.trace.body()), 0)), {"parse": 0.003, "save": 0.005})

    def test_each_fault_is_named(self):
        body = self.trace.body()
        whole = traces.sealed(body)
        self.assertIn("is cut short", self.read(whole[:-20]))
        self.assertIn("is cut short", self.read(whole[:4]))
        self.assertIn("is corrupt", self.read(whole.replace(b"save", b"sane")))
        self.assertIn("only a later perf", self.read(traces.sealed(body, version=5)))
        self.assertIn("is cut short", self.read(struct.pack("<IIQ", 4, 0, 2**64 - 1) + body))

    def test_a_file_that_is_cut(self):
        self.trace.write(self.dir / "perf.data")
        os.truncate(self.dir / "perf.data", 700)
        self.assertIn("perf.data is cut short: it has 700 bytes", self.call(PERF, "report", status=None))

    def test_the_folds_of_a_thinned_trace(self):
        """Their kind is no kind of wait, and goes up to 159."""
        self.trace.add(0, traces.FOLDED, kind=4 * 32 + 3)
        self.assertIn("save", rows(self.read(traces.sealed(self.trace.body()), 0)))

    def test_a_fold_of_no_kind(self):
        self.trace.add(0, traces.FOLDED, time=traces.START + 1)
        self.assertIn("is corrupt", self.read(traces.sealed(self.trace.body())))

    def test_indices_out_of_range(self):
        for wrong in {"stack": 99}, {"target": 2}, {"kind": 99}, {"thread": 2}, {"thread": -1}:
            self.setUp()
            self.trace.add(**{"thread": 0, "kind_of_event": traces.POLL, "time": traces.START, **wrong})
            self.assertIn("is corrupt", self.read(traces.sealed(self.trace.body())), wrong)

    def test_changed_bytes_with_the_right_checksum(self):
        """It may well be another valid trace, but perf does not crash or hang."""
        dice = random.Random(1)
        for _ in range(int(os.environ.get("MUTATIONS", 30))):
            body = bytearray(self.trace.body())
            body[dice.randrange(len(body))] = dice.choice([0, 1, 2, 3, 0x7f, 0xff, dice.randrange(20)])
            traces.write_recording(self.dir / "perf.data", traces.sealed(bytes(body)))
            done = subprocess.run([PERF, "report", "--wall-clock", "--firefox", "out", "--folded", "folded"],
                                  cwd=self.dir, env=self.env, capture_output=True, timeout=60)
            self.assertIn(done.returncode, (0, 1, 255), (body.hex(), done.stderr))
