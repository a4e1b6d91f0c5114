#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# DWARF unwinding of code whose address is not its offset in the file

set -e -o pipefail

perf check feature -q libdw-dwarf-unwind || exit 2

dir=$(mktemp -d /tmp/__perf_test.unwind.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

# lld and mold lay every program out like this.
cc -O1 -pie -fPIE -Wl,--section-start=.text=0x200000 -o prog -x c - <<END || exit 2
volatile long sink;
__attribute__((noinline)) void inner(void) { for (long i = 0; i < 50000000; i++) sink += i; }
__attribute__((noinline)) void outer(void) { inner(); sink++; }
int main(void) { outer(); sink++; }
END

perf record -qN -o data -e cpu-clock:u -F 499 --call-graph dwarf ./prog || exit 2
perf script -i data -F ip,sym >chains
grep -A2 -w inner chains | grep -cw main
