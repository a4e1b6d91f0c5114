# SPDX-License-Identifier: GPL-2.0
"""Write a recording of a made-up run, after tools/perf/Documentation/wall-clock-format.txt.

As a program, "traces.py FILE" writes the manual's example.
"""
import struct
import sys
import zlib
from pathlib import Path

from recording import padded, record

MS, START, PID = 1000000, 100 * 10**9, 4242
FOUND, FORK, EXEC, EXIT, SWITCH_IN, PREEMPTED, BLOCKED, WAKE, SAMPLE = range(9)
POLL, PROBED, FOLDED = 12, 14, 15
SLEEP, DISK, MUTEX, PEER, ACCEPT = 3, 4, 6, 12, 14
LOCK = 7
IDENTIFIER_IP_TID_TIME_PERIOD, RAW = 0x10107, 0x400


def numbers(*values):
    out = bytearray()
    for value in values:
        while value >= 0x80:
            out.append(value & 0x7f | 0x80)
            value >>= 7
        out.append(value)
    return bytes(out)


class Trace:
    """One process. Each thread has its own clock, which run() and wait() move on."""

    def __init__(self, threads=("app",), attached=False):
        self.names, self.attached = threads, attached
        self.stacks, self.events, self.marks, self.strings = {(): 0}, [], [], {}
        self.commands = [("./app --serve", False)]
        self.now = [START] * len(threads)
        self.next_sample = [MS] * len(threads)
        for thread in range(len(threads)):
            self.add(thread, FOUND, value=1)
            self.add(thread, SWITCH_IN)

    def stack(self, calls):
        """Functions from main() inwards. One that starts with '+' is inlined into the one before."""
        calls = tuple(calls.split(" > ")) if isinstance(calls, str) else calls
        if calls not in self.stacks:
            first = max(at for at, name in enumerate(calls) if name[0] != "+")
            self.stack(calls[:first])
            self.stacks[calls] = len(self.stacks)
        return self.stacks[calls]

    def add(self, thread, kind_of_event, time=None, stack=0, kind=0, value=0, target=0):
        self.events.append((time or self.now[thread], kind_of_event, thread, stack, target, kind, value))

    def run(self, calls, ms, thread=0):
        """With a sample for each millisecond that the thread has run."""
        ns = round(ms * MS)
        while self.next_sample[thread] <= ns:
            self.add(thread, SAMPLE, self.now[thread] + self.next_sample[thread], self.stack(calls), value=MS)
            self.next_sample[thread] += MS
        self.next_sample[thread] -= ns
        self.now[thread] += ns

    def wait(self, calls, ms, kind, thread=0, target=0):
        self.add(thread, BLOCKED)
        self.add(thread, POLL, self.now[thread] + 1000, self.stack(calls), kind, target=target)
        self.now[thread] += round(ms * MS)
        self.add(thread, SWITCH_IN)

    def preempt(self, ms, thread=0):
        self.add(thread, PREEMPTED)
        self.now[thread] += round(ms * MS)
        self.add(thread, SWITCH_IN)

    def exec(self, command, only_name=False, thread=0):
        self.commands.append((command, only_name))
        self.add(thread, EXEC, target=len(self.commands))

    def mark(self, name, start, thread=0):
        self.marks.append((start, self.now[thread], name, thread))

    def string(self, text):
        if text is None or text in self.strings:
            return numbers(self.strings.get(text, 0))
        self.strings[text] = len(self.strings) + 1
        return numbers(self.strings[text], len(text.encode())) + text.encode()

    def frames(self, number, calls):
        """Each function has a line of its own, and each stack an address."""
        functions = list(dict.fromkeys(name.lstrip("+") for stack in self.stacks for name in stack))
        names = [name.lstrip("+") for name in calls]
        out, start = numbers(number, len(names) - 1), 4096 * (functions.index(names[0]) + 1)
        for name in reversed(names):
            out += numbers(0, start + number, start) + self.string(name) + self.string(names[0])
            out += self.string("/src/app.c") + numbers(functions.index(name) + 1, 3, 0, 0, 0)
        return out

    def body(self):
        self.strings, end = {}, max(self.now)
        exits = [(now, EXIT, thread, 0, 0, 0, 0) for thread, now in enumerate(self.now) if not self.attached]
        out = numbers(START, end - START, MS, 0, 0, not self.attached, 1, 0, 0, 0, 0)
        out += numbers(1, 1) + self.string("app") + self.string("/src/app") + numbers(0, 3, 0, 0, 0)
        out += numbers(len(self.stacks) - 1)
        for calls, number in list(self.stacks.items())[1:]:
            first = max(at for at, name in enumerate(calls) if name[0] != "+")
            out += numbers(number - 1 - self.stacks[calls[:first]]) + self.frames(number, calls[first:])
        out += numbers(len(self.commands))
        for command, only_name, *other_kind in self.commands:
            out += numbers(*other_kind or [1]) + self.string(command) + numbers(only_name, 0)
        out += numbers(len(self.names))
        for at, name in enumerate(self.names):
            out += numbers(PID, PID + at, at > 0, 1) + self.string(name) + numbers(0, 0, 0, 0)
        out += numbers(not self.attached, len(self.marks))
        events, last = [], 0
        for start, until, name, thread in self.marks:
            events.append(numbers((until - last) % 2**64, until - start) + self.string(name) +
                          numbers(thread + 1, 0 if last else PID))
            last = until
        events.append(numbers(len(self.events) + len(exits)))
        last = 0
        for time, kind_of_event, thread, stack, target, kind, value in sorted(
                self.events + exits, key=lambda event: event[0]):
            events.append(numbers(kind_of_event, 0x3f, time - last, thread + 1, thread + 1, stack,
                                  target + 1, kind, value))
            last = time
        return out + b"".join(events)

    def write(self, path):
        write_recording(path, sealed(self.body()))


def sealed(body, version=4):
    return struct.pack("<IIQ", version, zlib.adler32(body), len(body)) + body


def write_recording(path, trace):
    """With the trace alone, and none of the samples that are for other readers."""
    events = [("cpu-clock", 0, 0), ("wall_waits", 9, 0), ("wall_trace", 9, RAW)]
    attrs = [struct.pack("<IIQQQQQ80x", 1, 128, config, 1, IDENTIFIER_IP_TID_TIME_PERIOD | raw, 0, 1 << 18)
             for _, config, raw in events]
    data = b""
    for at in range(0, len(trace), 60004):
        raw = trace[at:at + 60004]
        raw += bytes(-(len(raw) + 4) % 8)
        data += record(9, struct.pack("<QQIIQQI", 3, 0, PID, PID, START, 1, len(raw)) + raw)
    names = struct.pack("<II", 3, 128) + b"".join(
        attr + struct.pack("<II", 1, 64) + padded(name, 64) + struct.pack("<Q", at + 1)
        for at, (attr, (name, *_)) in enumerate(zip(attrs, events)))
    start = 128 + 3 * 144
    Path(path).write_bytes(
        struct.pack("<8s9Q24x3Q", b"PERFILE2", 104, 144, 128, 3 * 144, start, len(data), 0, 0,
                    1 << 7 | 1 << 12, 1, 2, 3) +
        b"".join(attr + struct.pack("<QQ", 104 + 8 * at, 8) for at, attr in enumerate(attrs)) + data +
        # The features: the number of CPUs, and the names of the events.
        struct.pack("<4Q2I", start + len(data) + 32, 8, start + len(data) + 40, len(names), 64, 64) + names)


def service(requests=800, marks=False, stall=None, attached=True):
    """Each request takes 0.1 ms, and 1 in 400 of them also calls stall(trace)."""
    trace = Trace(attached=attached)
    for number in range(1, requests + 1):
        trace.wait("main > next_request", 1, PEER)
        start = trace.now[0]
        trace.run("main > handle", 0.1)
        if stall and number % 400 == 0:
            stall(trace)
        if marks:
            trace.mark("query", start)
    trace.wait("main > next_request", 1, PEER)
    return trace


def rotate_log(trace):
    trace.wait("main > handle > rotate_log", 25, DISK)


if __name__ == "__main__":
    service(stall=rotate_log).write(sys.argv[1])
