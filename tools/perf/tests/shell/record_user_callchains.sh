#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf record -g works without the right to profile the kernel

set -e -o pipefail

[ "$(cat /proc/sys/kernel/perf_event_paranoid)" = 2 ] || exit 2
unprivileged=()
[ "$(id -u)" != 0 ] || unprivileged=(setpriv "--bounding-set=-perfmon,-sys_admin")
"${unprivileged[@]}" perf record -qN -o /dev/null -e cpu-clock:u true || exit 2

"${unprivileged[@]}" perf record -qN -o /dev/null -g -e cpu-clock:u true
"${unprivileged[@]}" perf record -qN -o /dev/null -g -e cpu-clock true
