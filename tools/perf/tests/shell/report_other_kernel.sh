#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf report: a recording of another kernel does not get this one's symbols

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

python3 -c pass || exit 2

record() {
	perf record -N "$@" -e cpu-clock:k -o here dd if=/dev/zero of=/dev/null bs=1M count=2000
}
symbols() {
	perf --buildid-dir "$dir/none" report -i "$1" --ignore-vmlinux --stdio -q --sort sym |
		grep -F '[k]' | grep -v ' 0x' || true
}
# Write the recording to "there", with the first of the bytes that this Python gives changed.
change() {
	python3 -c "import os; old = $1
open('there', 'wb').write(open('here', 'rb').read().replace(old, bytes([old[0] ^ 1]) + old[1:]))"
}

record || exit 2
id=$(perf buildid-list -k) || exit 2
[ -n "$(symbols here)" ] || exit 2
change "bytes.fromhex('$id')"
[ -z "$(symbols there)" ]

record -B --no-buildid-mmap
[ -n "$(symbols here)" ]
change "os.uname().release.encode()"
[ -z "$(symbols there)" ]
