#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: a closed standard error changes no verdict and no file

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf stat -e page-faults true 2>/dev/null || exit 2

perf stat -e page-faults --fail-if 'page-faults > 1e9' true 2>&-

status=0
perf stat -e page-faults --fail-if 'page-faults > 1' true 2>&- || status=$?
[ "$status" = 1 ]

perf stat -e page-faults --fail-if 'page-faults > 1e9' -j -o out true 2>&-
grep -v '^{' out && exit 1

# The workload finds it closed.
perf stat -e page-faults test ! -e /proc/self/fd/2 2>&-
