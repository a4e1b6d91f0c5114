#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat -p takes the output of pidof and pgrep

set -e -o pipefail

perf stat -e task-clock true 2>/dev/null || exit 2

sleep 30 &
first=$!
sleep 30 &
second=$!
trap 'kill $first $second' EXIT

for separator in ' ' $'\n' ', ' '  '; do
	perf stat -x, --per-thread -e task-clock -p "$first$separator$second" true 2>&1 |
		grep -c ',task-clock' | grep -x 2
done
