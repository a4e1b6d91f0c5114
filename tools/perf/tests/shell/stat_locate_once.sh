#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --locate runs the command once, and names the command that held it up

set -e -o pipefail

perf stat -e task-clock true 2>/dev/null || exit 2

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf stat --locate -j sh -c 'echo >>runs; sleep 0.5 | cat' 2>result
test "$(wc -l <runs)" = 1
grep -o '"commands": \[{"command": "sleep 0.5"' result
