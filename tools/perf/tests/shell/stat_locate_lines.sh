#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --locate ends at the user's own line

set -e -o pipefail

perf stat -e task-clock true 2>/dev/null || exit 2
perf check feature -q dwarf || exit 2

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

cat >prog.c <<END
#include <stdlib.h>
int main(void) { for (int i = 0; i < 5000000; i++) random(); }
END
cc -O2 -g prog.c -o prog || exit 2

HOME=$dir perf stat --locate -j ./prog 2>&1 | grep -o '"own-file": "[^"]*/prog.c", "own-line": 2,'
