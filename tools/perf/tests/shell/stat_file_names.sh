#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: the bytes of a file name do not steer the terminal

set -e -o pipefail

dir=$(mktemp -d /tmp/__perf_test.stat.XXXXX)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

perf stat -e page-faults true 2>/dev/null || exit 2

name=$'a\e]0;b\a'

# It is named, with a '?' for each control character.
named() {
	perf stat "$@" >out 2>&1 || true
	grep -F 'a?]0;b?' out
	! grep $'\e' out
}

named report "$name"
echo '900,,page-faults,1000000,100.00,,' | tee counts >"$name"
named report "$name" counts
named report -o "$name" "$name"
printf '9,,page-fau' >>"$name"
named report "$name" --fail-if 'page-faults > 1'

ln -sf /bin/sh "$name"
# shellcheck disable=SC2016 # That shell expands it.
named -e page-faults "./$name" -c 'kill $$'
