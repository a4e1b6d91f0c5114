#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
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
[ ! -e /proc/simpmu ] || skip "a simulated PMU has no pipeline"
"$perf" record --topdown -q -o "$data" ./workload three 5000 2>/dev/null ||
	skip "$perf cannot record --topdown here"
rows=$("$perf" report --topdown --json -i "$data")
number=0 status=0
echo "1..3"
for expected in three_guess:bad_speculation three_divide:backend_bound three_add:retiring; do
	number=$((number + 1))
	# Its largest share decides, whether or not that is over its threshold.
	largest=$(echo "$rows" | grep "\"scope\": \"${expected%:*}\"" |
		grep -o '"name": "[a-z_]*", "level": 1, "parent": null, "value": [0-9.]*' |
		sort -n -k8 | tail -n 1)
	case $largest in
	*"${expected#*:}"*) echo "ok $number $expected" ;;
	*) echo "not ok $number $expected # $largest"; status=1 ;;
	esac
done
exit $status
