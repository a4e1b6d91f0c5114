#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: a C function's name is not a mangled type

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

cc -x c -o short - <<'END' || exit 2
void f(void) { for (volatile int i = 0; i < 100000000; i++); }
int main(void) { f(); return 0; }
END
perf record -N -e cpu-clock:u -o perf.data ./short || exit 2
perf report -i perf.data --stdio -q --sort sym | grep -E '\[\.\] f( |$)'
