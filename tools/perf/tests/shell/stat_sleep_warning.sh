#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: the warning about sleep without -a

set -eo pipefail

perf stat -e cpu-clock true 2>/dev/null || exit 2

warnings() {
	perf stat "$@" sleep 0 2>&1 | grep -c 'without the system-wide'
}

[ "$(warnings -r3 -e cpu-clock)" = 1 ]
[ "$(warnings --null)" = 0 ]
[ "$(warnings -e duration_time)" = 0 ]
