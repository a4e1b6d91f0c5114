#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf record and report: top-down by function

set -eo pipefail

perf stat -x, -e cycles true 2>&1 | grep '^[0-9]' >/dev/null || exit 2
perf list --raw-dump metric | grep -w tma_retiring >/dev/null || exit 2

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

busy='for ((i = 0; i < 200000; i++)); do :; done'
model=(${PERF_CPUID:+--cpu-model "$PERF_CPUID"})

perf record --topdown -o data bash -c "$busy" 2>&1 | grep -E 'Captured and wrote'

perf report --topdown -i data "${model[@]}" --sort dso 2>&1 | grep -E '\+-.* bash$'

perf report -i data "${model[@]}" --svg bars.svg >/dev/null
grep -o '<title>.*' bars.svg 2>&1 | grep -E '<title>all'

perf stat --locate bash -c "$busy" 2>&1 | grep -E 'recording is in'
