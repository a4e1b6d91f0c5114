#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat report: the miss rates under a bottleneck

set -e -o pipefail

[ "$(uname -m)" = x86_64 ] || exit 2

report() {
	printf '%s000000 %s\n' 1000 cycles 500 instructions 100 stalled-cycles-frontend \
		700 stalled-cycles-backend "$@" |
		perf stat report -i - --topdown --cpu-model amdzen1 2>&1
}

report | grep 'Look at: DTLB_Effectiveness'

# 4 million misses in 500 million instructions.
report 4 l2_dtlb_misses | grep -A1 '^ backend_stalled' | grep -E 'dtlb_mpki +8.00'
