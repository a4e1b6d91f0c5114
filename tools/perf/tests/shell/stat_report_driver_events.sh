#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat report: top-down from the driver's events alone

set -e -o pipefail

[ "$(uname -m)" = x86_64 ] || exit 2

for cpu in snowridgex:cpu clearwaterforest:cpu pantherlake:cpu_core novalake:cpu_atom \
	arrowlake:cpu_lowpower alderlake:cpu_atom; do
	printf "%s000000 ${cpu#*:}/topdown-%s/\n" \
		200 fe-bound 100 bad-spec 400 be-bound 300 retiring |
		perf stat report -i - --topdown -x, --cpu-model "${cpu%:*}" 2>&1 |
		grep '^20.0,10.0,40.0,30.0'
done
