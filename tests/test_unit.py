# SPDX-License-Identifier: GPL-2.0
"""The 'perf test' suites that the series adds."""
import re
import subprocess

from rig import PERF, TOP, Case


class Unit(Case):
    def test_suites(self):
        output = self.call(PERF, "test", "-F", "Stat analysis")
        outcomes = re.findall(r": (Ok|Skip|FAILED)", output)
        self.assertEqual(set(outcomes), {"Ok"}, output)
        self.assertGreaterEqual(len(outcomes), len(list((TOP / "tools/perf/tests").glob("analysis-*.c"))))


class Shell(Case):
    """A test for each script, so that one that skips is reported as skipped."""

    def run_script(self, script):
        (self.dir / "perf").symlink_to(PERF)
        self.env["PATH"] = f"{self.dir}:{self.env['PATH']}"
        self.needs_real_counters()
        # Status 2 is a skip. If that is for want of a PMU, replayed counts will do.
        for start in ((), self.on("icelake", "icelake-steady")):
            done = subprocess.run([*start, script], cwd=self.dir, env=self.env, stdin=subprocess.DEVNULL,
                                  stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                                  errors="replace", timeout=300)
            if done.returncode != 2:
                return self.assertEqual(done.returncode, 0, done.stdout)
        self.skipTest("it skips here, and on replayed counts too")


for path in (TOP / "tools/perf/tests/shell").glob("*.sh"):
    setattr(Shell, f"test_{path.stem}", lambda self, script=path: self.run_script(script))
