#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# --list-opts lists the options of a parent table

set -e -o pipefail

grep -e --input <<<"$(perf sched latency --list-opts)"
# This one has no option of its own.
grep -e --config <<<"$(perf daemon stop --list-opts)"
