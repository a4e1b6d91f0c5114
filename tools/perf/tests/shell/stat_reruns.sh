#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: --no-multiplex and --drilldown

set -e

perf stat -x, -e cycles true 2>&1 | grep -q '^[0-9]' || exit 2
perf list --raw-dump metric | grep -qw tma_retiring || exit 2

perf stat --no-multiplex --topdown --td-level 2 --td-all true 2>&1 |
	grep -E 'tma_core_bound .* 100%'

perf stat --drilldown true 2>&1 | grep -E '^   tma_'

perf stat --drilldown --timeout 50 -p $$ 2>&1 | grep -E '^ tma_retiring'
