#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --locate finds the call that waits for slow input

set -e -o pipefail

perf stat -e task-clock true 2>/dev/null || exit 2

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

(sleep 1; echo) | HOME=$dir perf stat --locate -j cat 2>result
grep -o '"cause": "a pipe' result
