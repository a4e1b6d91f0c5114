#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: a flame graph that zooms and searches

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.report.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf record -q -g -e cpu-clock:u -o data perf test -w noploop 0.3 || exit 2
perf report -i data --svg flame.svg >/dev/null

grep -E '^<g data-at="0 100"><title>all' flame.svg
grep -E '^<g data-at=.*<title>noploop' flame.svg
grep -E 'id="search"' flame.svg
# The script has no name in it.
if sed -n '/<script>/,/<\/script>/p' flame.svg | grep noploop; then
	exit 1
fi
