# SPDX-License-Identifier: GPL-2.0
"""Sound runs on the rough rig, which knows the true shares. $ROUGH_RUNS is the number a machine."""
import os
import random
import sys
from collections import Counter
from itertools import product

from rig import LEVEL1, Case, level1, metrics, objects

RUNS = int(os.environ.get("ROUGH_RUNS", 40))
# Name, slots a cycle, general counters, and whether it has SMT.
MACHINES = (("haswell", 4, 4, True), ("skylake", 4, 4, True), ("skylake-nosmt", 4, 8, False),
            ("icelake", 5, 8, True), ("icelakex-guest", 5, 8, True),
            ("sapphirerapids", 6, 8, True), ("spr-guest", 6, 8, True),
            ("alderlake", 6, 6, False), ("amdzen4", 6, 6, True))
CLOSE, LEAD = 2, 5


def conditions(seed, machine):
    """The rig's settings and perf's options, as some user might have them."""
    name, width, counters, smt = machine
    dice = random.Random(f"{name} {seed}")
    settings = {"rough": seed, "width": width, "counters": counters, "other": 0.002,
                "seconds": dice.choice((0.5, 1, 3)), "watchdog": dice.choice((0, 1, 1)),
                "kernel": 0.05}
    options = ["--td-level", dice.choice((1, 1, 2))]
    if dice.random() < 0.3:
        settings.update(idle=dice.choice((0, 0.5, 0.9)), sibling=int(smt and dice.random() < 0.5))
        options.append("-a")
    else:
        settings.update(threads=dice.choice((1, 1, 4)), asleep=dice.choice((0, 0, 0.3, 0.8)),
                        paranoid=dice.choice((-1, 2)), sibling=smt * dice.choice((0, 0, 0, 0.1, 1)))
        settings["e-cores"] = dice.choice((0, 0.03, 0.3, 0.97)) if name == "alderlake" else 0
    return "\n".join(f"{key} {value}" for key, value in settings.items()), options


class Rough(Case):
    def truth(self):
        """Level 1 of the kind of core that had the most time."""
        kinds = [[float(word) for word in line.split()]
                 for line in (self.dir / "truth").read_text().splitlines()]
        _, *slots = max(kinds)
        return kinds.index(max(kinds)), [100 * part / sum(slots) for part in slots]

    def judge(self, machine, seed, tally):
        rows, options = conditions(seed, machine)
        trees = self.trees(machine[0], None, *options, rows=rows)
        atom, truth = self.truth()
        tree = max(trees, key=lambda tree: tree.get("time-percent") or 0)
        if "-a" in options:
            (tree,) = [tree for tree in trees if (tree.get("pmu") == "cpu_atom") == atom]
        self.assertEqual(tree.get("pmu") == "cpu_atom", atom)
        found = {"tma_" + node["name"].removeprefix("tma_"): node for node in tree["nodes"]}
        # AMD's level 1 has a fifth node, for the slots that the sibling took.
        own = 1 - found.get("tma_smt_contention", {"value": 0})["value"] / 100
        shares = [(found[name]["value"] or 0) / own for name in LEVEL1]
        self.assertNotIn("invalid", [each["verdict"] for each in trees], (rows, options))
        tally["runs"] += 1
        if max(abs(share - true) for share, true in zip(shares, truth)) <= CLOSE:
            doubts = {each["check"] for each in tree["findings"] if each["verdict"] != "ok"}
            # That the sibling took half the core is true, whatever the shares are.
            busy_sibling = "sibling 1" in rows.splitlines() and "-a" not in options
            tally["close"] += 1
            tally["told of a busy sibling"] += busy_sibling and "smt-sibling" in doubts
            tally["suspect"] += (any(found[name]["verdict"] != "ok" for name in LEVEL1) and
                                 not (busy_sibling and doubts == {"smt-sibling"}))
        first, second = sorted(truth)[:-3:-1]
        leader = LEVEL1[truth.index(first)]
        # Retiring is work done, and is no bottleneck unless there is little else.
        if first - second >= LEAD and leader != "tma_retiring" and own > 0.9:
            named = found["tma_" + tree["bottleneck"].removeprefix("tma_")]
            parent = "tma_" + (named["parent"] or named["name"]).removeprefix("tma_")
            tally["led"] += 1
            tally["right"] += parent == leader

    def test_a_tasks_tree_is_the_same_whoever_measures_it(self):
        """Root's -M counts recovery for the whole core; the tree and an ordinary user do not."""
        self.env["REPLAY_TRUTH"] = "truth"
        for machine, sibling in product(("haswell", "skylake"), (0, 0.5, 1)):
            # With this seed, over a third of the slots are bad speculation.
            rows = f"rough 2\nwidth 4\nseconds 3\nsibling {sibling}\n"
            root, user = (level1(self.tree(machine, None, rows=f"{rows}paranoid {paranoid}"))
                          for paranoid in (-1, 2))
            self.assertEqual(root, user)
            saved = self.stat(machine, None, "-x;", "-M", "TopdownL1", rows=rows)
            live = [float(metrics(saved)[f"%  {name}"]) for name in LEVEL1]
            (read,) = objects(self.report(saved, "--topdown", "--cpu-model", machine, "-j",
                                          "--td-format=tree"))
            _, truth = self.truth()
            self.assertGreater(truth[1], 30)
            for shares in (root, live, level1(read)):
                for share, true in zip(shares, truth, strict=True):
                    self.assertAlmostEqual(share, true, delta=0.5, msg=(machine, sibling))

    def test_rates(self):
        self.env["REPLAY_TRUTH"] = "truth"
        total = Counter()
        for machine in MACHINES:
            tally = Counter()
            for seed in range(1, RUNS + 1):
                with self.subTest(machine=machine[0], seed=seed):
                    self.judge(machine, seed, tally)
            total += tally
            if RUNS > 40:
                print(f"# simulated {machine[0]}: {dict(tally)}", file=sys.stderr)
        self.assertGreaterEqual(total["close"], 0.99 * total["runs"], total)
        self.assertLess(total["suspect"], 0.05 * total["close"], total)
        self.assertGreaterEqual(total["right"], 0.99 * total["led"], total)
