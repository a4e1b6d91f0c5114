# SPDX-License-Identifier: GPL-2.0
"""Parts of results, as people post them. The figures are made up; the shapes are those of real posts."""
import textwrap

from rig import Case, level1, nodes, objects, unwrapped

HYBRID = """ Performance counter stats for './app':
     4,000,000,000      cpu_core/cpu-cycles/     #  2.0 GHz  cycles_frequency     (99.00%)
     9,000,000,000      cpu_atom/cpu-cycles/     #  2.0 GHz  cycles_frequency     (0.50%)
             TopdownL1 (cpu_core)                #  8.0 %  tma_bad_speculation
                                                 # 12.0 %  tma_frontend_bound     (99.00%)
                                                 # 35.0 %  tma_backend_bound
                                                 # 45.0 %  tma_retiring           (99.00%)
             TopdownL1 (cpu_atom)                # 60.0 %  tma_backend_bound      (0.90%)
                                                 # 10.0 %  tma_frontend_bound     (0.80%)
                                                 # 10.0 %  tma_bad_speculation
                                                 # 20.0 %  tma_retiring           (0.70%)
       2.000000000 seconds time elapsed
"""


class Excerpts(Case):
    def trees_of(self, text, *options):
        return objects(self.report(text, "--topdown", "-j", "--td-format=tree", *options))

    def test_wrapped_at_any_width(self):
        whole = [level1(tree) for tree in self.trees_of(HYBRID)]
        self.assertEqual(whole, [[12, 8, 35, 45], [10, 10, 60, 20]])
        for width in range(56, 84):
            wrapped = "".join(textwrap.fill(line, width, break_long_words=False) + "\n"
                              for line in HYBRID.splitlines())
            self.assertEqual([level1(tree) for tree in self.trees_of(wrapped)], whole, width)

    def test_rows_alone(self):
        for rows in ("4,000 UOPS_EXECUTED.THREAD\n2,000 UOPS_ISSUED.ANY\n", "4,000      ours\n2,000      theirs\n"):
            self.assertRegex(self.report(rows, "-x;"), r"(?m)^4000;.*\n2000;")
        self.assertIn("no counts", self.report("  12 main.c\n  30 util.c\n", status=1))

    def test_topdown_tool(self):
        shares = {"Frontend Bound": 12, "Bad Speculation": 8, "Backend Bound": 55, "Retiring": 25}
        dots = "[Topdown Level 1]\n" + "".join(f"{name:.<17} {value:5.2f}% slots\n" for name, value in shares.items())
        boxes = ("CPU Neoverse V2 metrics\n└── Stage 1 (Topdown metrics)\n    ┃ Metric ┃ Value ┃ Unit ┃\n" +
                 "".join(f"    │ {name:15} │ {value:<5.2f} │ %    │\n" for name, value in shares.items()))
        for text in (dots, boxes):
            (tree,) = self.trees_of(text)
            self.assertEqual((level1(tree), tree["bottleneck"]), ([12, 8, 55, 25], "backend_bound"))

    def test_generic_events_name_no_cpu(self):
        text = ("2,000,000,000 cpu-cycles\n1,500,000,000 stalled-cycles-backend\n9,000,000 stalled-cycles-frontend\n"
                "TopdownL1 # 2.0 percent of slots  bad_speculation  ( +-  0.10% )  (7.00%)\n"
                "          # 3.0 percent of slots  frontend_bound  ( +-  1.00% )  (7.00%)\n"
                "          # 15.0 percent of slots  retiring  ( +-  1.00% )  (15.00%)\n"
                "          # 80.0 percent of slots  backend_bound  ( +-  1.00% )  (15.00%)\n")
        (tree,) = self.trees_of(text)
        self.assertHas(tree, {"cpu-model": None, "bottleneck": "backend_bound"})
        self.assertEqual(level1(tree), [3, 2, 80, 15])
        self.assertIn("low-coverage", [finding["check"] for finding in tree["findings"]])
        self.assertNotIn("+-", self.report(text, "--topdown"))

    def test_the_advice_is_for_the_cores_that_ran(self):
        self.assertIn("cpu_core: tma_backend_bound, 35.0%", self.report(HYBRID, "--topdown"))


class Zeros(Case):
    """Arrow Lake's E-cores have 8 slots a cycle, so these are shares of 8e9."""

    def report_of(self, **counts):
        text = "1000000000 cpu_atom/CPU_CLK_UNHALTED.CORE/\n" + "".join(
            f"{percent * 8 * 10**7} cpu_atom/TOPDOWN_{event.replace('__', '.')}/\n" for event, percent in counts.items())
        (tree,) = objects(self.report(text, "--cpu-model=arrowlake", "--td-format=tree", "-j"))
        return tree, unwrapped(self.report(text, "--cpu-model=arrowlake", "--topdown"))

    def test_events_that_counted_nothing_are_named(self):
        tree, text = self.report_of(FE_BOUND__ALL=0, BAD_SPECULATION__ALL_P=5, BE_BOUND__ALL_P=30, RETIRING__ALL=0)
        self.assertEqual((level1(tree), tree["bottleneck"]), ([None, 5, 30, None], None))
        self.assertRegex(text, "FE_BOUND.ALL/ and .*RETIRING.ALL/ counted 0")
        self.assertNotIn("thread", text)

    def test_a_lead_that_the_missing_slots_cannot_close(self):
        tree, _ = self.report_of(FE_BOUND__ALL=0, BAD_SPECULATION__ALL_P=5, BE_BOUND__ALL_P=60, RETIRING__ALL=10)
        self.assertEqual(tree["bottleneck"], "tma_backend_bound")

    def test_a_core_without_smt_is_not_blamed_for_it(self):
        tree, text = self.report_of(FE_BOUND__ALL=5, BAD_SPECULATION__ALL_P=5, BE_BOUND__ALL_P=30, RETIRING__ALL=10)
        self.assertEqual(tree["verdict"], "invalid")
        self.assertNotIn("thread", text)

    def test_a_parent_of_zero_above_its_children(self):
        tree, text = self.report_of(FE_BOUND__ALL=0, FE_BOUND__FRONTEND_LATENCY=20, FE_BOUND__FRONTEND_BANDWIDTH=14,
                                    BE_BOUND__ALL_P=30)
        self.assertHas(nodes(tree), {"tma_frontend_bound": None, "tma_backend_bound": 30})
        self.assertIn("children add up to 34.0 %", text)


class Level3(Case):
    def test_the_largest_of_those_given(self):
        text = "# 9.0 % tma_l2_bound\n# 30.0 % tma_dram_bound\n# 12.0 % tma_ports_utilization\n"
        self.assertRegex(unwrapped(self.report(text, "--topdown")),
                         "only the largest of the nodes.*Bottleneck: tma_dram_bound, 30.0%")

    def test_counts_under_a_parent_without_any(self):
        text = ("5000000000 slots\n1000000000 topdown-retiring\n500000000 topdown-bad-spec\n"
                "2500000000 topdown-fe-bound\n1000000000 topdown-be-bound\n"
                "1000000000 cycles\n200000000 ICACHE_DATA.STALLS\n")
        self.assertRegex(self.report(text, "--td-level=3", "--cpu-model=sapphirerapids"),
                         r"tma_icache_misses +20.0%")
