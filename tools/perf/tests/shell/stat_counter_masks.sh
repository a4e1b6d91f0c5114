#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat shows the distribution of counter masks

set -e -o pipefail

perf stat -x, -e idq.dsb_uops true 2>&1 | grep '^[0-9]*,,idq.dsb_uops' >/dev/null || exit 2

perf stat -e cycles,idq.dsb_uops:c1-2 true 2>&1 | grep -E '[Dd]istribution|per cycle'
