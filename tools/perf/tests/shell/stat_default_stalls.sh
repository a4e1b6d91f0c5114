#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: a plain run has each stall event once, with its own ratio

set -e -o pipefail

output=$(perf stat -x, -e stalled-cycles-frontend,stalled-cycles-backend true 2>&1) || exit 2
[ "$(grep -c '^[1-9][0-9]*,,stalled-cycles' <<<"$output")" = 2 ] || exit 2

output=$(perf stat true 2>&1)
[ "$(grep -c stalled-cycles-backend <<<"$output")" = 1 ]
grep -E 'stalled-cycles-frontend.*% +frontend cycles idle' <<<"$output"
