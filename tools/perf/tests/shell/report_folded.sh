#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: --folded has all the samples of a recording

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.report.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf record -q -e cpu-clock:u -o probe true || exit 2
perf record -q -g -e cpu-clock:u -c 1000000 -o data perf test -w noploop 0.2
perf report -i data --folded folded >/dev/null

samples=$(perf script -i data -G -F period | wc -l)
awk -v samples="$samples" '/;/ { ns += $NF } END { exit !samples || ns != samples * 1e6 }' folded
