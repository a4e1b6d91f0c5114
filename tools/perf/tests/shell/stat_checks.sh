#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: checks of counts

set -eo pipefail

# report 'ROW;ROW...' OPTION...
report() {
	tr ';' '\n' <<<"$1" | perf stat report -i - "${@:2}"
}

report '2000000000 cycles;140737488355327 instructions' 2>&1 | grep -E 'invalid \[counter-range'

report '2000000 branches;3000000 branch-misses' 2>&1 | grep -E 'invalid \[miss-ratio'

parts='1000000 topdown-retiring;1000000 topdown-bad-spec;1000000 topdown-fe-bound'
report "9000000 slots;$parts;1000000 topdown-be-bound" 2>&1 | grep -E 'invalid \[slots-sum'

report '4000000000 cycles (3.00%);6000000000 instructions (3.00%)' 2>&1 |
	grep -E 'suspect \[low-coverage'
