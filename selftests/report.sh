#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Usage: [PERF=/path/to/perf] report.sh [WORKLOAD] >report.txt
# On any CPU with a PMU: describe the machine, run the tests, which check each workload's
# bottleneck, and end with the raw counts of one workload. All else is a comment, so the report is
# also a table of counts to replay.
set -eu
cd "$(dirname "$0")"
perf=${PERF:-perf}
workload=${1:-frontend}
dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
status=0

# Unlike sed, awk ends the last line: one of perf's warnings does not.
comment() {
	awk '{ print "# " $0 }'
}

# A row for each core event of a recording, by its encoding. 'perf evlist' has the encodings, and
# 'perf script' the scaled counts, in the same order.
raw_counts() {
	"$perf" evlist -v -i "$1" >"$dir/events"
	"$perf" script -i "$1" >"$dir/counts"
	grep -s '' "${SYSFS_PATH:-/sys}"/bus/event_source/devices/*/type >"$dir/types" || true
	awk '
		function field(name) {
			if (!match($0, " " name ": [0-9a-fx]+"))
				return 0
			return substr($0, RSTART + length(name) + 3, RLENGTH - length(name) - 3)
		}
		# On a hybrid CPU, a row names its PMU by the type that the replay gives that.
		FILENAME ~ /types$/ {
			n = split($0, path, "[/:]")
			if (path[n - 2] ~ /^(cpu|armv)/)
				core[path[n]] = path[n - 2] == "cpu_core" ? " pmu=4" : \
						path[n - 2] == "cpu_atom" ? " pmu=10" : \
						path[n - 2] == "cpu_lowpower" ? " pmu=11" : ""
		}
		FILENAME ~ /events$/ && / size: / {
			type[++events] = field("type")
			config[events] = (type[events] == 0 ? "hw:" : "") field("config")
			only[events] = field("exclude_user") ? " only=k" : ""
		}
		FILENAME ~ /counts$/ && $3 ~ /^[0-9]+$/ {
			i = ++counts
			pmu = (type[i] in core) ? core[type[i]] : ""
			if ($5 > 0 && (type[i] == 0 || type[i] == 4 || (type[i] in core)))
				rows[only[i]] = rows[only[i]] config[i] " " $3 pmu only[i] "\n"
			if ($4 > longest)
				longest = $4
		}
		# The last row that matches applies.
		END { printf "seconds %g\n%s%s", longest / 1e9, rows[""], rows[" only=k"] }
	' "$dir/types" "$dir/events" "$dir/counts"
}

{
	awk '/^(model name|microcode|CPU (implementer|variant|part|revision)|cpu\t|uarch)/ &&
	     !seen[$0]++' /proc/cpuinfo
	echo "kernel $(uname -r), uid $(id -u)"
	grep -s '' /proc/sys/kernel/nmi_watchdog /proc/sys/kernel/perf_event_paranoid || true
} | comment
for test in ./*_test; do
	# 4 is a skip.
	"$test" >"$dir/log" 2>&1 || [ $? = 4 ] || status=1
	comment <"$dir/log"
done

if ! "$perf" stat record -o "$dir/data" --topdown -j --td-format tree \
	./workload "$workload" 300 2>"$dir/tree"; then
	echo "No counts:" | cat - "$dir/tree" | comment
	exit 4
fi
echo "The counts of the workload '$workload', which gave:" | cat - "$dir/tree" | comment
sed -n 's/.*"cpu-model": "\([^"]*\)".*/cpuid \1/p' "$dir/tree" | head -n 1
echo "smt $(grep -q '"smt": true' "$dir/tree" && echo 1 || echo 0)"
# Without privileges, the formulas are those for one thread.
! grep -q '"event" : "[^"]*[:/]u"' "$dir/tree" || echo "paranoid 2"
raw_counts "$dir/data"
exit $status
