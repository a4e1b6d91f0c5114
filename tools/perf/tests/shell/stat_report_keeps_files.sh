#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat report: a refusal or a replacement loses nothing

set -e -o pipefail

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

echo '900,,page-faults,1000000,100.00,,' >counts
echo kept >output
perf stat report -o output missing counts && exit 1
[ "$(cat output)" = kept ]

perf stat report -o output counts
grep page-faults output
grep kept output && exit 1
exit 0
