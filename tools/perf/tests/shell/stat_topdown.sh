#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: the top-down tree

set -eo pipefail

perf stat -x, -e cycles true 2>&1 | grep '^[0-9]' >/dev/null || exit 2
perf list --raw-dump metric | grep -w tma_retiring >/dev/null || exit 2

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf stat --topdown -I 100 sleep 0.15 2>&1 | grep -E 'time +frontend +bad-spec'

perf stat --topdown -r2 true 2>&1 | grep -E 'stat --topdown --td-level 2 -r 2 -- true'

# Whole CPUs take privilege.
if perf stat -a -e cycles true 2>/dev/null; then
	perf stat -a -G / --topdown true 2>&1 | grep -E 'tma_retiring'
fi

perf stat --topdown true 2>&1 | grep -E 'CPUs utilized, .* GHz'
