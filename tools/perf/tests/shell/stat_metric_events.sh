#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: metrics share one duration_time

set -eo pipefail

perf stat -e cpu-clock true 2>/dev/null || exit 2

output=$(perf stat -x, -e duration_time -M CPUs_utilized,cs_per_second true 2>&1)
echo "$output"
[ "$(grep -c duration_time <<<"$output")" = 1 ]
