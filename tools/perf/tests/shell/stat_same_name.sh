#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat tells apart events that share a name

set -e -o pipefail

perf stat -x, -e idq.dsb_uops true 2>&1 | grep '^[0-9]*,,idq.dsb_uops' >/dev/null || exit 2

perf stat -x, -e cpu/event=0x79,umask=8,cmask=1,name=a/ \
	-e cpu/event=0x79,umask=8,cmask=2,name=a/ true 2>&1 | grep -E ',a:c2u?[,:]'
