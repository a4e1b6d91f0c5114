#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf annotate: top-down shares of a function

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.annotate.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

model=(${PERF_CPUID:+--cpu-model "$PERF_CPUID"})

perf record -q --topdown -o data perf test -w noploop 0.5 || exit 2
perf annotate --topdown --stdio -i data "${model[@]}" noploop >out

grep -E '^ +cycles .* retiring +bottleneck' out
grep -E '^ +100.0% .*[0-9].\+-[0-9].* noploop$' out
grep -E '^ +[0-9.]+ +[0-9.]+ : ' out
