#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat report: a tree of stalled cycles

set -e -o pipefail

[ "$(uname -m)" = x86_64 ] || exit 2

report() {
	printf '%s000000 %s\n' 1000 cycles "$@" |
		perf stat report -i - --topdown -j --td-format tree --cpu-model amdzen1 2>&1
}

# The two may add up to more than the cycles.
report 500 stalled-cycles-frontend 700 stalled-cycles-backend |
	grep '"bottleneck": "backend_stalled", "verdict": "ok".*"value": 70.0'

report 700 stalled-cycles-frontend | grep '"bottleneck": null.*"value": 70.0'
