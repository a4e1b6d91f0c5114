#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: each run has its own user_time and system_time

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf stat -e page-faults true 2>/dev/null || exit 2

# Only the first run works. The mean of (x, 0) has an error of 100%, and that of (x, x / 2) 33%.
LC_ALL=C perf stat -r 2 -x, -o out -e page-faults,user_time \
	sh -c '[ -e ran ] || awk "BEGIN { for (i = 0; i < 5e6; i++); }"; : >ran'
cat out
awk -F, '$3 ~ /^user_time/ { right = $4 + 0 > 66 } END { exit !right }' out
