#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --locate starts from the wall clock, and needs no PMU

set -e -o pipefail

perf stat -e task-clock true 2>/dev/null || exit 2

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

HOME=$dir perf stat --locate -j bash -c 'for ((i = 0; i < 50000; i++)); do :; done' 2>result
grep -o '"wall-clock-bottleneck": "wall_[a-z]*"' result
grep -o '"sites": \[{"function"' result
