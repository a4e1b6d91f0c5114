#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat report adds up threads that come and go
set -euo pipefail
export LC_ALL=C

# In interval i of 50, threads i and i + 1 are alive, and thread t counts t million of each event.
intervals() {
	awk 'BEGIN {
		for (i = 1; i <= 50; i++)
			for (e = 0; e < 2; e++)
				for (t = i; t <= i + 1; t++)
					printf "%d.000000000,worker-%d,%d000000,,%s%s\n",
						i, t, t, e ? "instructions" : "cycles",
						",1000000,100.00,,"
	}'
}

sums=$(intervals | perf stat report --summary -x, -i - 2>&1 |
	grep '^worker-.*,cycles,' | cut -d, -f1,2)
# The first and the last are in one interval, and the others in two.
expected=$(seq 51 | awk '{ printf "worker-%d,%d000000\n", $1, $1 == 1 || $1 == 51 ? $1 : 2 * $1 }')
diff <(echo "$expected") <(echo "$sums")
