#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat says how many file descriptors it needs

set -e -o pipefail

perf stat -e page-faults true 2>/dev/null || exit 2

# Twelve events, and the three standard streams.
output=$(ulimit -n 12; perf stat -e cs,cs,cs,cs,cs,cs,cs,cs,cs,cs,cs,cs true 2>&1) && exit 1
grep 'need about 15 file' <<<"$output"
