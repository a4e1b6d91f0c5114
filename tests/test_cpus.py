# SPDX-License-Identifier: GPL-2.0
"""What sets some CPUs apart: their names, deeper nodes, miss rates, counters and periods."""
import json
import re
import shutil

from rig import PERF, REPLAY, TOP, Case, level1, metrics, nodes, objects, unwrapped

# A Neoverse V2 with 8e9 slots: 10 % frontend, 2.5 % bad speculation, 60 % backend, 27.5 % retiring.
# Any other event counts 1e7, which is 5 in 1000 of the 2e9 instructions.
V2 = ("other 0.01\n0x11 1e9\n0x8 2e9\n0x3e 0.8e9\n0x3d 4.8e9\n0x3f 5.6e9\n0x3b 2.4e9\n0x3a 2.2e9\n"
      "0x10 0\n0x23 2e8\n0x24 5e8\n")
V2_SHARES = [10.0, 2.5, 60.0, 27.5]
# A Zen 4 with 6e9 slots, half of them backend bound, and 4 in 5 of those for loads.
ZEN4 = ("other 0.01\n0x76 1e9\n0xc0 1e9\n0x1000001a0 1.2e9\n0x100001ea0 3e9\n0x1000060a0 0\n"
        "0x7aa 1.8e9\n0xc1 1.5e9\n0x2d6 5e8\n0xa2d6 4e8\n")


def leads(tree):
    return {metric["name"]: metric["value"] for metric in tree.get("metrics", [])}


class Saved(Case):
    def saved(self, model, *options, **millions):
        text = "".join(f"{round(count * 1e6)} {event.replace('__', '-')}\n"
                       for event, count in millions.items())
        return self.report(text, "--cpu-model", model, *options)

    def saved_tree(self, model, **millions):
        (tree,) = objects(self.saved(model, "--topdown", "-j", "--td-format=tree", **millions))
        return tree

    def test_the_shared_name_says_which_neoverse_it_took(self):
        for width, erratum, name in ((8, 0, "neoverse-v2"), (5, 0, "neoverse-n2"),
                                     (5, 1000, "neoverse-n2 before r0p3")):
            output = self.saved("arm_neoverse_n2_v2", "--topdown", "-x,", cpu_cycles=1000,
                                stall_slot_frontend=100 * width + erratum, br_mis_pred=0.001,
                                stall_slot_backend=400 * width, stall_slot=500 * width + erratum,
                                op_spec=500 * width, op_retired=470 * width)
            self.assertIn(f"taken for a {name}:", output)
            self.assertIn("10.0,3.0,40.0,47.0", output)
        self.assertIn("do not decide", self.saved("arm_neoverse_n2_v2", "--topdown",
                                                  cpu_cycles=1000, stall_slot_backend=2000))

    def test_ampere_and_nvidia_go_below_level_1(self):
        ampere = self.saved_tree("ampereone", cpu_cycles=1000, stall_slot_backend=1400, op_spec=2200,
                                 op_retired=2000, stall_backend_cache=50, stall_backend_tlb=250)
        self.assertEqual((level1(ampere), ampere["bottleneck"]), ([10, 5, 35, 50], "backend_memory"))
        nvidia = self.saved_tree("t410", cpu_slot=10000, stall_slot_backend=6000, stall_slot=7000,
                                 stall_slot_frontend_without_mispred=1000, op_spec=3000,
                                 op_retired=2500, stall_backend=500, stall_backend_membound=400,
                                 stall_backend_tlb=300)
        self.assertEqual((nvidia["bottleneck"], nodes(nvidia)["backend_mem_tlb_bound"]),
                         ("backend_mem_tlb_bound", 75))

    def test_one_side_names_no_bottleneck(self):
        for model, counts in (("amdzen3", {"stalled__cycles__frontend": 600}),
                              ("power10", {"pm_exec_stall": 600}),
                              ("neoverse-n1", {"stall_frontend": 600, "stall_backend": 0})):
            tree = self.saved_tree(model, cycles=1000, **counts)
            self.assertIn(60, level1(tree))
            self.assertEqual((tree["bottleneck"], set(nodes(tree, "of").values())), (None, {"cycles"}))

    def test_powers_llc_loads_are_hits(self):
        # The second is a POWER9 as the header of perf.data has it.
        for model in ("power10", "78,4610"):
            output = self.saved(model, "-x;", LLC__loads=1, LLC__load__misses=4)
            self.assertNotIn("invalid", output)
            self.assertEqual(metrics(output), {"of all LL-cache accesses": "80.00"})

    def test_an_e_cores_sum_is_no_whole_if_an_event_is_0(self):
        for retiring, expected in ((300, [20, 10, 40, 30]), (0, [None] * 4)):
            tree = self.saved_tree("sierraforest", topdown__fe__bound=200, topdown__bad__spec=100,
                                   topdown__be__bound=400, topdown__retiring=retiring)
            self.assertEqual(level1(tree), expected)

    def test_the_encodings_that_the_driver_gives_an_e_core(self):
        # tnt_events_attrs, adl_hybrid_events_attrs and cmt_events_attrs in events/intel/core.c.
        for model, pmu, retiring, bad_spec in (("elkhartlake", "cpu", 0xc2, 0x673),
                                               ("alderlaken", "cpu", 0xc2, 0x673),
                                               ("alderlake", "cpu_atom", 0xc2, 0x73),
                                               ("meteorlake", "cpu_atom", 0xc2, 0x73),
                                               ("sierraforest", "cpu", 0x72, 0x73)):
            text = "".join(f"{count}000000 {pmu}/event={config & 0xff:#x},umask={config >> 8:#x}/\n"
                           for count, config in ((10, retiring), (20, bad_spec), (30, 0x71), (40, 0x74)))
            self.assertRegex(self.report(text, "--cpu-model", model),
                             r"(?s) 10\.0+ ?%.* 20\.0+ ?%.* 30\.0+ ?%.* 40\.0+ ?%", model)


class Leads(Case):
    def test_the_advice_leads_to_them(self):
        text = unwrapped(self.stat("neoverse-v2", None, "--topdown", rows=V2))
        self.assertRegex(text, "Look at: DTLB_Effectiveness.*--td-level 2.*-e stall_slot_backend")
        tree = self.tree("neoverse-v2", None, "--td-level=2", rows=V2)
        self.assertHas(leads(tree), {"l2_cache_mpki": 5, "itlb_mpki": 5})
        self.assertEqual((level1(tree), tree["bottleneck"]), (V2_SHARES, "backend_bound"))

    def test_drilldown_counts_those_of_the_bottleneck(self):
        for machine, rows, node, rate in (("neoverse-v2", V2, "backend_bound", 5),
                                          ("neoverse-n1", V2, "backend_stalled", 5),
                                          ("amdzen4", ZEN4, "backend_bound_memory", 10)):
            (tree,) = objects(self.stat(machine, None, "--drilldown", "-j", rows=rows + "counters 6"))
            (found,) = [each for each in tree["nodes"] if each["name"] == tree["bottleneck"]]
            self.assertEqual((found["name"], tree["verdict"]), (node, "ok"))
            self.assertIn("dtlb_mpki", found["look-at"])
            self.assertHas(leads(tree), {"dtlb_mpki": rate, "itlb_mpki": None})

    def test_they_are_all_that_a_core_without_stall_events_has(self):
        rows = V2 + "0x23 unsupported\n0x24 unsupported"
        tree = self.tree("0x00000000410fd080:arm", None, rows=rows)
        self.assertEqual((level1(tree), leads(tree)["l1d_cache_mpki"]), ([None, None], 5))

    def test_they_follow_the_last_level_in_the_flat_layout(self):
        (row,) = objects(self.stat("neoverse-v2", None, "--topdown", "--td-level=2", "-j", rows=V2))
        self.assertHas(row, {"percent of slots  backend_bound": "60.0", "MPKI  dtlb_mpki": "5.00"})


class Counters(Case):
    def test_skylake_booted_with_nosmt(self):
        tree = self.tree("skylake-nosmt", "skylake-memory", rows="counters 4\nwatchdog 1")
        self.assertEqual((level1(tree), tree["verdict"]), ([5.0, 3.0, 77.0, 15.0], "ok"))

    def test_an_arm_guest_with_few(self):
        for counters in (2, 3, 5):
            for watchdog in (0, 1):
                tree = self.tree("neoverse-v2", None, rows=f"{V2}counters {counters}\nwatchdog {watchdog}")
                self.assertEqual(level1(tree), V2_SHARES)
                self.assertEqual([row for row in self.opened()
                                  if row["run"] == "1" and row["errno"] != "0"], [])

    def test_cpus_that_are_in_no_table(self):
        self.assertEqual(level1(self.tree("0x00000000410fdff0:arm", None, rows=V2)), [20, 50])
        for pmus in ("icl,spr", "hybrid,skymont"):
            tree = self.trees(f"GenuineIntel-6-FE-0:{pmus}", "icelake-steady", "-a", "--td-level=2")[0]
            self.assertEqual((level1(tree), tree["bottleneck"]), ([20, 10, 40, 30], "tma_memory_bound"))

    def test_zen_samples_what_it_counts(self):
        # With every kind of token that AMD's JSON lists, by its masks.
        for cpuid, masks in (("AuthenticAMD-23-31-0", (0xff, 0x7f)), ("AuthenticAMD-25-21-0", (0xff, 0x3f))):
            rows = f"0x76 1e9\n0xc0 1e9\n0xa9 6e8\n0x100{masks[0]:x}ae 1e8\n0x100{masks[1]:x}af 2e8"
            self.assertEqual(level1(self.tree(f"{cpuid}:amd", None, rows=rows)), [60, 30])
            self.assertIn("record -e de_dis_uop_queue_empty_di0 ",
                          self.stat(f"{cpuid}:amd", None, "--topdown", rows=rows))

    def test_zens_saved_counts_with_fewer_tokens(self):
        text = ("1000000000 cycles\n600000000 ra9\n100000000 cpu/event=0xae,umask=0x77,cmask=1/\n"
                "200000000 cpu/event=0xaf,umask=0x3f,cmask=1/\n")
        self.assertRegex(self.report(text, "--topdown", "--cpu-model=amdzen3"), "backend_stalled +30.0%")

    def test_powers_default_miss_rate(self):
        # Only its generic cache events are replayed: a million hits and four million misses.
        output = self.stat("0x00800200:arm", None, "-M", "llc_miss_rate",
                           rows="cache:0x2 1e6\ncache:0x10002 4e6")
        self.assertRegex(output, "80.0 % +llc_miss_rate")

    def test_a_plain_run_on_arm(self):
        self.assertRegex(self.stat("neoverse-v2", None, rows=V2), "60.0 percent of slots +backend_bound")


class Sampling(Case):
    def periods(self, machine):
        """By PMU type and encoding, in periods of cycles."""
        self.needs_real_counters()
        self.call(*self.on(machine, "icelake-steady"), PERF, "record", "--topdown", "--td-level=2",
                  "-operf.data", "true")
        found = re.findall(r"type: (\d+).* config: (\w+).*sample_freq }: (\d+)",
                           self.call(PERF, "evlist", "-v", "-iperf.data"))
        periods = {(int(pmu), int(config, 0)): int(period) for pmu, config, period in found}
        return {(pmu, config): period / periods.get((pmu, 0x3c), periods.get((pmu, 0x11), 1))
                for (pmu, config), period in periods.items()}

    def test_a_sample_of_each_event_is_worth_half_a_period_of_slots(self):
        for machine, expected in (
                # 6 slots: br_mispredict_slots, uop_dropping, and the cycles without uops. The
                # E-core has 5: its slots of mispredicts and of machine clears.
                ("alderlake", {(4, 0x8a4): 3, (4, 0x10ad): 3, (4, 0x600019c): 0.5,
                               (10, 0x473): 2.5, (10, 0x373): 2.5}),
                # Mispredicted branches, which are only in a ratio, are taken for 10 cycles each.
                ("icelake", {(4, 0x100d): 2.5, (4, 0xc5): 0.05}),
                # 8 slots, and the formula takes 4 cycles for a mispredicted branch.
                ("neoverse-v2", {(8, 0x3d): 4, (8, 0x3b): 4, (8, 0x10): 0.125})):
            periods = self.periods(machine)
            for event, period in expected.items():
                # Periods are spread by a thousandth for each event.
                self.assertAlmostEqual(periods[event] / period, 1, delta=0.03, msg=(machine, event))

    def test_threads(self):
        self.needs_real_counters()
        self.call("timeout", "-sKILL", "120", *self.on("icelake", "icelake-steady"), PERF, "record",
                  "--topdown", "--threads", "-operf.data", "true")
        self.assertEqual(len(list((self.dir / "perf.data").glob("data.*"))), 8)


class HardwareReport(Case):
    def test_it_replays(self):
        """The script alone, on replayed counts, with a test and a workload that do nothing."""
        shutil.copy(TOP / "selftests/report.sh", self.dir)
        for program in ("workload", "empty_test"):
            (self.dir / self.write(program, "#!/bin/sh\n")).chmod(0o755)
        self.env["PERF"] = PERF
        for machine, counts, rows, shares in (
                ("skylake", "skylake-memory", "counters 4\nparanoid 2", [5, 3, 77, 15]),
                ("spr-guest", "icelake-steady", "", [20, 10, 40, 30]),
                ("amdzen4", None, ZEN4, [20, 5, 50, 0, 25]),
                ("neoverse-v2", None, V2 + "counters 6", V2_SHARES),
                ("neoverse-n1", None, V2, [20, 50])):
            report = self.call(*self.on(machine, counts, rows), "./report.sh")
            self.assertEqual(level1(json.loads(re.search("(?m)^# ({.*)", report)[1])), shares)
            (tree,) = objects(self.call(REPLAY / "replay", "-", self.write("report", report), PERF,
                                        "stat", "--topdown", "-j", "--td-format=tree", "true"))
            self.assertEqual(level1(tree), shares, report)
