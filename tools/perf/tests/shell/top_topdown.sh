#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf top: top-down shares of each function

set -e -o pipefail

perf record -q --topdown -o /dev/null true || exit 2

out=$(mktemp /tmp/__perf_test.top.XXXXX)
perf test -w noploop 60 &
trap 'kill $!; rm -f "$out"' EXIT

row='[0-9].\+-[0-9].* perf'
# It takes keys from its input: the first may bring up the list of them.
# shellcheck disable=SC2094 # The loop waits for what perf writes.
{
	for _ in {1..300}; do
		grep -qE "$row" "$out" && break
		sleep 0.1
	done
	echo qq
} | LINES=25 COLUMNS=160 perf top --topdown --stdio --sort comm -d 1 -p $! >"$out"

grep -E 'Overhead .* retiring +bottleneck' "$out"
grep -E "$row" "$out"
