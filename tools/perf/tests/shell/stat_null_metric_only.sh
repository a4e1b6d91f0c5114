#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat -n --metric-only prints the times

set -e -o pipefail

perf stat -n --metric-only true 2>&1 | grep 'seconds time elapsed'

# --null drops only the default events.
perf stat -e page-faults true 2>/dev/null || exit 0
perf stat -n -M page_faults_per_second --metric-only -x, true 2>&1 | grep -E '^[0-9.]+,$'
