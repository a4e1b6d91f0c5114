#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: --against with --locate names what changed

set -e -o pipefail

perf record -q -N -e cpu-clock:u -o /dev/null true || exit 2

perf stat -j --against 'sleep 0.001' --locate -- sleep 0.05 2>&1 |
	grep -E '"judgement": "changed", "dso": "[^"]*", "explained-by": "wall_sleep"'
