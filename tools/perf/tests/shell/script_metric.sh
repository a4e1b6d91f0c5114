#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf script -F metric has values

set -e -o pipefail

perf stat -e page-faults true 2>/dev/null || exit 2

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

# shellcheck disable=SC2016 # the workload expands it
perf record -q -o data -e '{task-clock,page-faults}:S' -c 1000000 \
	bash -c 'for ((i = 0; i < 20000; i++)); do a[i]=$i; done'
perf script -i data -F event,metric >metrics 2>/dev/null
grep -m1 'metric:.*[1-9].* faults/sec' metrics
