#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: [RUNS=5] path_shapes.py [SHAPE]...

Cut each part of each shape by half, and compare what that gained with what --locate said.

Each C file in tests/shapes is a program that, with no argument, prints a line "SHAPE PART..." for
each of its shapes; and with "SHAPE [PART]" runs one, with that part cut by half. A part is the
name of the function that does the work, or that calls what waits.
"""
import collections
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rig import PERF, TOP, objects

NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] if os.getuid() == 0 else []
# In points of the elapsed time: a gain that is noise, and a share that is a promise.
NOISE, PROMISE = 3, 15


def build_shapes(folder):
    """Gives {shape: (program, parts)}."""
    shapes = {}
    for source in sorted((TOP / "tests/shapes").glob("*.c")):
        program = f"{folder}/{source.stem}"
        subprocess.run(["gcc", "-O2", "-g", "-pthread", "-o", program, source], check=True)
        for line in subprocess.check_output([program], text=True).splitlines():
            name, *parts = line.split()
            shapes[name] = program, parts
    return shapes


def by_function(sites, key):
    shares = collections.Counter()
    for site in sites:
        shares[site["own-function"]] += site[key]
    return shares


def locate(folder, *command):
    subprocess.run([*NOBODY, PERF, "stat", "--locate", "-j", "-o", "result", *command], cwd=folder,
                   check=True)
    return {key: value for result in objects(Path(folder, "result").read_text())
            for key, value in result.items()}


def gains(program, shape, parts):
    """In percent. Other load only ever adds time, so each takes its least, in turns."""
    least = dict.fromkeys(["", *parts], float("inf"))
    for _ in range(int(os.environ.get("RUNS", 5))):
        for part in least:
            start = time.monotonic()
            subprocess.run([*NOBODY, program, shape, *part.split()], check=True)
            least[part] = min(least[part], time.monotonic() - start)
    return {part: 100 * (1 - least[part] / least[""]) for part in parts}


def faults(result, gained):
    shown = by_function(result["sites"], "elapsed-percent")
    beside = by_function(result["off-path"], "cpu-percent")
    first = result["sites"][0]["own-function"]
    if gained.get(first, 0) < max(gained.values()) - NOISE:
        yield f"{first} is first"
    for part, gain in gained.items():
        # Work off the path that is nearly as large would take its place, and the output names it.
        cpu = shown[part] / max(result["threads-running"], 0.01)
        if gain < NOISE and shown[part] > PROMISE and max(beside.values(), default=0) < 0.8 * cpu:
            yield f"{part} gains nothing"


def main(wanted):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        shapes = {name: shape for name, shape in build_shapes(folder).items()
                  if name in wanted or not wanted}
        right = 0
        print(f"{'shape':20} part: share shown, gain when halved")
        for name, (program, parts) in shapes.items():
            result, gained = locate(folder, program, name), gains(program, name, parts)
            shown = by_function(result["sites"], "elapsed-percent")
            wrong = ", ".join(faults(result, gained))
            right += not wrong
            print(f"{name:20}", "; ".join(f"{part}: {shown[part]:.0f}, {gained[part]:.0f}"
                                          for part in parts), f"WRONG: {wrong}" if wrong else "",
                  flush=True)
    print(f"{right} of {len(shapes)} shapes are right:", "met" if right == len(shapes) else "MISSED")


if __name__ == "__main__":
    main(sys.argv[1:])
