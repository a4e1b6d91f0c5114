#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat report: saved and pasted output

set -eo pipefail

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

# report 'ROW;ROW...' OPTION...
report() {
	tr ';' '\n' <<<"$1" | perf stat report -i - "${@:2}"
}

report '2.000.000 cycles;3.000.000 instructions' 2>&1 | grep -E '1.50 +insn per cycle'

perf stat record -o data -e task-clock true 2>/dev/null || exit 2
perf stat report -i data 2>&1 | grep -E 'CPUs utilized'

echo '4000 cycles' >saved
perf stat report saved </dev/null 2>&1 | grep -E '4000 +cycles'

report '| > 2,000,000 cycles;| > 3,000,000 instructions' 2>&1 | grep -E '1.50 +insn per cycle'

report '2,000,000 cycles;1,2,3x instructions;3,000 branches' 2>&1 | grep -E ':2: .*left out'

report '1.000000000,5,,cs,9,100.00;2.000000000,7,,cs,9,100.00' --summary 2>&1 | grep -E '^ +12 +cs'

ln saved same
{ perf stat report -i - -o same <saved 2>&1 || [ $? = 129 ]; } | grep -E 'cannot be written'
