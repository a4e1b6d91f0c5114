#!/bin/bash
# perf stat leaves out the time for which --control disabled it
# SPDX-License-Identifier: GPL-2.0

set -e -o pipefail

perf stat -e page-faults true 2>/dev/null || exit 2

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

mkfifo ctl
perf stat -e cs -D -1 --control fifo:ctl sleep 1.1 2>&1 | grep -E ' 0.[0-9]+ seconds time'
