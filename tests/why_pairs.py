#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Score the causes that perf stat --locate gives, on folders of loops with twins.

A pair is one file, WHY.NAME.c, .cc or .rs. Without an argument it is slow for the reason WHY, and
with one it is the twin, in which that cause is removed. Its first comment of the form
"// clang -O2: ..." says how to build it. It counts only if the twin is at least twice as fast.
Work that has been made less is still "computing", so that cause may stay in its twin.
"""
import argparse
import collections
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.dont_write_bytecode = True
from rig import PERF, TOP

NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] if os.getuid() == 0 else []
# A twin may not have the cause at any site with this percentage of its user time.
NOTICEABLE = 5


def build(source, folder):
    """The program, or None without its compiler."""
    usual = {".c": "gcc -O2", ".cc": "g++ -O2", ".rs": "rustc -O"}[source.suffix]
    told = re.search(r"^// ((?:gcc|g\+\+|clang|rustc)[^:\n]*)", source.read_text(), re.M)
    command = (told[1] if told else usual).split()
    command += ["--edition=2021", "--crate-name=pair"] if source.suffix == ".rs" else ["-pthread"]
    program = Path(folder) / source.stem
    if not shutil.which(command[0]):
        return None
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        if command[0] != "rustc":
            command.append("-DNOINLINE=__attribute__((noinline))")
        subprocess.run([*command, "-g", "-o", program, source], check=True)
    return program


def user_sites(output):
    (sites,) = (found["sites"] for found in map(json.loads, re.findall(r"^\{.*", output, re.M))
                if "sites" in found)
    return [site for site in sites if site["node"] == "wall_user"]


def locate(*command):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        return user_sites(subprocess.run([*NOBODY, PERF, "stat", "--locate", "-j", *command],
                                         cwd=folder, env={**os.environ, "HOME": folder},
                                         text=True, capture_output=True).stderr)


def seconds(*command):
    start = time.monotonic()
    subprocess.run(command, stdout=subprocess.DEVNULL)
    return time.monotonic() - start


def score(source, program, options):
    """What came of one pair, as words to count."""
    why = source.name.split(".")[0]
    gain = options.untimed or max(seconds(program) / seconds(program, "twin") for _ in range(2))
    if not options.untimed and gain < 2:
        print(f"{source.name:32} left out: its twin is {gain:.1f} times as fast")
        return []
    first = (locate(program) or [{}])[0]
    stays = [site for site in locate(program, "twin")
             if site["why"] == why != "computing" and site["percent"] >= NOTICEABLE]
    verdict = {why: "right", None: "none"}.get(first.get("why"), "wrong")
    print(f"{source.name:32} {gain:5.1f}x {verdict:5} {first.get('percent', 0):3.0f}%",
          first.get("evidence") or "", *(f"IN THE TWIN: {site['evidence']}" for site in stays),
          flush=True)
    return ["pairs", verdict] + ["in the twin"] * bool(stays)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-k", default="", metavar="WORD", help="only pairs with this in their name")
    parser.add_argument("--untimed", action="store_true", help="take each twin to be fast enough")
    parser.add_argument("--programs", help="a folder to keep them in, which anybody can read")
    parser.add_argument("folders", nargs="*", type=Path, default=[TOP / "tests/why"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.chmod(scratch, 0o755)
        for folder in options.folders:
            counts = collections.Counter()
            for source in sorted(folder.glob("*.*.*")):
                if options.k in source.name:
                    program = build(source, options.programs or scratch)
                    counts.update(score(source, program, options) if program else [])
            for word, least, most in ("right", 85, 100), ("wrong", 0, 3), ("in the twin", 0, 0):
                share = 100 * counts[word] / max(counts["pairs"], 1)
                print(f"live, {folder.name}: {word} {counts[word]} of {counts['pairs']},",
                      f"{share:.0f}% against {least or most}%:",
                      "met" if counts["pairs"] and least <= share <= most else "MISSED")


if __name__ == "__main__":
    main()
