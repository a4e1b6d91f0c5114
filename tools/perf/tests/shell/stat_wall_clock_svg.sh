#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: the colours of the wall clock

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf stat -e task-clock true 2>/dev/null || exit 2
perf stat --wall-clock --svg wall.svg sleep 1

grep -E '>Elapsed time of ' wall.svg
grep -E '>waiting for a CPU<' wall.svg
# The box of the timer has the colour that the legend gives it.
fill() {
	grep -oE 'fill="#[0-9a-f]{6}"'
}
[ "$(grep -A1 '<title>wall_sleep' wall.svg | fill)" = "$(grep -B1 '>timer<' wall.svg | fill)" ]
