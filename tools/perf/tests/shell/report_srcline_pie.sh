#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report finds the lines of a position-independent program

set -e -o pipefail

perf stat -e page-faults true 2>/dev/null || exit 2
command -v cc >/dev/null || exit 2

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

echo 'int main(void) { for (volatile int i = 1e8; i--;); }' >spin.c
cc -g -pie -fPIE -o loop spin.c
perf record -q -o data -e cpu-clock:u ./loop
perf report -i data -q --stdio --sort srcline --percent-limit 20 | grep spin.c:1
