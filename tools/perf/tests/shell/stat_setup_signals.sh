#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: a signal that ends perf leaves no command of --setup running

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf stat -e page-faults true 2>/dev/null || exit 2

cat >inner <<'END'
echo $$ >pid
kill -"$1" "$2"
exec sleep 100
END

for signal in TERM HUP; do
	# The signal may be ignored here, as under nohup.
	sh -c "kill -$signal \$\$" && continue
	for option in --setup --pre --post; do
		perf stat -e page-faults $option "(sh inner $signal \$PPID; :); :" true && exit 1
		kill "$(cat pid)" && exit 1
	done
done

status=0
perf stat -e page-faults --pre 'exit 3' true || status=$?
[ "$status" = 3 ]
