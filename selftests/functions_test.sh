#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Usage: functions_test.sh [OPTION OF perf record...]
# 'perf report --topdown' names each function's own bottleneck. $PERF is the perf to test.
set -eu
cd "$(dirname "$0")"
perf=${PERF:-perf}
data=$(mktemp)
trap 'rm -f "$data" "$data.old"' EXIT

skip() {
	echo "1..0 # SKIP $1"
	exit 4
}

echo "TAP version 13"
# What it takes of the machine is tried apart, so that a fault of --topdown is a failure.
"$perf" record -h 2>&1 | grep -q -e --topdown || skip "no perf with record --topdown: set PERF"
"$perf" stat --topdown --all-user true 2>&1 | grep -q speculation ||
	skip "no PMU that tells bad speculation apart"
# Without an interrupt, perf falls back on a timer.
"$perf" record -q -e cycles:u -o "$data" true
"$perf" evlist -i "$data" | grep -q cycles || skip "the PMU cannot sample"
"$perf" record --topdown -q -o "$data" "$@" ./workload three 5000
rows=$("$perf" report --topdown --json -i "$data")
number=0 status=0
echo "1..3"
for expected in random_branches:bad_speculation dependent_divides:backend_bound \
	independent_adds:retiring; do
	number=$((number + 1))
	shares=$(echo "$rows" | grep "\"scope\": \"${expected%:*}\"" |
		grep -o '"name": "[a-z_]*", "level": 1, "parent": null, "value": [^,]*' |
		sort -n -k8)
	# Its largest share decides, over its threshold or not. One that is withheld may be that.
	largest=$(echo "$shares" | tail -n 1)
	case $shares in
	*'"value": null'*) largest="part of level 1 is withheld" ;;
	esac
	case $largest in
	*"${expected#*:}"*) echo "ok $number $expected" ;;
	*) echo "not ok $number $expected # $largest"; status=1 ;;
	esac
done
exit $status
