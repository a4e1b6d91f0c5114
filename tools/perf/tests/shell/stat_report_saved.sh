#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat report: saved text, CSV and JSON

set -eo pipefail

perf stat -e page-faults true 2>/dev/null || exit 2

saved=$(mktemp /tmp/__perf_test.stat.XXXXX)
trap 'rm -f "$saved"' EXIT

for format in --no-big-num '-x;' -j; do
	perf stat "$format" -o "$saved" -e page-faults true
	count=$(perf stat report -x, -i "$saved" 2>&1 | cut -d, -f1)
	echo "$format: $count"
	[ "$count" -gt 0 ]
	grep -w "$count" "$saved"
done

printf '1.000.000 cycles\n2.500.000 instructions\n' | perf stat report -x, -i - 2>&1 |
	grep ',2.50,insn per cycle'
