#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: every run gets the same from the files and pipes that it inherits

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf stat -e page-faults true 2>/dev/null || exit 2

runs() {
	perf stat -e page-faults -r 3 --fail-if 'page-faults > 1e9' "$@" | xargs
}

seq 20000 >input
[ "$(runs sh -c 'wc -l <&3' 3<input)" = "20000 20000 20000" ]
[ "$(runs grep -c '' <(cat input))" = "20000 20000 20000" ]
# Two descriptors of one pipe stay one pipe.
[ "$(seq 3 | runs sh -c 'read -r _; cat <&3' 3<&0)" = "2 3 2 3 2 3" ]

# Both ends of a pipe, as make hands them down: each run takes what the last one put back.
mkfifo tokens
# shellcheck disable=SC2094
exec 5<>tokens 3<tokens 4>tokens 5<&-
echo 1 >&4
# shellcheck disable=SC2016 # That shell expands it.
[ "$(runs sh -c 'read -r n <&3; echo $n; echo $((n + 1)) >&4')" = "1 2 3" ]
