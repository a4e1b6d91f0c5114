# SPDX-License-Identifier: GPL-2.0
"""The trust checks: what is withheld, what stands, and what raises no alarm."""
from rig import LADDER, PERF_METRICS, Case, level1, metrics, nodes, objects, unwrapped

CORE = ("-C0,4", "--per-core")


def findings(tree):
    return {(finding["check"], finding["verdict"]) for finding in tree["findings"]}


class CorruptSkylake(Case):
    def test_json(self):
        tree = self.tree("skylake", "skylake-corrupt", *CORE)
        self.assertEqual(level1(tree), [54.1, None, None, 27.6])
        self.assertHas(tree, {"verdict": "invalid", "bottleneck": "tma_frontend_bound",
                              "withheld-sum": 18.3})
        self.assertHas(tree["findings"][0], {"check": "counter-range", "verdict": "invalid",
                                             "event": "uops_issued.any", "scope": "CPU0"})

    def test_text(self):
        text = unwrapped(self.stat("skylake", "skylake-corrupt", "--topdown", *CORE))
        for words in ("tma_bad_speculation withheld", "uops_issued.any on CPU0 is 140737488355327",
                      "2^47", "18.3 %", "Measure again"):
            self.assertIn(words, text)

    def test_flat_and_metrics(self):
        for options in (["--topdown", "-j"], ["-M", "TopdownL1", "-j", "--metric-only"]):
            output = self.stat("skylake", "skylake-corrupt", *options, *CORE)
            self.assertHas(objects(output)[0], {"%  tma_frontend_bound": "54.1",
                                                "%  tma_bad_speculation": "none"})
            self.assertRegex(output, r"(?im)^# invalid .*uops_issued.any on CPU0")


class Counts(Case):
    def test_impossible(self):
        for events, rows, unit, words in (
                ("instructions", "0xc0 11e9", "insn per cycle", "at most 10 fit"),
                ("stalled-cycles-backend", "0x40004a3 2e9", "backend cycles idle", "more than"),
                ("idq.dsb_uops:c1", "0x1000879 1.1e9", "of cycles", "more than"),
                ("branches,branch-misses", "0xc4 1e6\n0xc5 2e6", "of all branches", "miss-ratio"),
                ("task-clock", "0x3c 2e10", "GHz", "10 GHz"),
                ("instructions", f"0xc0 {2**48 - 5}", "insn per cycle", "2^48"),
                ("instructions", f"0xc0 {2**64 - 5}", "insn per cycle", "2^64"),
                (PERF_METRICS, "0x400 5e9\n0xc0 1e9\n0x8000 1e9", "retiring", "slots-sum"),
                (PERF_METRICS, "0x400 5e9\n0x8000 5e9", "insn per cycle", "no-instructions")):
            with self.subTest(words):
                output = self.stat("icelake", None, "-x;", "-e", f"cycles,{events}",
                                   rows=f"0x3c 1e9\n{rows}")
                self.assertNotIn(unit, metrics(output))
                self.assertIn(words, output.partition("\n# invalid")[2])

    def test_rising_ladder(self):
        self.assertIn("invalid [ladder]: idq.dsb_uops:c2",
                      self.stat("icelake", None, "-e", "cycles,idq.dsb_uops:c1-2",
                                rows="0x3c 1e9\n0x1000879 1e8\n0x2000879 5e8"))

    def test_a_sum_hides_no_cpu_interval_or_run(self):
        for where, options in (("cpu=5", []), ("run=2", ["-r3"]),
                               ("interval=2", ["-I10", "--interval-count=3", "--summary"])):
            tree = self.trees("skylake-nosmt" if "cpu" not in where else "skylake",
                              "skylake-memory", "-a", *options, rows=f"0x19c 13e9 {where}")[-1]
            self.assertIsNone(nodes(tree)["tma_frontend_bound"], where)
            self.assertEqual(tree["findings"][0]["event"], "idq_uops_not_delivered.core")

    def test_weak(self):
        short = "0x3c 2e4\n0xc0 1e4\n0x400 1e5\n0x8000 3e4\n0x8100 1e4\n0x8200 2e4\n0x8300 4e4"
        for rows, check in (("0x400 1e9 running=3", "low-coverage"), (short, "short-run"),
                            ("0x3c 3.5e8", "smt-sibling")):
            tree = self.tree("icelake", "icelake-steady", rows=rows)
            self.assertIn((check, "suspect"), findings(tree))
            self.assertEqual((tree["verdict"], level1(tree)), ("suspect", [20.0, 10.0, 40.0, 30.0]))

    def test_multiplexed_apart(self):
        text = self.stat("icelake", None, "-e", "cycles,instructions",
                         rows="0x3c 1e9 running=30\n0xc0 2e9 running=30")
        self.assertRegex(text, r"2.00 +insn per cycle \(\?\)")
        self.assertIn("suspect [multiplexed]", text)

    def test_no_false_alarm(self):
        for machine, counts, options in (
                ("icelake", "icelake-ladder", ["-e", LADDER]),
                ("icelake", "icelake-ladder", ["--topdown"]),
                ("skylake", "stalls-2011", []),
                ("skylake", "skylake-memory", ["--topdown", "--td-level=6", "--td-all"])):
            self.assertNotRegex(self.stat(machine, counts, *options), "invalid|withheld")


class Shares(Case):
    def test_group_that_never_ran(self):
        for machine, rows in (("skylake-nosmt", "0x3c 1e9"), ("icelake", "0x3c 1e9"),
                              ("icelake", "other 0.1\n0x3c 1e9\n0x400 5e9 running=0")):
            tree = self.tree(machine, None, rows=rows)
            self.assertEqual((level1(tree), tree["verdict"], tree["bottleneck"]),
                             ([None] * 4, "invalid", None))

    def test_level_1_far_over_100(self):
        # 91 % frontend bound and 90 % retiring, each possible alone.
        tree = self.tree("skylake-nosmt", "skylake-memory",
                         rows="0x19c 10.92e9\n0x2c2 10.8e9\n0x10e 10.8e9\n0x10d 0")
        self.assertIn(("level-sum", "invalid"), findings(tree))
        self.assertIn("181 %", tree["findings"][0]["message"])
        self.assertEqual(level1(tree), [None] * 4)

    def test_level_2_far_over_100(self):
        # Fetch latency is 90 % of the slots, in a front end of 20 %. The other three add 80.
        tree = self.tree("sapphirerapids", "icelake-steady", "--td-level=2", "--td-all",
                         rows="0x8600 9e8")
        self.assertIn("level 2 adds up to 170 %", tree["findings"][-1]["message"])
        self.assertEqual(level1(tree), [20, 10, 40, 30])
        self.assertEqual({node["value"] for node in tree["nodes"] if node["level"] == 2}, {None})

    def test_frontend_bound_of_308(self):
        tree = self.tree("skylake-nosmt", "skylake-memory", rows=f"0x19c {3.08 * 12e9}")
        self.assertEqual(level1(tree), [None, 3.0, None, 15.0])

    def test_slightly_negative_is_clamped(self):
        # (1.6e9 issued - 1.8e9 retired + 4 * 3e7) / 12e9 is -0.7 %.
        tree = self.tree("skylake-nosmt", "skylake-memory", rows="0x10e 1.6e9")
        self.assertHas(tree["nodes"][1], {"value": 0, "verdict": "suspect"})

    def test_negative_node_names_the_erratum(self):
        # L2 bound is the stalls on L1 misses less those on L2 misses, which have errata here.
        tree = self.tree("haswell", "skylake-memory", "--td-level", "3",
                         rows="0xc000ca3 1e8\n0x50005a3 9e8\n0x20003c unsupported")
        message = next(f["message"] for f in tree["findings"] if f.get("node") == "tma_l2_bound")
        self.assertRegex(message, r"stalls_l2_pending has erratum HSM63")

    def test_estimate_that_overshoots(self):
        # The formula charges 13 cycles for each ld_blocks.store_forward: 196 % of 3e9.
        tree = self.tree("skylake-nosmt", "skylake-memory", "--td-level", "4", rows="0x203 4.523e8")
        self.assertHas(next(n for n in tree["nodes"] if n["name"] == "tma_store_fwd_blk"),
                       {"value": 196.0, "verdict": "suspect"})
        self.assertIn(("overshoot", "suspect"), findings(tree))
