#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: a comparison starts with its answer

set -e -o pipefail

perf stat -e page-faults true 2>/dev/null || exit 2

text=$(perf stat --against true -- true 2>&1 | grep -v '^#')
head -n1 <<<"$text" | grep '^ Time '
grep '^ seconds ' <<<"$text"
if grep -E 'duration_time|_per_second|time elapsed' <<<"$text"; then
	exit 1
fi

grep page_faults_per_second <<<"$(perf stat -M page_faults_per_second \
	--against true -- true 2>&1 |
	grep -v '^#')"
