#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: the exit status is the workload's

set -eo pipefail

perf stat -e cpu-clock true 2>/dev/null || exit 2

# With each of these, perf is asleep when the workload ends.
for option in --delay=1000 --interval-print=1000 --timeout=5000; do
	status=0
	perf stat -e cpu-clock "$option" sh -c 'sleep 0.1; exit 7' || status=$?
	echo "$option: $status"
	[ "$status" = 7 ]
done
