#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: a flame graph that zooms and searches

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.report.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

cc -x c -o spin - <<'EOF' || exit 2
#include <time.h>
int main(void) { while (clock() < CLOCKS_PER_SEC / 2) for (volatile int i = 0; i < 1e6; i++); }
EOF

perf record -q -g -e cpu-clock:u -o data ./spin || exit 2
perf report -i data --svg flame.svg >/dev/null

grep -E '^<g data-at="0 100"><title>all' flame.svg
grep -E '^<g data-at=.*<title>main' flame.svg
grep -E 'id="search"' flame.svg
# The script has no name in it.
if sed -n '/<script>/,/<\/script>/p' flame.svg | grep -w main; then
	exit 1
fi
