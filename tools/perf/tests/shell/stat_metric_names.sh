#!/bin/bash
# perf stat -M suggests names
# SPDX-License-Identifier: GPL-2.0

set -e -o pipefail

output=$(perf stat -M CPUs_utilised true 2>&1) && exit 1
grep CPUs_utilized <<<"$output"
