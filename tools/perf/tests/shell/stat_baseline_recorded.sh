#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --baseline reads perf.data by itself
set -euo pipefail
export LC_ALL=C

perf stat -e page-faults true 2>/dev/null || exit 2

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT

recorded=$(perf stat record -o "$dir/before" -e page-faults true 2>&1 |
	   awk '$2 ~ /^page-faults/ { print $1 }')
# In the comparison, the name is the fourth field and the baseline's count the sixth.
before=$(perf stat report -x, "$dir/before" "$dir/before" 2>&1 |
	 awk -F, '$4 ~ /^page-faults/ { print $6 + 0 }')
echo "Recorded $recorded, and read $before"
[ "$recorded" = "$before" ]

# Counted from outside, perf is one task: with no inheritance, a child's faults would be missing.
faults() {
	perf stat "$@" -x, -e page-faults -o "$dir/count" \
		perf stat report "$dir/before" "$dir/before" 2>/dev/null
	awk -F, '/page-faults/ { print $1 }' "$dir/count"
}
alone=$(faults --no-inherit)
with_children=$(faults)
echo "$alone page faults in perf, and $with_children with its children"
# A second perf would about double them.
[ "$with_children" -lt $((alone * 5 / 4)) ]
