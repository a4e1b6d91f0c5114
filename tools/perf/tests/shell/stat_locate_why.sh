#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --locate says why a line is slow

set -e -o pipefail

[ "$(uname -m)" = x86_64 ] || exit 2
perf record -q -N -e cpu-clock:u -o /dev/null true || exit 2

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

# Probes get 5 % of the run, and two bursts need 5 ms of that on the fastest CPU too.
cat >prog.c <<END
int main(void)
{
	for (unsigned long i = 0, x = 1; i < 150000000; i++) {
		x = x * 6364136223846793005 + 1;
		if (x >> 63)
			asm volatile("nop");
	}
}
END
cc -O1 -g prog.c -o prog || exit 2

HOME=$dir perf stat --locate -j ./prog 2>result
! grep -q '"no-probes"' result || exit 2
grep -o '"why": "mispredicted"' result
