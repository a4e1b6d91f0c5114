#!/bin/bash
# --list-opts lists the options of a parent table
# SPDX-License-Identifier: GPL-2.0

set -e -o pipefail

grep -e --input <<<"$(perf sched latency --list-opts)"
