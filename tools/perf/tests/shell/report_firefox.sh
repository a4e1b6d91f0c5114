#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: --firefox has a track with the wait of a command

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.report.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf record -q -e cpu-clock:u -o probe true || exit 2
perf record -q --wall-clock -o data sleep 0.1
perf report -i data --firefox profile.json >/dev/null

grep -E '^\{"meta":\{"preprocessedProfileVersion":60,' profile.json
grep -F '"name":"sleep","processName":"sleep 0.1"' profile.json |
	sed -E 's/.*"weight":\[([^]]*)\].*/\1/' | tr , '\n' |
	awk '{ ms += $1 } END { print ms; exit ms < 100 }'
