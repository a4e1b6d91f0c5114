#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: --topdown says something of any recording

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.report.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf record -q -g -e page-faults:u -c 1 -o data true || exit 2

if perf report -i data --topdown >out 2>err; then
	exit 1
fi
grep -E '^ +100.00% +all$' out
grep -E 'record --topdown -g -- true$' err

perf report -i data --svg flame.svg --show-nr-samples >out 2>err
grep -E '<title>all' flame.svg
grep -E 'show-nr-samples has no effect' err
