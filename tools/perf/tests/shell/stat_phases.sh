#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat report: a summary says when its intervals have different bottlenecks

set -e -o pipefail

perf stat report --td-events --cpu-model skylake >/dev/null || exit 2

# interval TIME FRONTEND: 4e9 slots of a Skylake, of which 10 % retire and none is wasted.
interval() {
	for count in 1000000000,,cycles "$2,,idq_uops_not_delivered.core" \
		400000000,,uops_retired.retire_slots 400000000,,uops_issued.any \
		0,,int_misc.recovery_cycles; do
		echo "$1.000000000,$count,1000000000,100.00,,"
	done
}

summary() {
	perf stat report -i - --cpu-model skylake --topdown --summary 2>&1 | tr -s ' \n' ' '
}

text=$({ interval 1 400000000; interval 2 2800000000; interval 3 400000000; } | summary)
grep -oF 'tma_frontend_bound, 70 %, at 1.00-2.00 s' <<<"$text"

text=$({ interval 1 400000000; interval 2 800000000; } | summary)
[[ $text != *phases* ]]
