#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: a picture or an export replaces only its own kind

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

echo '# 55.0 % tma_backend_bound' >saved
for option in --svg --prometheus; do
	echo precious >file
	perf stat $option file touch ran 2>err && exit 1
	grep -e "$option would replace file" err
	[ "$(cat file)" = precious ]
	[ ! -e ran ]

	: >file
	perf stat report $option file saved
	[ -s file ]
	perf stat report $option file saved
done
