# SPDX-License-Identifier: GPL-2.0
"""The 'perf test' suites that the series adds."""
import re

from rig import PERF, TOP, Case


class Unit(Case):
    def test_suites(self):
        output = self.call(PERF, "test", "-F", "Stat analysis")
        cases = sum(source.read_text().count("static int test__")
                    for source in (TOP / "tools/perf/tests").glob("*.c"))
        self.assertEqual(len(re.findall(r": Ok$", output, re.M)), cases, output)

    def test_shell_tests(self):
        (self.dir / "perf").symlink_to(PERF)
        self.env["PATH"] = f"{self.dir}:{self.env['PATH']}"
        self.needs_real_counters()
        for script in sorted((TOP / "tools/perf/tests/shell").iterdir()):
            with self.subTest(script.name):
                # Status 2 is a skip, for want of a PMU or of the right to count whole CPUs.
                self.call("sh", "-c", '"$0" || { [ $? = 2 ] && { "$@" "$0" || [ $? = 2 ]; }; }', script,
                          *self.on("icelake", "icelake-steady"))
