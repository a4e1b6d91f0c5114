#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat -D is not cut short by a child that perf inherited

set -e -o pipefail

perf stat -e cpu-clock true 2>/dev/null || exit 2
dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"
mkfifo started ended

# A child that perf inherits ends during the delay. So does the workload, which is never counted.
sh -c '{ read -r _ <started; exec 3>ended; sleep 0.3; } &
	exec perf stat -x, -e cpu-clock -D 60000 sh -c "echo >started; cat ended; sleep 0.5"' 2>&1 |
	grep '^<not counted>'
