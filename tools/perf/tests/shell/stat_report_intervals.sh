#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat report: the intervals that were recorded

set -eo pipefail

perf stat -e page-faults true 2>/dev/null || exit 2

data=$(mktemp /tmp/__perf_test.stat.XXXXX)
trap 'rm -f "$data" "$data.old"' EXIT

counts() {
	awk '$3 ~ /^page-faults/ { print $2 }'
}

live=$(LC_ALL=C perf stat record -o "$data" -I 50 -e page-faults \
	sh -c 'sleep 0.1; sleep 0.1; sleep 0.1' 2>&1 | counts)
reported=$(LC_ALL=C perf stat report -i "$data" 2>&1 | counts)
printf 'Live:\n%s\nReported:\n%s\n' "$live" "$reported"
[ "$(wc -l <<<"$live")" -ge 2 ]
[ "$live" = "$reported" ]
