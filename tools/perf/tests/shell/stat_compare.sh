#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: --baseline, --against and --fail-if

set -eo pipefail

perf stat -e page-faults true 2>/dev/null || exit 2

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

# report 'ROW;ROW...' OPTION...
report() {
	tr ';' '\n' <<<"$1" | perf stat report -i - "${@:2}"
}

echo '4000 cycles' >before
report '5000 cycles' --baseline before 2>&1 | grep -E 'cycles .*\+25.00%'

printf '4000 cycles\n4000 instructions\n1.000 seconds time elapsed\n' >timed
report '8000 cycles;4000 instructions;2.000 seconds time elapsed' --baseline timed 2>&1 |
	grep -E 'a lower IPC'

{ report '5000 cycles' --baseline before --fail-if 'cycles > +3%' 2>&1 || echo "status $?"; } |
	tr -d '\n' | grep -E 'Failed .*25%.*status 1$'

{ perf stat -e page-faults --against true --fail-if 'seconds > +3%' sleep 0.1 2>&1 ||
	[ $? = 1 ]; } |
	grep -E 'Failed'

report '- 4,000,000 cycles;+ 5,000,000 cycles' 2>&1 | grep -E 'cycles .*\+25.00%'
