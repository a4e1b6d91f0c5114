# SPDX-License-Identifier: GPL-2.0
"""Qualifiers, and the stall events on a kernel that does not map them."""
import re

from rig import LADDER, PERF, Case, objects

RUNG_LABELS = [f"idq_dsb_uops:c{n}" for n in range(1, 11)]


class Qualifiers(Case):
    # idq.dsb_uops is 0x879; edge is bit 18, invert bit 23, and the mask bits 24 to 31.
    CONFIGS = {
        "idq.dsb_uops:c2": [("0x2000879", "-")],
        "idq.dsb_uops:c1:e1": [("0x1040879", "-")],
        "idq.dsb_uops:i1": [("0x800879", "-")],
        "idq.mite_uops:u0x8": [("0x879", "-")],
        "idq.dsb_uops:c2:u": [("0x2000879", "u")],
        "idq.dsb_uops:k:c12": [("0xc000879", "k")],
        "r879:c3": [("0x3000879", "-")],
        "cpu/event=0x79,umask=8/:c4": [("0x4000879", "-")],
        "idq.dsb_uops:c1-6": [(f"0x{n}000879", "-") for n in range(1, 7)],
        "{idq.dsb_uops:c9-10}:u": [("0x9000879", "u"), ("0xa000879", "u")],
    }

    def configs(self):
        return sorted({(row["config"], row["level"]) for row in self.opened()
                       if row["config"].endswith("879")})

    def test_stat_opens_the_configs(self):
        for event, configs in self.CONFIGS.items():
            self.stat("icelake", "icelake-ladder", "-e", event)
            self.assertEqual(self.configs(), configs, event)

    def test_record_opens_the_configs(self):
        for event, configs in self.CONFIGS.items():
            self.call(*self.on("icelake", "icelake-ladder"), PERF, "record", "-o", "data", "-e",
                      event, "true")
            self.assertEqual(self.configs(), configs, event)

    def test_labels(self):
        output = self.stat("icelake", "icelake-ladder", "-x;", "-e",
                           "idq.dsb_uops:c2:u,idq.dsb_uops:c3-4,cpu/event=0x79,cmask=1,name=mine/")
        self.assertEqual([row.split(";")[2] for row in output.splitlines()],
                         ["idq.dsb_uops:c2:u", "idq.dsb_uops:c3", "idq.dsb_uops:c4", "mine"])

    def test_two_events_under_one_label_are_not_one_event_at_two_masks(self):
        output = self.stat("icelake", "icelake-ladder", "-x;", "-e", "r13c/name=a/,rc4/name=a/")
        self.assertEqual([row.split(";")[2] for row in output.splitlines()], ["a", "a"])

    def test_shared_label_gets_its_masks_in_every_format(self):
        outputs = [self.stat("icelake", "icelake-ladder", *options, "-e", LADDER)
                   for options in ([], ["-x,"], ["-j"], ["record", "-o", "data"])]
        outputs.append(self.call(PERF, "stat", "report", "-i", "data"))
        for output in outputs:
            self.assertEqual(re.findall(r"(idq_dsb_uops[:\w]*).*of cycles", output), RUNG_LABELS)
        self.assertEqual([row["event"] for row in objects(outputs[2])][8:18], RUNG_LABELS)

    def test_errors_point_at_the_qualifier(self):
        for event, wrong, message in (
                ("idq.dsb_uops:c256", "c256", "maximum is 255"),
                ("idq.dsb_uops:c1:c2", "c2", "given twice"),
                ("idq.dsb_uops:c6-1", "c6", "low to high"),
                ("cycles,faults:c1", "c1", "no counter mask field"),
                ("cycles:e1", "e1", "generic event")):
            first, second = self.stat("icelake", None, "-e", event, status=129).splitlines()[:2]
            self.assertIn(message, second)
            self.assertTrue(first[second.index("\\"):].startswith(wrong), first + second)

    def test_distribution(self):
        rows = "0x3c 1e9\n0x1000879 6e8\n0x2000879 5e8\n0x3000879 2e8\n0x4000879 0"
        text = self.stat("icelake", None, "-e", "cycles,idq.dsb_uops:c1-4", rows=rows)
        self.assertEqual(re.findall(r"^ +(\d) +([\d.]+)%  (#*)", text, re.M),
                         [("0", "40.00", "#" * 16), ("1", "10.00", "#" * 4),
                          ("2", "30.00", "#" * 12), ("3", "20.00", "#" * 8)])
        self.assertRegex(text, r"mean +1.30 per cycle")


class StallEvents(Case):
    def open_stalls(self, machine):
        output = self.stat(machine, "icelake-steady", "-x;", "-e",
                           "stalled-cycles-frontend,stalled-cycles-backend,faults")
        self.assertRegex(output, "stalled-cycles-frontend.*\n.*stalled-cycles-backend")
        return [row["config"] for row in self.opened() if int(row["type"]) >= 4]

    def test_opened_by_encoding(self):
        for machine, width in (("skylake", 4), ("skylakex", 4), ("icelake", 5), ("icelakex", 5),
                               ("sapphirerapids", 6)):
            self.assertEqual(self.open_stalls(machine), [f"0x{width}00019c", "0x40004a3"])

    def test_the_kernels_mapping_wins(self):
        self.assertEqual(self.open_stalls("skylake-stalls"), ["0x180010e", "0x18001b1"])

    def test_other_cores_get_none(self):
        for machine in ("haswell", "alderlake", "amdzen4"):
            self.assertEqual(self.open_stalls(machine), [], machine)

    def test_listed(self):
        listed = self.call(*self.on("icelake", None), PERF, "list", "hw")
        self.assertIn("stalled-cycles-frontend", listed)
        self.assertIn("stalled-cycles-backend", listed)
