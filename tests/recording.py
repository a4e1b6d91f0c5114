# SPDX-License-Identifier: GPL-2.0
"""Write a perf.data of made-up samples, after tools/perf/Documentation/perf.data-file-format.txt.

As a program, "recording.py FILE" writes the manual's example, and "recording.py FILE FUNCTIONS
SAMPLES" the benchmark's.
"""
import random
import struct
import subprocess
import sys
from pathlib import Path

ICELAKE, SKYLAKE = "GenuineIntel,6,126,5", "GenuineIntel,6,94,3"
PID, BASE, TEXT, SIZE = 4242, 0x10000000, 0x1000, 16
IP, TID, TIME, READ, CALLCHAIN, CPU, PERIOD, IDENTIFIER = 1, 2, 4, 0x10, 0x20, 0x80, 0x100, 0x10000
GROUP_WITH_IDS = 0xc
# In an event: it is of the E-cores of a hybrid CPU.
ATOM = 1 << 60
USER, USER_CONTEXT, INHERIT, EXCLUDE_KERNEL = 2, 2**64 - 512, 1 << 1, 1 << 5
# Ice Lake's level 1 on general counters: each event's config, and its period in cycles' periods.
CYCLES, INSTRUCTIONS, SLOTS, FRONTEND, BACKEND, RETIRED, DROPPED, CLEARS = (
    0x3c, 0xc0, 0x1a4, 0x19c, 0x2a4, 0x2c2, 0x100d, 0x104010d)
EVENTS = {CYCLES: 1, INSTRUCTIONS: 2.5, SLOTS: 5, FRONTEND: 2.5, BACKEND: 2.5, RETIRED: 2.5,
          DROPPED: 2.5, CLEARS: 1}


def expected(cycles, shares):
    """The mean number of samples of each event, in a function with this many of cycles."""
    frontend, _, backend, retiring = (5 * cycles * share / 100 for share in shares)
    counts = {CYCLES: cycles, INSTRUCTIONS: retiring, SLOTS: 5 * cycles, FRONTEND: frontend,
              BACKEND: backend, RETIRED: retiring}
    return {event: counts.get(event, 0) / period for event, period in EVENTS.items()}


def padded(text, to=8):
    return text.encode() + bytes(to - len(text.encode()) % to)


def record(kind, body):
    return struct.pack("<IHH", kind, USER, 8 + len(body)) + body


class Recording:
    def __init__(self, path, functions, events=None, cpuid=ICELAKE, chains=False, cpus=False,
                 inherit=False, times=False):
        self.path, self.events, self.cpuid = Path(path).resolve(), events or EVENTS, cpuid
        self.fields = IDENTIFIER | IP | TID | PERIOD | chains * CALLCHAIN | cpus * CPU | times * TIME
        self.flags = EXCLUDE_KERNEL | inherit * INHERIT
        self.totals = dict.fromkeys(self.events, 0)
        self.address = {name: BASE + TEXT + SIZE * at for at, name in enumerate(functions)}
        program = self.path.with_name("app")
        source = "".join(f'.type "{name}",@function\n"{name}": .zero {SIZE}\n.size "{name}",{SIZE}\n'
                         for name in functions)
        subprocess.run(["gcc", "-shared", "-nostdlib", f"-Wl,-Ttext={TEXT:#x}", "-x", "assembler",
                        "-o", program, "-"], input=source, text=True, check=True)
        self.records = [record(3, struct.pack("<II", PID, PID) + padded("app")),
                        record(1, struct.pack("<IIQQQ", PID, PID, BASE, 1 << 24, 0) +
                               padded(str(program)))]

    def add(self, function, samples, callers=(), cpu=0, seconds=0):
        """So many samples of each event. The callers go from the nearest to the outermost."""
        chain = [USER_CONTEXT] + [self.address[name] + 4 for name in (function, *callers)]
        for at, (event, period) in enumerate(self.events.items()):
            body = struct.pack("<QQII", at + 1, chain[1], PID, PID)
            body += struct.pack("<Q", round((100 + seconds) * 1e9)) if self.fields & TIME else b""
            body += struct.pack("<II", cpu, 0) if self.fields & CPU else b""
            body += struct.pack("<Q", int(period * 1e6))
            if self.fields & CALLCHAIN:
                body += struct.pack(f"<{len(chain) + 1}Q", len(chain), *chain)
            self.records.append(record(9, body) * round(samples.get(event, 0)))

    def add_group(self, function, counts):
        """As with :S, one sample that reads all events, which have gone up by these counts."""
        self.fields |= READ
        body = struct.pack("<QQIIQQ", 1, self.address[function] + 4, PID, PID, 1, len(self.events))
        for at, event in enumerate(self.events):
            self.totals[event] += round(counts.get(event, 0))
            body += struct.pack("<QQ", self.totals[event], at + 1)
        self.records.append(record(9, body))

    def write(self, cmdline=()):
        count, data = len(self.events), b"".join(self.records)
        ids = struct.pack(f"<{count}Q", *range(1, count + 1))
        # Raw events of user space, and after each perf_event_attr of 128 bytes, where its id is.
        attrs = b"".join(struct.pack("<IIQQQQQ80xQQ", 10 if event & ATOM else 4, 128, event & ~ATOM,
                                     int(period * 1e6), self.fields,
                                     GROUP_WITH_IDS if self.fields & READ else 0,
                                     self.flags, 104 + 8 * at, 8)
                         for at, (event, period) in enumerate(self.events.items()))
        start = 104 + len(ids) + len(attrs)
        # The architecture, the number of CPUs and the CPUID, in 68 bytes each.
        features = {6: b"\x40\0\0\0x86_64", 7: struct.pack("<II", 8, 8),
                    9: b"\x40\0\0\0" + self.cpuid.encode()}
        if cmdline:
            features[11] = struct.pack("<I", len(cmdline)) + b"".join(
                struct.pack("<I64s", 64, word.encode()) for word in cmdline)
        if any(event & ATOM for event in self.events):
            features[16] = struct.pack("<III16sII16s", 2, 4, 16, b"cpu_core", 10, 16, b"cpu_atom")
        if self.fields & READ:
            # One group: its name, its leader and its size.
            features[17] = struct.pack("<II16sII", 1, 16, b"{anon_group}", 0, count)
        texts = [feature.ljust(68, b"\0") for feature in features.values()]
        first = start + len(data) + 16 * len(texts)
        self.path.write_bytes(
            struct.pack("<8s9Q24x", b"PERFILE2", 104, 144, 104 + len(ids), len(attrs), start,
                        len(data), 0, 0, sum(1 << bit for bit in features)) + ids + attrs + data +
            b"".join(struct.pack("<QQ", first + sum(map(len, texts[:at])), len(text))
                     for at, text in enumerate(texts)) +
            b"".join(texts))


# Each function's samples of cycles, its level 1, and its callers.
EXAMPLE = {"lookup_symbol": (10400, (6, 4, 78, 12), ("resolve", "link_objects", "main")),
           "parse_token": (5200, (22, 43, 12, 23), ("read_input", "main")),
           "write_output": (2600, (51, 9, 14, 26), ("main",)),
           "hash_name": (2200, (8, 3, 14, 75), ("resolve", "link_objects", "main"))}
# The same with 1,900 more samples in one function, all of bad speculation.
SLOWER = {**EXAMPLE, "parse_token": (7100, (16.1, 58.3, 8.8, 16.8), ("read_input", "main"))}


def main(path, functions=None, samples=None, program=EXAMPLE):
    dice = random.Random(1)
    if functions:
        # Each sample of cycles is one of 4.4.
        mean = int(samples) / int(functions) / 4.4
        program = {f"function_{number}": (mean * dice.uniform(0.5, 1.5), (20, 10, 40, 30), ())
                   for number in range(int(functions))}
    names = dict.fromkeys(name for own, (*_, callers) in program.items() for name in (own, *callers))
    recording = Recording(path, names, chains=not functions)
    for name, (cycles, shares, callers) in program.items():
        recording.add(name, expected(cycles, shares), callers)
    recording.write()


if __name__ == "__main__":
    if sys.argv[1] == "--slower":
        main(sys.argv[2], program=SLOWER)
    else:
        main(*sys.argv[1:])
