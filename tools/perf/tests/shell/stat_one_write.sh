#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat writes its counts at once

set -e -o pipefail

perf stat -e page-faults true 2>/dev/null || exit 2
[ -r /proc/$$/io ] || exit 2

# A child's system calls are added to those of the parent that waits for it.
writes=$(sh -c 'perf stat -e cs,cs,cs,cs,cs,cs,cs,cs,cs,cs true 2>/dev/null; cat /proc/$$/io' |
	sed -n 's/^syscw: //p')
[ "$writes" -lt 10 ]
