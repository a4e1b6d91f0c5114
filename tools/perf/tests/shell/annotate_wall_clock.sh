#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf annotate: the elapsed time of a function

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.annotate.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf record -q -e cpu-clock:u -o probe true || exit 2
perf record -q --wall-clock -o data perf test -w noploop 0.5
perf annotate --wall-clock --stdio -i data noploop >out

grep -E '^ +time +running +runnable +blocked +bottleneck' out
grep -E '^ +100.0% .* wall_[a-z]+ +noploop$' out
