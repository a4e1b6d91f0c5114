#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: output and metric names

set -e

perf stat -e page-faults true 2>/dev/null || exit 2

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf sched latency --list-opts 2>&1 | grep -E -e '--input'

perf stat -n --metric-only true 2>&1 | grep -E 'seconds time elapsed'

(ulimit -n 12; perf stat -e cs,cs,cs,cs,cs,cs,cs,cs,cs,cs,cs,cs true) 2>&1 |
	grep -E 'need about 15 file'

mkfifo ctl
perf stat -e cs -D -1 --control fifo:ctl sleep 1.1 2>&1 | grep -E ' 0.[0-9]+ seconds time'

ln -s "$(command -v sleep)" 'a"b'
./'a"b' 1 &
sleep 0.1
perf stat -j -e faults --per-thread -p $! true 2>&1 | grep -E '"a.u0022b-'

perf stat -M CPUs_utilised true 2>&1 | grep -E 'CPUs_utilized'
