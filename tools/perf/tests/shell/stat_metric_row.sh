#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat shows a metric beside its event, and not beside the time

set -e -o pipefail

perf stat -e page-faults true 2>/dev/null || exit 2

# The clock has two metrics here, and duration_time only one.
output=$(perf stat -x, -M CPUs_utilized,page_faults_per_second true 2>&1)
grep CPUs_utilized <<<"$output" | grep -v duration_time
