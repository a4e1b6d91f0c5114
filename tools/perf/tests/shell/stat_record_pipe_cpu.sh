#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat record: a pipe says which CPU it is from

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf stat -e page-faults true 2>/dev/null || exit 2

perf stat record -o file -e page-faults true
perf stat record -e page-faults true | cat >pipe

cpuid=$(perf report --header-only -i file | grep '^# cpuid') || exit 2
perf script --header -i - <pipe | grep -F "$cpuid"
perf stat report -i - <pipe 2>&1 | grep -E '[0-9] +page-faults'
