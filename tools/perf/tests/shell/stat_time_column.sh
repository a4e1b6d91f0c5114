#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat -A --metric-only has the time in the row of every CPU

set -e -o pipefail

[ "$(uname -m)" = x86_64 ] && [ "$(nproc)" -gt 1 ] || exit 2
perf stat -a -e cpu-clock true 2>/dev/null || exit 2

PERF_CPUID=GenuineIntel-6-5E-3 \
	perf stat -a -A --metric-only -x, -M tma_info_system_time,cs_per_second true 2>&1 |
	awk -F, '/^CPU/ { rows++; if (!seen[NF]++) lengths++ }
		 END { exit !(rows > 1 && lengths == 1) }'
