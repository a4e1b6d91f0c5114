#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat -n --metric-only prints the times

set -e -o pipefail

perf stat -n --metric-only true 2>&1 | grep 'seconds time elapsed'
