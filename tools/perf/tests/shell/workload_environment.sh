#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat and record: a workload has the user's environment

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf stat -e page-faults true 2>/dev/null || exit 2

perf=$(command -v perf)
for mine in PREFIX=/opt/mine OTHER=1; do
	user=(env -i PATH=/bin:/usr/bin HOME="$dir" DEBUGINFOD_URLS=file:///none "$mine")

	"${user[@]}" sh -c 'env | sort >expected'
	"${user[@]}" "$perf" stat -e page-faults --pre 'env | sort >pre' --post 'env | sort >post' \
		sh -c 'env | sort >stat'
	"${user[@]}" "$perf" record -B -e task-clock:u sh -c 'env | sort >record'
	for file in pre post stat record; do
		diff expected $file
	done
done
