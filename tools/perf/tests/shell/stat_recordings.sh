#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat, record and script: what a recording keeps

set -e

perf stat -e page-faults true 2>/dev/null || exit 2

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf stat record -o data -e page-faults true
perf stat report -i data 2>&1 | grep -E '[0-9] +page-faults'

perf stat report -i data 2>&1 | grep -E 'stats for .*record.* true'

perf record -q -o samples -e page-faults true
perf report -i samples --header-only 2>&1 | grep -E 'cmdline .* record .* true'

echo 'int main(void) { for (volatile int i = 1e8; i--;); }' >spin.c
cc -g -pie -fPIE -o loop spin.c
perf record -q -o samples -e cpu-clock:u ./loop
perf report -i samples -q --stdio --sort srcline --percent-limit 20 2>&1 | grep -E 'spin.c:1'

perf record -q -o samples -e '{task-clock,page-faults}:S' -c 1000000 ./loop
perf script -i samples -F event,metric 2>/dev/null | grep -m2 metric: 2>&1 |
	grep -E '[1-9].* faults/sec'
