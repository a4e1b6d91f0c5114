#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat -D is not cut short by a child that perf inherited

set -e -o pipefail

perf stat -e cpu-clock true 2>/dev/null || exit 2

# The workload ends long before the delay does, and so is never counted.
sh -c 'sleep 0.2 & exec perf stat -x, -e cpu-clock -D 60000 sleep 0.8' 2>&1 | grep '^<not counted>'
