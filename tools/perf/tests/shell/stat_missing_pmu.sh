#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat leaves out a metric whose PMU is missing

set -e -o pipefail

[ "$(uname -m)" = x86_64 ] || exit 2
perf stat -e page-faults true 2>/dev/null || exit 2
! compgen -G '/sys/bus/event_source/devices/uncore_arb*' >/dev/null || exit 2

# On Skylake, that metric needs uncore_arb.
output=$(PERF_CPUID=GenuineIntel-6-5E-3 \
	perf stat -M CPUs_utilized,tma_info_system_dram_bw_use true 2>&1)
grep 'Left out tma_info_system_dram_bw_use' <<<"$output"
grep 'task-clock.*CPUs_utilized' <<<"$output"
