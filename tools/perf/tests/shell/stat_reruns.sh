#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: --no-multiplex and --drilldown

set -eo pipefail

perf stat -x, -e cycles true 2>&1 | grep '^[0-9]' >/dev/null || exit 2
perf list --raw-dump metric | grep -w tma_retiring >/dev/null || exit 2

perf stat --no-multiplex --topdown --td-level 2 --td-all true 2>&1 |
	grep -E 'tma_core_bound .* 100%'

perf stat --drilldown true 2>&1 | grep -E '^   tma_'

perf stat --drilldown --timeout 50 -p $$ 2>&1 | grep -E '^ tma_retiring'
