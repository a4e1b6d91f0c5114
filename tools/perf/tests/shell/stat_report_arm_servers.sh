#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat report: the trees of Kunpeng and AmpereOne

set -e -o pipefail

# Only a build with the arm64 tables knows these CPUs.
perf stat --td-events --cpu-model arm_neoverse_n2_v2 >/dev/null 2>&1 || exit 2

# Each has 4000 million slots in 1000 million cycles.
report() {
	printf '%s000000 %s\n' 1000 cpu_cycles "${@:2}" |
		perf stat report -i - --topdown --cpu-model "$1" 2>&1
}

report hip08 800 fetch_bubble 1200 inst_spec 1000 inst_retired | grep -E 'backend_bound +50.0%.*<=='

# 50 % retire, which is no bottleneck. Of the back end's 35 %, 30 wait for the cache.
report ampereone 1400 stall_slot_backend 2200 op_spec 2000 op_retired 300 stall_backend_cache \
	0 stall_backend_tlb | grep -E 'backend_memory +30.0%.*<=='
