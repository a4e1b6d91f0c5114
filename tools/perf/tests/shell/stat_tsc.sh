#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: the frequency of the TSC

set -e

perf stat -x, -e cycles true 2>&1 | grep -q '^[0-9]' || exit 2
perf list --raw-dump metric | grep -qw tma_retiring || exit 2

perf stat -e msr/tsc/ true 2>/dev/null || exit 2
perf stat -M tma_info_system_core_frequency true 2>&1 | grep -E 'msr/tsc/'
