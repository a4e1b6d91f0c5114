#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: every run gets the same standard input

set -e -o pipefail

perf stat -e page-faults true 2>/dev/null || exit 2

file=$(mktemp)
trap 'rm -f "$file"' EXIT
seq 100000 >"$file"

runs() {
	perf stat -e page-faults -r 3 --fail-if 'page-faults > 1e9' "$@"
}

[ "$(runs wc -l <"$file" | xargs)" = "100000 100000 100000" ]
[ "$(seq 100000 | runs wc -l | xargs)" = "100000 100000 100000" ]
# What no run reads is left for the next command.
[ "$(echo left | { runs true; cat; })" = left ]
