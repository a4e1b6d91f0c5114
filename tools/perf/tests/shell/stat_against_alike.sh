#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: --against starts both commands alike

set -e -o pipefail

perf stat -e page-faults true 2>/dev/null || exit 2

# A second shell on one side would add half as many page faults again, or more.
perf stat -e page-faults --against 'cat /dev/null >/dev/null' \
	--fail-if 'page-faults > +15%' --fail-if 'page-faults < -15%' \
	-- sh -c 'cat /dev/null >/dev/null'

# With -i it is dd that is counted, and not a shell around it.
status=0
perf stat -i -e page-faults --against 'dd if=/dev/zero of=/dev/null bs=1 count=1 2>/dev/null' \
	--fail-if 'page-faults > +50%' \
	-- dd if=/dev/zero of=/dev/null bs=1M count=1 status=none || status=$?
# Only root sees the faults that the kernel takes as it fills the buffer.
[ "$status" = 1 ] || [ "$(id -u)" != 0 ]
