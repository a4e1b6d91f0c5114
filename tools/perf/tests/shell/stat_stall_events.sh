#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat counts the stall events

set -e -o pipefail

# Of Intel's CPUs, Skylake and later have this event. A hybrid's stalls are not mapped.
perf stat -x, -e frontend_retired.dsb_miss true 2>&1 | grep '^[0-9]*,,frontend' >/dev/null || exit 2

perf stat -x, -e stalled-cycles-frontend true 2>&1 | grep -E '^[0-9]+,'
