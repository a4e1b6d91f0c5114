#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --topdown suggests --locate where it cannot count

set -e -o pipefail

if output=$(perf stat --topdown echo 'a b' 2>&1); then
	exit 2
fi
grep -F "stat --locate -- echo 'a b'" <<<"$output"
