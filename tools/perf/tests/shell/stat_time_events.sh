#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: time events run with the workload

set -eo pipefail

perf stat -e cpu-clock true 2>/dev/null || exit 2

# 'sleep 0.2' takes at least 0.2 s, so every row of a run, or some interval, shows over 0.05 s.
check() {
	echo "Options: $*"
	perf stat -x, -e duration_time,cpu-clock "$@" sleep 0.2 2>&1 | awk -F, '
		{ print }
		{ for (i = 3; i <= NF; i++) if ($i ~ /duration_time/ && $(i - 2) + 0 > 5e7) ok = 1 }
		END { exit !ok }'
}

check
check -r2
check -I 100
if perf stat -a -e cpu-clock true 2>/dev/null; then
	check -a
	check -C "$(sed 's/.*[-,]//' /sys/devices/system/cpu/online)"
fi
perf stat -x, -M CPUs_utilized sleep 0.1 2>&1 | grep -E ',[0-9.]+,CPUs'
