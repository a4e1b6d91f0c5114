#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: --wall-clock charges a wait to the code that asked for it

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.report.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf record -q -e cpu-clock:u -o plain perf test -w noploop 0.2 || exit 2
perf report -i plain --wall-clock --sort dso >out 2>err
grep -E 'wall_user +perf' out
grep -F 'record --wall-clock' err

# The shell waits for as long as its child does, and that counts for nothing.
perf record -q --wall-clock -o data sh -c 'sleep 1; true'
perf report -i data --wall-clock --sort comm --json >out
grep -E '"scope": "sleep".*"wall-clock-bottleneck": "wall_sleep"' out | cut -c-80

perf report -i data --wall-clock --max-stack 0 >out 2>err
[ "$(grep -c 'has no effect' err)" = 0 ]
perf report -i data --wall-clock --sort cgroup 2>err || true
grep -F 'record -e cpu-clock --all-cgroups' err
