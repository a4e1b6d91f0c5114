#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf annotate: no control characters from names or sources

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.annotate.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

red=$'\033[31m'
echo "int main(void) { for (volatile int i = 0; i < 5e7; i++); } /* $red */" >"a$red.c"
cc -g -o "spin$red" "a$red.c" || exit 2
perf record -q -N -e cpu-clock:u -o data "./spin$red" || exit 2

for format in --stdio --stdio2; do
	perf annotate "$format" --source --print-line --stdio-color never -i data main >out
	grep -F 'spin?[31m' out
	[ "$(grep -c $'\033' out)" = 0 ]
done
