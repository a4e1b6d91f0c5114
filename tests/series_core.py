# SPDX-License-Identifier: GPL-2.0
"""The tests of the first series' features, on a perf that has nothing else."""
import os
import re

from rig import TOP, UNPATCHED, Case

CORE = os.environ.get("PERF_CORE", str(TOP / "build/core-quick/perf"))
TESTS = ["test_events.StallEvents"]
TESTS += [f"test_events.Qualifiers.test_{name}" for name in (
    "errors_point_at_the_qualifier", "labels", "record_opens_the_configs", "stat_opens_the_configs")]
TESTS += [f"test_shadow.Shadow.test_{name}" for name in (
    "a_programs_groups_get_one_csv_row_an_event", "events_are_known_by_encoding", "ladder_counts",
    "level_2_perf_metrics", "miss_ratios_and_rates", "no_metric_without_its_operand",
    "operands_pair_within_privilege_level_and_pmu", "skylake_topdown_events", "stall_colours",
    "stall_counts_of_2011_in_every_mode", "text_and_json", "turned_off")]


class Core(Case):
    def test_its_features(self):
        self.env.update(PERF=CORE, PYTHONPATH=str(TOP / "tests"), PYTHONDONTWRITEBYTECODE="1")
        self.call("python3", "-m", "unittest", *TESTS)

    def test_a_plain_run_loses_no_time_on_the_counters(self):
        def counted(perf, machine, counts):
            output = self.stat(machine, counts, "-x;", perf=perf)
            return float(re.search(r"(?m)^\d+;;instructions[^;]*;\d+;([\d.]+)", output)[1])

        self.call(TOP / "scripts/build-commit", "base", TOP / "build/base")
        for machine, counts in (("skylake", "stalls-2011"), ("icelake", "icelake-steady")):
            self.assertGreaterEqual(counted(CORE, machine, counts), counted(UNPATCHED, machine, counts))
