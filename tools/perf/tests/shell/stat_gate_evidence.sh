#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: --fail-if passes only a run that was whole

set -e -o pipefail

perf stat -e page-faults true 2>/dev/null || exit 2

expect() {
	local status=0

	perf stat -e page-faults --fail-if 'seconds > 100' --fail-if "$2" "${@:3}" || status=$?
	[ "$status" = "$1" ]
}

expect 0 'page-faults > 1e9' -I 100 true
expect 125 'page-faults > 1e9' -I 20 --interval-count 1 sleep 2
expect 125 'page-faults > 1e9' sh -c 'sleep 5 >&- 2>&- &'
# shellcheck disable=SC2016 # That shell expands it.
expect 125 'page-faults > 1e9' \
	bash -c 'for fd in {3..63}; do eval "exec $fd>&-"; done; sleep 5 >&- 2>&- &'
expect 125 'seconds > 100' -D -1 true
