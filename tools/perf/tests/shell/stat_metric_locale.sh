#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat keeps a metric's decimals in CSV where the decimal mark is a comma

set -e -o pipefail

perf stat -e page-faults true 2>/dev/null || exit 2
dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT

# It warns of all that this locale lacks, and writes it nonetheless.
printf 'CHARMAP\n<U002C> \\x2c\nEND CHARMAP\n' >"$dir/charmap"
printf 'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n' |
	localedef -c -f "$dir/charmap" "$dir/comma" 2>/dev/null || true
comma=(env -u LC_ALL LANG=C LOCPATH="$dir" LC_NUMERIC=comma)
[ "$("${comma[@]}" locale decimal_point 2>/dev/null)" = , ] || exit 2

"${comma[@]}" perf stat '-x;' -M page_faults_per_second true 2>&1 |
	grep -E ';[0-9]+\.[0-9]+;faults/sec'
