# SPDX-License-Identifier: GPL-2.0
"""Every row of perf's mapfiles has a right tree: saved, and on x86 and Arm counted and sampled.

The counts are made up, from what the vendors say each event counts. Their encodings are read from
the vendors' JSON, not from perf.
"""
import csv
import functools
import json
import re
import struct

from rig import PERF, TOP, Case, level1, objects

TABLES = TOP / "build/linux/tools/perf/pmu-events/arch"
CYCLES = 10**9
SLOTS, STALLS = [20.0, 10.0, 40.0, 30.0], [25.0, 45.0]

# Slots in a cycle, by table or PMU. Nova Lake's E-core and NVIDIA's core need none, so any will do.
WIDTHS = {
    3: "goldmont goldmontplus",
    4: "sandybridge jaketown ivybridge ivytown haswell haswellx broadwell broadwellde broadwellx "
       "skylake skylakex cascadelakex elkhartlake snowridgex hip08 ampereone ampereonex",
    5: "icelake icelakex tigerlake rocketlake alderlaken alderlake/cpu_atom neoverse-n2-v2 "
       "neoverse-n3",
    6: "sapphirerapids emeraldrapids graniterapids alderlake meteorlake sierraforest grandridge "
       "arrowlake/cpu_lowpower amdzen4",
    8: "lunarlake arrowlake pantherlake novalake clearwaterforest amdzen5 amdzen6 neoverse-v1 "
       "0x00000000410fd4f0",
    10: "neoverse-v3 t410",
}
# The part of the slots that each event counts.
OF_SLOTS = {
    1: "slots topdown.slots_p cpu_slot",
    0.2: "topdown-fe-bound idq_uops_not_delivered.core idq_bubbles.core uops_not_delivered.any "
         "topdown_fe_bound.all topdown_fe_bound.all_p de_no_dispatch_per_slot.no_ops_from_frontend "
         "stall_slot_frontend stall_slot_frontend_without_mispred fetch_bubble",
    0.1: "topdown-bad-spec topdown_bad_speculation.all topdown_bad_speculation.all_p",
    0.4: "topdown-be-bound topdown.backend_bound_slots topdown_be_bound.all topdown_be_bound.all_p "
         "de_no_dispatch_per_slot.backend_stalls stall_slot_backend "
         "uops_issued.any de_src_op_disp.all op_spec inst_spec",
    0.3: "topdown-retiring uops_retired.retire_slots uops_retired.slots uops_retired.any "
         "uops_retired.all topdown_retiring.all topdown_retiring.all_p ex_ret_ops op_retired "
         "instructions",
    0.6: "stall_slot",
}
# On a CPU without slot events, the part of the cycles. Of several terms, one has it all.
OF_CYCLES = {
    0.25: "stalled-cycles-frontend uops_issued.stall_cycles no_alloc_cycles.not_delivered "
          "decode_stall.pfb_empty ic_fetch_stall.ic_stall_dq_empty de_dis_uop_queue_empty_di0 "
          "stall_frontend ic_dep_stall pm_disp_stall_cyc icache_blocked cycle_wait_icache_fill "
          "instruction_fetch_empty ifu_stalled_cycle l1i_penalty_cycles empty_inst_q_stall",
    0.45: "stalled-cycles-backend executed-stalls no_alloc_cycles.rat_stall decode_stall.iq_full "
          "ic_fetch_stall.ic_stall_back_pressure tokens stall_backend ld_dep_stall pm_exec_stall "
          "dcache_blocked cycle_wait_dcache_fill pipeline_stall idu_stalled_cycle "
          "l1d_penalty_cycles dcache_miss_stall",
    1: "instructions",
}
# From the drivers: what is not in the tables, or not under that name.
DRIVER = {
    "intel": {"cycles": 0x3c, "instructions": 0xc0, "slots": 0x400, "topdown-retiring": 0x8000,
              "topdown-bad-spec": 0x8100, "topdown-fe-bound": 0x8200, "topdown-be-bound": 0x8300,
              "executed-stalls": 0x1803fb1},
    "amd": {"cycles": 0x76, "instructions": 0xc0},
    "amdzen2": {"tokens": 0x100ffae}, "amdzen3": {"tokens": 0x100ffae},
    "arm": {"cycles": 0x11, "instructions": 0x08, "inst_spec": 0x1b, "stall_frontend": 0x23,
            "stall_backend": 0x24},
    "cpu_lowpower": {"topdown_retiring.all": 0xc2},
}
HYBRIDS = {"alderlake": "hybrid", "meteorlake": "hybrid", "lunarlake": "hybrid,skymont",
           "arrowlake": "hybrid,skymont,lowpower", "pantherlake": "hybrid,skymont",
           "novalake": "hybrid,skymont"}
PMU_TYPES = {"": 4, "cpu_core": 4, "cpu_atom": 10, "cpu_lowpower": 11}


def lookup(table, *names):
    return next((key for name in names for key, words in table.items() if name in words.split()), 0)


def example(pattern):
    """A CPUID that a mapfile's pattern matches. With F for any digit, no earlier row does."""
    text = re.sub(r"\(([^|)]*)[^)]*\)", r"\1", pattern.strip("^$")).replace("[[:xdigit:]]", "F")
    text = re.sub(r"\[(.)[^]]*\]", r"\1", text).replace("F{4}", "0100").replace("+", "F")
    return re.sub(r"(?<!\\)\.\*?", ",", text).replace("\\", "")


@functools.cache
def entries(folder):
    standard = {entry.get("EventName", "").lower(): entry
                for path in (TABLES / folder.parts[0]).glob("*.json")
                for entry in json.loads(path.read_text())}
    return [{**standard.get(entry.get("ArchStdEvent", "").lower(), {}), **entry}
            for path in (TABLES / folder).glob("*.json")
            if not re.search("metric|uncore", path.name) for entry in json.loads(path.read_text())]


def x86_config(event=0, umask=0, cmask=0, inv=0, edge=0):
    return event & 0xff | umask << 8 | edge << 18 | inv << 23 | cmask << 24 | event >> 8 << 32


class Cpu:
    def __init__(self, arch, pattern, folder):
        self.arch, self.folder = arch, (TABLES / arch / folder).relative_to(TABLES)
        self.name, self.id = self.folder.name, example(pattern)
        if arch == "x86" and self.id.count("-") == 2:
            self.id += "-0"
        self.vendor = "arm" if arch == "arm64" else "amd" if "AMD" in self.id else "intel"
        self.pmus = ["cpu_core", "cpu_atom"] if self.name in HYBRIDS else [""]

    def width(self, pmu):
        return lookup(WIDTHS, self.id, f"{self.name}/{pmu}", self.name)

    def count(self, name, pmu):
        if name in ("cycles", "cpu_cycles"):
            return CYCLES
        if not self.width(pmu):
            return round(CYCLES * lookup(OF_CYCLES, name))
        # Before r0p3, an N2 counts one stalled slot too many in each cycle.
        erratum = self.id.endswith("0fd490") and name in ("stall_slot", "stall_slot_frontend")
        name = "instructions" if name == "inst_retired" else name
        return round(CYCLES * (self.width(pmu) * lookup(OF_SLOTS, name) + erratum))

    def by_config(self, pmu):
        """The count of each encoding that has one."""
        configs = {}
        for entry in entries(self.folder):
            if "EventCode" in entry and entry.get("Unit", "") == pmu:
                code, *rest = (int(entry.get(key, "0").split(",")[0], 0) for key in
                               ("EventCode", "UMask", "CounterMask", "Invert", "EdgeDetect"))
                configs[entry["EventName"].lower()] = x86_config(code, *rest) \
                    if self.arch == "x86" else code
        for key in (self.vendor, self.name, pmu):
            configs.update(DRIVER.get(key, {}))
        return {config: self.count(name, pmu) for name, config in configs.items()
                if self.count(name, pmu)}

    def saved_row(self, event):
        """What perf stat -x would print for an event of --td-events."""
        pmu = re.match(r"(cpu_\w+(?=/))?", event)[0]
        terms = dict(re.findall(r"(\w+)=([^,/]+)", event))
        label = terms.pop("name", event)
        if terms:
            count = self.by_config(pmu).get(
                x86_config(**{key: int(value, 0) for key, value in terms.items()}), 0)
        else:
            count = self.count(event.strip("/").split("/")[-1].lower(), pmu)
        return f"{count};;{label};1000000000;100.00;;\n"

    def machine(self):
        pmus = HYBRIDS.get(self.name, "icl,spr") if self.vendor == "intel" else self.vendor
        return f"{self.id}:{pmus}"

    def live_pmus(self):
        return self.pmus + ["cpu_lowpower"] * (self.name == "arrowlake")

    def rig_rows(self):
        return "\n".join(f"{config:#x} {count}" + f" pmu={PMU_TYPES[pmu]}" * bool(pmu)
                         for pmu in self.live_pmus() for config, count in self.by_config(pmu).items())


def cpus(*archs):
    for mapfile in sorted(TABLES.glob("*/mapfile.csv")):
        for row in csv.reader(mapfile.read_text().splitlines()):
            if row and row[-1] == "core" and row[0][0] != "#" and \
               (not archs or mapfile.parent.name in archs):
                yield Cpu(mapfile.parent.name, row[0], row[2])


def fill(path, count_of):
    """Replace the samples of a recording by as many of each event as its count makes."""
    data = bytearray(path.read_bytes())
    size, attrs, attrs_size, start, length = struct.unpack_from("<5Q", data, 16)
    samples = b""
    for at in range(attrs, attrs + attrs_size, size):
        pmu_type, _, config, period, fields = struct.unpack_from("<IIQQQ", data, at)
        (first_id,) = struct.unpack_from("<Q", data, struct.unpack_from("<Q", data, at + size - 16)[0])
        # PERF_SAMPLE_IDENTIFIER, _IP, _TID, _TIME, _ID, _CPU and _PERIOD, in the order of a sample.
        values = {0x10000: first_id, 1: 0x1000, 2: 0x100000001, 4: 1, 0x40: first_id, 0x80: 0,
                  0x100: period}
        body = b"".join(struct.pack("<Q", value) for bit, value in values.items() if fields & bit)
        if pmu_type != 1:
            samples += (struct.pack("<IHH", 9, 2, 8 + len(body)) + body) * \
                round(count_of(pmu_type, config) / period)
    features = data[start + length:][:16 * int.from_bytes(data[72:104], "little").bit_count()]
    data += bytes(-len(data) % 8)
    struct.pack_into("<2Q", data, 40, len(data), len(samples))
    path.write_bytes(data + samples + features)


class EveryCpu(Case):
    def check(self, cpu, trees, pmus, delta=0):
        self.assertCountEqual([tree.get("pmu", "") for tree in trees], pmus)
        for tree in trees:
            expected = SLOTS if cpu.width(tree.get("pmu", "")) else STALLS
            # AMD's fourth is the slots that the other thread took.
            if cpu.vendor == "amd" and expected == SLOTS:
                expected = SLOTS[:3] + [0] + SLOTS[3:]
            for share, right in zip(level1(tree), expected, strict=True):
                self.assertAlmostEqual(share, right, delta=delta, msg=level1(tree))
            self.assertRegex(tree["bottleneck"], "backend_(bound|stalled)")
            self.assertEqual((tree["verdict"], tree.get("overlapping", False)),
                             ("ok", expected == STALLS))

    def test_saved(self):
        walked = 0
        for cpu in cpus():
            with self.subTest(cpu=cpu.id, tables=cpu.name):
                model = ("--cpu-model", cpu.id, "--smt", "off")
                events = re.findall(r"[\w.-]+(?:/[^/]*/)?", self.call(
                    PERF, "stat", "--td-events", *model).replace(":W", ""))
                text = "".join(cpu.saved_row(event) for event in events)
                self.check(cpu, objects(self.report(text, "--topdown", "-j", "--td-format=tree",
                                                    *model)), cpu.pmus)
            walked += 1
        self.assertGreater(walked, 100)

    def test_counted(self):
        for cpu in cpus("x86", "arm64"):
            with self.subTest(cpu=cpu.id, tables=cpu.name):
                trees = self.trees(cpu.machine(), None, "-a", rows=cpu.rig_rows())
                self.check(cpu, trees, cpu.live_pmus())

    def test_sampled(self):
        self.needs_real_counters()
        for cpu in {(cpu.name, cpu.width("")): cpu for cpu in cpus("x86", "arm64")}.values():
            with self.subTest(cpu=cpu.id, tables=cpu.name):
                counts = {PMU_TYPES[pmu]: cpu.by_config(pmu) for pmu in cpu.live_pmus()}
                generic = [DRIVER[cpu.vendor].get(name) for name in
                           ("cycles", "instructions", *[None] * 5, "stall_frontend", "stall_backend")]
                self.call(*self.on(cpu.machine(), None, cpu.rig_rows()), PERF, "record", "--topdown",
                          "-c1000000", "-operf.data", "--no-bpf-event", "-B", "--synth=no", "true")
                fill(self.dir / "perf.data", lambda pmu_type, config: counts.get(
                    pmu_type, counts[4]).get(config if pmu_type else generic[config], 0))
                trees = objects(self.call(PERF, "report", "--topdown", "--json", "-iperf.data",
                                          "--cpu-model", cpu.id, "--smt", "off"))
                # Rounding to whole samples moves a share by a tenth or two.
                self.check(cpu, [tree for tree in trees if tree["scope"] == "all"],
                           cpu.live_pmus(), delta=0.5)
