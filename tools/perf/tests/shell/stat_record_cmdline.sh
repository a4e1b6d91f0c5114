#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat record keeps the command line

set -e -o pipefail

perf stat -e page-faults true 2>/dev/null || exit 2

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf stat record -o data -e page-faults true
perf stat report -i data 2>&1 | grep 'stats for .*record.* true'
