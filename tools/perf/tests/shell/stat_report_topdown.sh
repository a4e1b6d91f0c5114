#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat report: metrics and top-down from saved counts

set -eo pipefail

[ "$(uname -m)" = x86_64 ] || exit 2

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

# report 'ROW;ROW...' OPTION...
report() {
	tr ';' '\n' <<<"$1" | perf stat report -i - "${@:2}"
}

# Level 1 of a Skylake without SMT, whose 1e9 cycles have 4e9 slots: 20, 10, 40 and 30 %.
level1='1000000000 cycles;1200000000 instructions;800000000 idq_uops_not_delivered.core'
level1+=';1200000000 uops_retired.retire_slots;1600000000 uops_issued.any'
level1+=';0 int_misc.recovery_cycles'

report "$level1" --cpu-model skylake -M tma_retiring 2>&1 | grep -E '30.0 % +tma_retiring'

report "${level1/800000000/3900000000}" --cpu-model skylake -M TopdownL1 2>&1 | grep -E 'invalid'

report "$level1" --cpu-model skylake --topdown -x, 2>&1 | grep -E '^20.0,10.0,40.0,30.0'

report "$level1" --cpu-model skylake --topdown 2>&1 | grep -E 'tma_backend_bound +40.0% .*<=='

report "$level1" --cpu-model skylake --topdown 2>&1 | grep -E 'What helps'

report "$level1" --cpu-model skylake --td-format tree -x, 2>&1 | grep -E 'tma_retiring,1,,30.0'

report "$level1" -M tma_retiring 2>&1 | grep -E 'inferred from its events'

perf stat --td-events --cpu-model icelake 2>&1 | grep -E 'slots,topdown-'

report "$level1" --cpu-model skylake --svg tree.svg
grep -o '<title>.*' tree.svg 2>&1 | grep -E 'tma_backend_bound'

guest='5000000000 topdown.slots_p;1500000000 uops_retired.slots'
report "$guest" --cpu-model icelake --topdown 2>&1 | grep -E 'tma_retiring +30.0%'

report "${level1/800000000/1180000000}" --cpu-model skylake --topdown 2>&1 |
	grep -E 'Too close to call'

report '# 55.0 % tma_backend_bound;# 25.0 % tma_retiring' --topdown 2>&1 |
	grep -E 'tma_backend_bound +55.0%'

report 'retiring,bad speculation,frontend bound,backend bound;25.0,8.0,12.0,55.0' 2>&1 |
	grep -E '55.0% .*<=='
