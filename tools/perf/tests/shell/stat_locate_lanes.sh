#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: the picture of --locate has a lane for each command

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf record -q -e cpu-clock:u -o probe true || exit 2
perf stat --locate --svg why.svg sh -c 'sleep 0.1 & sleep 0.2; wait'

grep -E 'class="lane"><title>sleep 0.1, thread' why.svg
grep -E 'class="lane"><title>sleep 0.2, thread' why.svg
