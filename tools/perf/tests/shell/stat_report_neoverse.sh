#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat report: the width of each Neoverse

set -e -o pipefail

# Only a build with the arm64 tables knows these CPUs.
perf stat --td-events --cpu-model arm_neoverse_n2_v2 >/dev/null 2>&1 || exit 2

# 1e9 cycles of $1 slots: 10 % frontend, 40 % backend, and 47 of the other 50 % retire.
counts() {
	echo "1000000000 cpu_cycles"
	echo "$(($1 * 100000000)) stall_slot_frontend"
	echo "$(($1 * 400000000)) stall_slot_backend"
	echo "$(($1 * 500000000)) stall_slot"
	echo "$(($1 * 500000000)) op_spec"
	echo "$(($1 * 470000000)) op_retired"
	echo "1000 br_mis_pred"
	echo "1000 stall_frontend_flush"
}

for cpu in neoverse-n2:5 neoverse-v2:8 arm_neoverse_n2_v2:5 arm_neoverse_n2_v2:8 neoverse-v1:8 \
	neoverse-n3:5 neoverse-v3:10; do
	counts "${cpu#*:}" | perf stat report -i - --topdown -x, --cpu-model "${cpu%:*}" 2>&1 |
		grep '^10.0,3.0,40.0,47.0'
done
