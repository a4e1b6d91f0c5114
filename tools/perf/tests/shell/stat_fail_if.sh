#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: the exit status of --fail-if

set -eo pipefail

perf stat -e page-faults true 2>/dev/null || exit 2

expect() {
	local status=0

	perf stat -e page-faults --fail-if "$2" "$3" || status=$?
	[ "$status" = "$1" ]
}

# Any program takes a page fault as it starts, and true takes fewer than a million.
expect 0 'page-faults > 1e6' true
expect 1 'page-faults > 0' true
expect 125 'page-faults > 0' false
expect 125 'page-faults > 0' ./no-such-workload
expect 129 'page-fualts > 0' true
