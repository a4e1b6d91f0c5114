#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf list: the core frequency divides no sum of TSCs

set -e -o pipefail

[ "$(uname -m)" = x86_64 ] || exit 2

PERF_CPUID=GenuineIntel-6-5E-3 perf list --details tma_info_system_core_frequency 2>&1 |
	grep system_tsc_freq
