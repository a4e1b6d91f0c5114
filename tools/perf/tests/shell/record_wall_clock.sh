#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf record: --wall-clock keeps the time of a wait

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.record.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf record -q -e cpu-clock:u -o data true || exit 2
perf record -q --wall-clock -o data sleep 0.5

# However busy the machine, most of the half second is one wait.
perf script -i data -F comm,event,period >samples
awk '/wall_waits/ && $1 == "sleep" { ns += $2 } END { print ns; exit ns < 2.5e8 }' samples

if perf record --wall-clock -a -o data true 2>err; then
	exit 1
fi
grep -F 'give a command' err
