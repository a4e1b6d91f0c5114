#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --locate finds the call that waits for slow input

set -e -o pipefail

perf stat -e task-clock true 2>/dev/null || exit 2

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

# Its pause counts from the workload's start, and may be shorter than perf record's start-up.
slow_input() {
	until [ -e started ] || [ $SECONDS -gt 30 ]; do
		sleep 0.05
	done
	sleep 0.5
	echo
}

slow_input | HOME=$dir perf stat --locate -j sh -c ': >started; exec cat' 2>result
grep -o '"cause": "a pipe' result
