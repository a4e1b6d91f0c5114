#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: -v with --quiet and -o

set -e -o pipefail

perf stat -e cpu-clock true 2>/dev/null || exit 2

perf stat -e cpu-clock -v --quiet -o /dev/null -r 2 true
