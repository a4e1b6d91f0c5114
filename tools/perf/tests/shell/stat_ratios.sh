#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat prints ratios beside the events of -e

set -e -o pipefail

perf stat -e page-faults true 2>/dev/null || exit 2

perf stat -e task-clock,page-faults true 2>&1 | grep -E 'task-clock.* CPUs utilized'
perf stat -x, -e task-clock,page-faults true 2>&1 | grep -E ',page-faults.*/sec$'
perf stat --no-shadow-metrics -e task-clock true 2>&1 | grep -E 'task-clock[^#]*$'
