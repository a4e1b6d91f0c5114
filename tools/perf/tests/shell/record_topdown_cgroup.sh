#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf record --topdown takes -G

set -e -o pipefail

perf stat -x, -a -e cycles -G / true 2>&1 | grep '^[0-9]' >/dev/null || exit 2
perf list --raw-dump metric | grep -w tma_retiring >/dev/null || exit 2

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT

perf record -q -N -o "$dir/data" -e cycles -a true 2>/dev/null || exit 2

# 0x4 is PERF_FLAG_PID_CGROUP, and 0x8 PERF_FLAG_FD_CLOEXEC.
perf record -vv -N -o "$dir/data" --topdown -a -G / true 2>&1 | grep -c 'flags 0xc'
