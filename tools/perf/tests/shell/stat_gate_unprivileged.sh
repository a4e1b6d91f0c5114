#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: --fail-if sees the faults and switches of a user without privilege

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

[ "$(cat /proc/sys/kernel/perf_event_paranoid)" = 2 ] || exit 2
as=()
[ "$(id -u)" != 0 ] || as=(setpriv --bounding-set=-all)
"${as[@]}" perf stat -e page-faults true 2>&1 | grep page-faults:u || exit 2

expect() {
	local status=0

	"${as[@]}" perf stat "${@:2}" 2>err || status=$?
	cat err
	[ "$status" = "$1" ]
}

# It is the kernel that touches the buffer of dd, in 64 huge pages or far more small ones.
dd=(dd if=/dev/zero of=/dev/null bs=128M count=1)
user=$("${as[@]}" perf stat -x, -e page-faults:u "${dd[@]}" 2>&1 | awk -F, '/faults/ { print $1 }')
limit=$((user + 32))

expect 1 --fail-if "page-faults > $limit" "${dd[@]}"
expect 1 -e page-faults -r 2 --fail-if "page-faults > $limit" "${dd[@]}"
expect 0 -e page-faults:u --fail-if "page-faults > $limit" "${dd[@]}"
expect 0 -e page-faults --fail-if "page-faults:u > $limit" "${dd[@]}"
expect 125 -e page-faults -I 100 --fail-if "page-faults > $limit" "${dd[@]}"
# A saved baseline has only the faults of user space, which a larger buffer does not change.
small=(dd if=/dev/zero of=/dev/null count=1)
"${as[@]}" perf stat -e page-faults -x, "${small[@]}" 2>&1 | grep faults >before
expect 0 -e page-faults --baseline before --fail-if 'page-faults > +50%' "${small[@]}"
grep -qF '[always]' /sys/kernel/mm/transparent_hugepage/enabled ||
	expect 125 -e page-faults --baseline before --fail-if 'page-faults > +50%' "${dd[@]}"
expect 1 -e cs --fail-if 'cs > 20' sh -c 'seq 20 | xargs -n 1 true'

expect 0 -e task-clock --fail-if 'task-clock > 1e6' true
grep privilege err && exit 1
exit 0
