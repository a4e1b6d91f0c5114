#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat report reads what perf stat record wrote

set -e -o pipefail

perf stat -e page-faults true 2>/dev/null || exit 2

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf stat record -o data -e page-faults true
perf stat report -i data 2>&1 | grep -E '[0-9] +page-faults'
