#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: a recording that is cut short is called so

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.report.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf record -q -e cpu-clock:u -o data perf test -w noploop 0.2 || exit 2
offset=$(perf report -i data --header-only | awk '/data offset/ { print $NF }')
truncate -s $((offset + 8)) data

if perf report -i data --stdio 2>err; then
	exit 1
fi
grep -F 'data is cut short' err
