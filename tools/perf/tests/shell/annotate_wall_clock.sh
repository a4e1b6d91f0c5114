#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf annotate: the elapsed time of a function

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.annotate.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

cc -x c -o spin - <<'EOF' || exit 2
#include <time.h>
int main(void) { while (clock() < CLOCKS_PER_SEC / 2) for (volatile int i = 0; i < 1e6; i++); }
EOF

perf record -q -e cpu-clock:u -o probe true || exit 2
perf record -q --wall-clock -o data ./spin
perf annotate --wall-clock --stdio -i data main >out

grep -E '^ +time +running +runnable +blocked +bottleneck' out
grep -E '^ +100.0% .* wall_[a-z]+ +main$' out
