#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: the runs of --warmup are not in the result

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf stat -e page-faults true 2>/dev/null || exit 2

# Only the first run starts 100 programs, each with more than 20 faults.
LC_ALL=C perf stat -e page-faults -r 3 --warmup 2 --pre 'printf p >>order' -o out \
	sh -c '[ -e warm ] || seq 100 | xargs -n 1 true; : >warm; printf r >>order'
[ "$(cat order)" = prprprprpr ]
grep -F '(3 runs)' out
[ "$(awk '/page-faults/ { print $1 }' out)" -lt $((100 * 20 / 5)) ]

status=0
perf stat -e page-faults -r 3 --warmup 2 sh -c 'echo >>runs; exit 3' || status=$?
[ "$status" = 3 ]
[ "$(wc -l <runs)" = 1 ]
