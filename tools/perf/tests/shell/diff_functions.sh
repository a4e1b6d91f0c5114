#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf diff: the change in each function

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.diff.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

# record FILE ROUNDS
record() {
	perf record -q -N -e cpu-clock:u -o "$1" -- awk "BEGIN { for (i = 0; i < $2; i++) x += i }"
}

record before 300000 || exit 2
record after 6000000

perf diff --wall-clock before ./before | grep 'No function changed'
perf diff --wall-clock --json before after | sed -n 1p | grep -E '"change": [0-9].*"changed"'
