#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: shadow metrics

set -eo pipefail

perf stat -e page-faults true 2>/dev/null || exit 2

perf stat -M CPUs_utilized sleep 0.1 2>&1 | grep -E ' 0\.[0-9]{3,} +CPUs'

perf stat --metric-only -e task-clock true 2>&1 | grep 'CPUs utilized'

perf stat -j -r3 -e page-faults true 2>&1 | grep -E '"runs" : 3'
