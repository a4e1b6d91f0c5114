#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: --wall-clock follows the wake-ups to the wait that mattered

set -e -o pipefail

[ -r /proc/self/syscall ] || exit 2

# The shell waits for both of its children, and cat for the pipe. Only the sleep holds them up.
result=$(perf stat --wall-clock -j -- sh -c 'sleep 1 | cat' 2>&1)
grep -F '"wall-clock-bottleneck": "wall_sleep"' <<<"$result" >/dev/null
