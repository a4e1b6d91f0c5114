#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: top-down of many CPUs, over time

set -eo pipefail

perf stat -x, -e cycles true 2>&1 | grep '^[0-9]' >/dev/null || exit 2
perf list --raw-dump metric | grep -w tma_retiring >/dev/null || exit 2
perf stat -a -e cycles true 2>/dev/null || exit 2

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf stat --bottlenecks true 2>&1 | grep -E 'memory latency|no tma_bottleneck'

perf stat -a -A --td-top 1 true 2>&1 | grep -E 'of [0-9]+ more'

script -qc 'perf stat --topdown -a -A -I 50 --interval-count 2 --interval-clear' /dev/null 2>&1 |
	grep -E 'share +of +counted'

perf stat -a -A -I 50 --interval-count 2 --svg heat.svg 2>/dev/null
grep -c "<title>CPU0" heat.svg 2>&1 | grep -E '^2$'

perf stat -a --prometheus topdown.prom true 2>/dev/null
grep tma_retiring topdown.prom 2>&1 | grep -E '^perf_topdown_ratio'

perf stat --td-no-counts -j true 2>&1 | tr , "\n" 2>&1 | grep -E '"host": "'
