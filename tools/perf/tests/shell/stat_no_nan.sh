#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat prints no number for a metric that has none

set -e -o pipefail

perf stat -e page-faults true 2>/dev/null || exit 2

# The workload ends before its events are enabled.
perf stat -j -D 60000 -M page_faults_per_second sleep 0.1 2>&1 | grep '"metric-value" : "none"'
