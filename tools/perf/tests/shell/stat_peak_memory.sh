#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: peak_memory is that of the workload

set -e -o pipefail

perf stat -e page-faults true 2>/dev/null || exit 2

expect() {
	local status=0

	perf stat -e page-faults --fail-if 'peak_memory > 60e6' \
		dd if=/dev/zero of=/dev/null count=1 bs="$2" || status=$?
	[ "$status" = "$1" ]
}

# dd fills a buffer of that size.
expect 0 1M
expect 1 64M
