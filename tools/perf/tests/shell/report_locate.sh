#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report --locate says what held a recorded program up

set -e -o pipefail

perf stat -e task-clock true 2>/dev/null || exit 2

dir=$(mktemp -d /tmp/__perf_test.report.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf record -q --wall-clock -o data sleep 1
perf report -i data --locate --json | grep -o '"cause": "a timer"'
