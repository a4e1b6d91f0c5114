#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat -A lines up the further metrics of an event

set -e -o pipefail

output=$(perf stat -a -A -M TopdownL1 true 2>&1) || exit 2
grep -q tma_retiring <<<"$output" || exit 2

[ "$(awk '/#.*tma_/ { print index($0, "#") }' <<<"$output" | sort -u | wc -l)" = 1 ]
