#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: the resource usage of a workload includes its orphans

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

# The pipe ends when the orphan does, and dd fills a buffer of 64 MiB.
orphan='(dd if=/dev/zero of=/dev/null bs=64M count=1 2>&1 &) | cat'

expect 1 -e page-faults --fail-if "peak_memory > $((64 << 20))" sh -c "$orphan"
expect 0 -e page-faults --fail-if "peak_memory > $((128 << 20))" sh -c "$orphan"

# A child that perf inherits is not the workload's.
(
	dd if=/dev/zero of=/dev/null bs=64M count=1 &
	exec perf stat -e page-faults --fail-if "peak_memory > $((64 << 20))" \
		sh -c "while kill -0 $! 2>/dev/null && ! grep -q zombie /proc/$!/status
			do sleep 0.02; done"
)
