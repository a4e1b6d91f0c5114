#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: a picture or an export replaces only its own kind

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf stat -e task-clock true 2>/dev/null || exit 2
for option in --svg --prometheus; do
	echo precious >file
	perf stat --wall-clock $option file touch ran 2>err && exit 1
	grep -e "$option would replace file" err
	[ "$(cat file)" = precious ]
	[ ! -e ran ]

	: >file
	perf stat --wall-clock $option file true
	[ -s file ]
	perf stat --wall-clock $option file true
done
