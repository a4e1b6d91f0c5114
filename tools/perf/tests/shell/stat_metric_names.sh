#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat -M suggests names

set -e -o pipefail

output=$(perf stat -M CPUs_utilised true 2>&1) && exit 1
grep CPUs_utilized <<<"$output"
