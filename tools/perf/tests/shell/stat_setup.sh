#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: --setup runs once, and its failure is 125

set -e -o pipefail

perf stat -e page-faults true 2>/dev/null || exit 2

[ "$(perf stat -e page-faults -r 2 --setup 'echo setup' --pre 'echo pre' echo run | xargs)" = \
	"setup pre run pre run" ]

status=0
output=$(perf stat -e page-faults --setup false echo run) || status=$?
[ "$status" = 125 ]
[ -z "$output" ]
