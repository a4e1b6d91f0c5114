#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: help lists each option once, by job, where it works

set -e -o pipefail

# Asking for help exits with 129.
options() {
	{ perf "$@" -h 2>&1 || true; } | sed -nE 's/^ {4}(-., | {4})(--[a-z-]+).*/\2/p'
}

[ -z "$(options stat | sort | uniq -d)" ]
options stat | tr '\n' ' ' | grep -e '--against --warmup'
options stat report | grep -x -e --compare
[ "$(options stat | grep -cx -e --compare)" = 0 ]
[ "$(options stat report | grep -cx -e --against -e --locate)" = 0 ]
