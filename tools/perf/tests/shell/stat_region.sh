#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: --locate reads marker files, and --region takes their names

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf record -q -e cpu-clock:u -o probe true || exit 2

# A mark is cut to the run, so one from 0 to 2^59 nanoseconds covers it.
# shellcheck disable=SC2016
mark='sleep 0.1; printf "0 $((1 << 59)) whole run\nnonsense\n" >marker-$$.txt'
perf stat --locate -j --region 'whole run' -o out sh -c "$mark"
grep -F '"regions": [{"name": "whole run", "count": 1,' out
grep -E '"unread-marks": \["Line 2 of marker-' out

if perf report -i perf-locate.data --region other 2>err; then
	exit 1
fi
grep -F "The regions are 'whole run'" err
