#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: --against starts both commands alike

set -e -o pipefail

perf stat -e page-faults true 2>/dev/null || exit 2

# A second shell on one side would add half as many page faults again, or more.
perf stat -e page-faults --against 'cat /dev/null >/dev/null' \
	--fail-if 'page-faults > +15%' --fail-if 'page-faults < -15%' \
	-- sh -c 'cat /dev/null >/dev/null'

# With -i it is awk that is counted, and not a shell around it. Its array takes over 1,000 pages.
status=0
perf stat -i -e page-faults --against 'awk "BEGIN {}" 2>/dev/null' \
	--fail-if 'page-faults > +50%' \
	-- awk 'BEGIN { for (i = 0; i < 100000; i++) a[i] = i }' || status=$?
[ "$status" = 1 ]
