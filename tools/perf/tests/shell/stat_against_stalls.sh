#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: --against does not pass a command that stalls now and then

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

# Every fifth run starts ten programs more, and so has several times the faults.
cat >stall <<'END'
read -r n <"$1"
echo $((n + 1)) >"$1"
[ $((n % $2)) != 0 ] || for _ in 1 2 3 4 5 6 7 8 9 10; do /bin/true; done
END
gate=(-e page-faults --fail-if 'page-faults > +50%')

echo 1 | tee old new
expect 125 "${gate[@]}" --against 'sh stall old 1000' sh stall new 5
grep 'slow runs change its mean' err
[ "$(cat new)" = 161 ]

echo 1 | tee old new
expect 0 "${gate[@]}" --against 'sh stall old 5' sh stall new 5
