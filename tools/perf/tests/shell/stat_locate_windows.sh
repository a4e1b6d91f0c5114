#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --locate goes below level 2 in its one run, or says why not

set -e -o pipefail

perf stat -x, -e cycles true 2>&1 | grep '^[0-9]' >/dev/null || exit 2
perf list --raw-dump metric | grep -w tma_dram_bound >/dev/null || exit 2

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf stat --locate -j sh -c 'echo >>runs; timeout 1 sh -c "while :; do :; done" || true' 2>result
test "$(wc -l <runs)" = 1
# There is nothing to follow if no node of level 2 is over its threshold.
grep -oE '"bottleneck": "tma_(retiring|(front|back)end_bound|bad_speculation)"' result ||
	grep -oE 'counted in windows|nothing (is given|was counted) below' result
