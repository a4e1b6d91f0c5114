#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: --fail-if does not pass a resource usage that lacks a process

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf stat -e page-faults true 2>/dev/null || exit 2

python3 -c pass || exit 2

expect() {
	local status=0

	perf stat "${@:2}" 2>err || status=$?
	cat err
	[ "$status" = "$1" ]
}

cat >parent.py <<'END'
import os, signal, time
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
child = os.fork()
while time.process_time() < (0.3 if child else 0.25):
    pass
try:
    os.wait()
except ChildProcessError:
    pass
END

# The child takes less than the parent.
expect 125 -e page-faults --fail-if 'user_seconds > 100' python3 -S parent.py
grep SIGCHLD err
expect 0 --fail-if 'task-clock > 1e6' python3 -S parent.py
