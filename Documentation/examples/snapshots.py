# SPDX-License-Identifier: GPL-2.0
"""Keeps a copy of its state after each step. The copies are nearly all of its time."""
import copy


def snapshot(state):
    return copy.deepcopy(state)


def main():
    state = {key: {"hits": [0, 0, 0]} for key in range(500)}
    for step in range(300):
        state[step]["hits"][0] += 1
        snapshot(state)


main()
