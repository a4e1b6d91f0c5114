#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat record keeps the count of a tool event

set -e -o pipefail

perf stat -e page-faults true 2>/dev/null || exit 2

dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT

perf stat record -o "$dir/data" -e page-faults,duration_time true 2>/dev/null
perf stat report -i "$dir/data" 2>&1 | grep -E '[0-9] +(ns +)?duration_time'
