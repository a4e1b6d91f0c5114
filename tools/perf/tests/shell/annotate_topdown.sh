#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf annotate: top-down shares of a function

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.annotate.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

cc -x c -o spin - <<'EOF' || exit 2
#include <time.h>
int main(void) { while (clock() < CLOCKS_PER_SEC / 2) for (volatile int i = 0; i < 1e6; i++); }
EOF

model=(${PERF_CPUID:+--cpu-model "$PERF_CPUID"})

perf record -q --topdown -o data ./spin || exit 2
perf annotate --topdown --stdio -i data "${model[@]}" main >out

grep -E '^ +cycles .* retiring +bottleneck' out
grep -E '^ +100.0% .*[0-9].\+-[0-9].* main$' out
grep -E '^ +[0-9.]+ +[0-9.]+ : ' out
