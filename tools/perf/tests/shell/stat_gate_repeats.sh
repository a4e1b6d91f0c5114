#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: --fail-if does not pass runs that do far less than the first

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf stat -e page-faults true 2>/dev/null || exit 2

expect() {
	local status=0

	perf stat "${@:2}" 2>err || status=$?
	cat err
	[ "$status" = "$1" ]
}

# As make does, it works only if its result is not there.
make='[ -e built ] || seq 200 | xargs -n 1 true; : >built'
never=(-e page-faults --fail-if 'seconds > 1000')

expect 125 "${never[@]}" -r 3 sh -c "$make"
grep -e '--pre.*--warmup' err
rm built
expect 125 "${never[@]}" --against true sh -c "$make"
rm built
expect 0 "${never[@]}" -r 3 --warmup 1 sh -c "$make"
expect 0 "${never[@]}" -r 3 --pre 'rm built' sh -c "$make"
