#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat leaves out the time for which --control disabled it

set -e -o pipefail

perf stat -e page-faults true 2>/dev/null || exit 2

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

mkfifo ctl
perf stat -e cs -D -1 --control fifo:ctl sleep 1.1 2>&1 | grep -E ' 0.[0-9]+ seconds time'

# The time goes on while any event counts.
mkfifo ack
elapsed() {
	perf stat -e cs:u,page-faults:u -D "$1" --control fifo:ctl,ack \
		sh -c "echo $2 >ctl; read -r _ <ack; sleep 0.2" 2>&1 |
		awk '/seconds time/ { print ($1 >= 0.15 ? "counted" : "paused") }'
}
export LC_ALL=C
[ "$(elapsed 0 'disable page-faults:u')" = counted ]
[ "$(elapsed 0 'disable nosuch')" = counted ]
[ "$(elapsed -1 'enable page-faults:u')" = counted ]
[ "$(elapsed -1 'enable nosuch')" = paused ]
