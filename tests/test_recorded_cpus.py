# SPDX-License-Identifier: GPL-2.0
"""What this machine's CPUs must not do to perf stat report. The counts are replayed."""
import re

from rig import PERF, Case


class RecordedCpus(Case):
    def test_a_recorded_pmu_keeps_its_cpus(self):
        self.stat("alderlake", "icelake-steady", "record", "-o", "data", "-a", "-e",
                  "cpu_core/cycles/,cpu_atom/cycles/")
        # The machine that reports has just the CPUs of cpu_core.
        online = self.dir / "sys/devices/system/cpu/online"
        online.parent.mkdir(parents=True)
        online.write_text("0-1\n")
        report = self.call("env", f"SYSFS_PATH={self.dir}/sys", PERF, "stat", "report",
                           "-i", "data", "-A", "-x,")
        self.assertEqual(re.findall(r"^CPU(\d),.*,cpu_core/", report, re.M), ["0", "1"])
