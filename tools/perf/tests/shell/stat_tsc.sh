#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: the frequency of the TSC

set -eo pipefail

perf stat -x, -e cycles true 2>&1 | grep '^[0-9]' >/dev/null || exit 2
perf list --raw-dump metric | grep -w tma_retiring >/dev/null || exit 2

perf stat -e msr/tsc/ true 2>/dev/null || exit 2
perf stat -M tma_info_system_core_frequency true 2>&1 | grep -E 'msr/tsc/'
