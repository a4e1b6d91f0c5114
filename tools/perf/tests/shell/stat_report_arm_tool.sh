#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat report reads Arm's topdown-tool

set -e -o pipefail

printf 'Backend Bound.... 55.00%% slots\nRetiring......... 25.00%% slots\n' |
	perf stat report -i - 2>&1 | grep 'backend_bound  *55.0%'
