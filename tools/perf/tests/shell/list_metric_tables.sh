#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf list: formulas of the Intel metric tables

set -e

[ "$(uname -m)" = x86_64 ] || exit 2

PERF_CPUID=GenuineIntel-6-5E-3 perf list --details tma_info_system_core_frequency 2>&1 |
	grep -E 'system_tsc_freq'

PERF_CPUID=GenuineIntel-6-5E-3 perf list --raw-dump metric | xargs -n1 | grep -x CPI 2>&1 |
	grep -E 'CPI'
