#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat --locate names the line of a Python script

set -e -o pipefail

perf check feature -q libelf || exit 2
python3 -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' || exit 2

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

cat >retry.py <<END
import time
time.sleep(0.5)
END

perf stat --locate -j python3 retry.py 2>&1 | grep -o '"own-file": "[^"]*/retry.py", "own-line": 2,'
