#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf annotate does not show a period as a frequency

set -e -o pipefail

dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT

perf record -q -N -o "$dir/data" -e cpu-clock:u -c 1000000 perf test -w noploop 1 || exit 2
output=$(perf annotate -i "$dir/data" --stdio2 noploop 2>/dev/null) || exit 2
title=$(grep '^Samples:' <<<"$output") || exit 2

[[ $title != *Hz* ]]
