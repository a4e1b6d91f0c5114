#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: many runs show their progress on a terminal

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf stat -e page-faults true 2>/dev/null || exit 2

script -qec true /dev/null >/dev/null || exit 2

gate="perf stat -e page-faults -r3 --fail-if 'seconds > 1000' sh -c '[ -e ran ] || sleep 2; : >ran'"
(mkdir file && cd file && sh -c "$gate" 2>../plain) &
script -qec "$gate" /dev/null >shown
wait $!

grep -E '# 1 of 3 runs, about [0-9]+ s left' shown
# It is wiped before the counts are printed.
grep -E $'left \r +\r\r$' shown
grep ' left' plain && exit 1
exit 0
