#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat -x gives every row the same fields

set -e -o pipefail

output=$(perf stat -x, -r2 true 2>&1) || exit 2
grep -q TopdownL1 <<<"$output" || exit 2

[ "$(grep -v '^#' <<<"$output" | awk -F, '{ print NF }' | sort -u)" = 8 ]
