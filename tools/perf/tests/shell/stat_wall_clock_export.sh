#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat report: the tree of elapsed time, exported and compared

set -e -o pipefail

folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT

# save FILE SECONDS: one second of running, and a sleep for the rest.
save() {
	local time

	for time in running=1 runnable=0 blocked=$(($2 - 1)) sleep=$(($2 - 1)); do
		echo "${time#*=}000000000,ns,wall_${time%=*}_time,1000000000,100.00,,"
	done >"$folder/$1"
	echo "${2}000000000,ns,duration_time,1000000000,100.00,," >>"$folder/$1"
}

save before 2
save after 4
perf stat report --wall-clock --prometheus "$folder/metrics" "$folder/after"
grep -F 'perf_wall_clock_ratio{node="wall_sleep",scope="all"} 0.7500' "$folder/metrics"
grep -F 'through wall_sleep (+2.000 seconds)' \
	<<<"$(perf stat report "$folder/before" "$folder/after" 2>&1)"
