#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: python_peer.py PERF [PY-SPY]

Run ten Python programs under --locate, and under py-spy if there is one. Print how many have
another first line, the largest difference in that line's share in points, and the median ratio
of their CPU time under --locate to that without. Each program's figures go to stderr.
"""
import collections
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile

SECONDS = float(os.environ.get("PEER_SECONDS", 1))
PYTHON = os.environ.get("PYTHON", sys.executable)

# The set-up, and the lines of one round. One of those is at least twice as slow as the others.
PROGRAMS = {
    "arithmetic": ("", "sum(range(20000))", "pow(3, 8000)"),
    "deepcopy": ("import copy; d = {i: [i] for i in range(300)}", "copy.deepcopy(d)", "sorted(d)"),
    "json": ("import json; d = list(range(5000)); s = json.dumps(d)", "json.loads(s)",
             "json.dumps(d, indent=1)"),
    "regex": ("import re; s = 'ab cd ' * 3000", r"re.findall(r'(\w+) (\w+)', s)", "s.split()"),
    "sort": ("import random; d = random.sample(range(9000), 9000)", "sorted(d, key=str)", "max(d)"),
    "zlib": ("import os, zlib; b = os.urandom(200000)", "zlib.crc32(b)", "zlib.compress(b)"),
    "hashing": ("import hashlib; b = bytes(500000)", "hashlib.sha3_256(b)", "b.count(1)"),
    "fractions": ("from fractions import Fraction as F", "sum(map(F, range(900), range(1, 901)))",
                  "list(range(9000))"),
    "parsing": ("import ast; s = 'x = f(y) + 1\\n' * 100; t = ast.parse(s)", "ast.parse(s)",
                "ast.unparse(t)"),
    "difflib": ("import difflib; a = 'abcde' * 30", "difflib.SequenceMatcher(None, a, a[::-1]).ratio()",
                "a * 9000"),
}


def run(*command):
    """The CPU time of the program's rounds, which it prints."""
    out = subprocess.run(command, text=True, capture_output=True, check=False).stdout
    return float(re.search(r"took (\S+)", out)[1])


def shares(counts):
    """Of the loop's lines only: py-spy attaches too late for some of the set-up."""
    counts = {line: count for line, count in counts.items() if line > 3}
    return {line: 100 * count / sum(counts.values()) for line, count in counts.items()}


def ours(perf, *command):
    took = run(perf, "stat", "--locate", "-j", "-o", "answer", *command)
    counts = collections.Counter()
    with open("answer") as answer:
        for site in json.loads(answer.readlines()[-1])["sites"]:
            if site["own-line"] and site["node"] in ("wall_user", "wall_kernel", "wall_running"):
                counts[site["own-line"]] += site["elapsed-percent"]
    return took, shares(counts)


def theirs(spy, *command):
    run(spy, "record", "-r", "500", "-f", "raw", "-o", "folded", "--", *command)
    counts = collections.Counter()
    with open("folded") as folded:
        for row in folded:
            for line in re.findall(r"\(app\.py:(\d+)\)", row)[-1:]:
                counts[int(line)] += int(row.split()[-1])
    return shares(counts)


def main(perf, spy=None):
    others, differences, ratios = 0, [0], []
    for name, (setup, *lines) in PROGRAMS.items():
        with open("app.py", "w") as app:
            print("import sys, time", setup, "start = time.process_time()",
                  "for _ in range(int(sys.argv[1])):", *("    " + line for line in lines),
                  "print('took', time.process_time() - start)", sep="\n", file=app)
        command = PYTHON, "app.py", str(int(10 * SECONDS / run(PYTHON, "app.py", "10")))
        took, found = ours(perf, *command)
        ratios.append(took / run(*command))
        first = max(found, key=found.get)
        print(f"  {name:11} {ratios[-1]:.3f} times its time; line {first}: {found[first]:.1f} %",
              end="" if spy else "\n", file=sys.stderr)
        if spy:
            peer = theirs(spy, *command)
            others += max(peer, key=peer.get) != first
            differences.append(abs(found[first] - peer.get(first, 0)))
            print(f", py-spy {peer.get(first, 0):.1f} %", file=sys.stderr)
    print(others, max(differences), statistics.median(ratios))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    tools = [os.path.abspath(tool) for tool in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(*tools)
