#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf list has the first Skylake metric names

set -e -o pipefail

[ "$(uname -m)" = x86_64 ] || exit 2

PERF_CPUID=GenuineIntel-6-5E-3 perf list --raw-dump metric | xargs -n1 | grep -x CPI
