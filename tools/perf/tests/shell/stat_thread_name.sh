#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --per-thread keeps a name that is not ASCII

set -e -o pipefail

perf stat -e page-faults true 2>/dev/null || exit 2

name=$'caf\xc3\xa9'
printf %s "$name" >/proc/$$/comm
perf stat -x, -e faults --per-thread -p $$ true 2>&1 | grep -aF "$name-"
