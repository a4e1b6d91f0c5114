#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: the picture of --locate has all its chapters

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf record -q -e cpu-clock:u -o probe true || exit 2
perf stat --locate --svg why.svg perf test -w noploop 0.3

sed -nE 's/.*font-size="14".*>(.*)<.*/\1/p' why.svg | tr '\n' , |
	sed 's/The top-down tree,//' |
	grep -x 'The lines,What helps,The time,The timeline,Findings,The flame graph,'
