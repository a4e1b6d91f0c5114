#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: stall events and counter masks

set -e

perf stat -x, -e cycles true 2>&1 | grep -q '^[0-9]' || exit 2
perf list --raw-dump | grep -qw idq.dsb_uops || exit 2

perf stat -x, -e stalled-cycles-frontend true 2>&1 | grep -E '^[0-9]+,'

perf stat -x, -e cpu/event=0x79,umask=8,cmask=1,name=a/ \
	-e cpu/event=0x79,umask=8,cmask=2,name=a/ true 2>&1 | grep -E ',a:c2,'

perf stat -e cycles,idq.dsb_uops:c1-2 true 2>&1 | grep -E '[Dd]istribution|per cycle'
