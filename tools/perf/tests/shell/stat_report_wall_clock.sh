#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat report: the tree of elapsed time, and its bottleneck

set -e -o pipefail

# report NAME=MILLISECONDS...
report() {
	local time

	for time; do
		echo "${time#*=}000000,ns,wall_${time%=*}_time,1000000000,100.00,,"
	done | perf stat report -i - 2>&1
}

grep -E 'wall_disk +50.0%.*<==' <<<"$(report running=300 runnable=100 blocked=600 disk=500)"
# Threads that wait behind each other are busy, and only behind others are they starved.
grep -E 'wall_running .*<==' <<<"$(report running=300 runnable=700 blocked=0 queued=700)"
grep -E 'wall_runnable .*<==' <<<"$(report running=300 runnable=700 blocked=0 queued=0)"
grep 'It is saturated' <<<"$(report running=300 runnable=700 blocked=0 throttled=0 queued=700)"
grep 'It is starved' <<<"$(report running=300 runnable=700 blocked=0 throttled=0 queued=0)"
[[ $(report running=880 runnable=120 blocked=0 throttled=0 queued=0) != *starved* ]]
grep 'it was idle' <<<"$(report running=50 runnable=0 blocked=950 peer=950 idle=950)"
