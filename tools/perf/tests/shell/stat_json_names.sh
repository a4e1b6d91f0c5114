#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat -j escapes the name of a thread

set -e -o pipefail

perf stat -e page-faults true 2>/dev/null || exit 2

printf 'a"b' >/proc/$$/comm
perf stat -j -e faults --per-thread -p $$ true 2>&1 | grep '"a.u0022b-'
