#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: only the exit of the workload ends the counting

set -e -o pipefail

perf stat -e cpu-clock true 2>/dev/null || exit 2

# The exit status is lost if perf stops before the workload does.
status=0
sh -c 'sleep 0.2 & exec perf stat -e cpu-clock -I 100 sh -c "sleep 0.5; exit 7"' || status=$?
[ "$status" = 7 ]

status=0
perf stat -e cpu-clock -I 100 sh -c \
	'(while sleep 0.1; do kill -CONT $$ || exit; done) 2>&- &
	 kill -STOP $$; sleep 0.2; exit 7' ||
	status=$?
[ "$status" = 7 ]

# --timeout ends a workload that is stopped, too.
status=0
timeout -s KILL 60 perf stat -e cpu-clock --timeout 200 sh -c 'kill -STOP $$; sleep 120' ||
	status=$?
[ "$status" = $((128 + 15)) ]
