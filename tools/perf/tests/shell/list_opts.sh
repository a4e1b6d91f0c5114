#!/bin/bash
# --list-opts lists the options of a parent table
# SPDX-License-Identifier: GPL-2.0

set -e -o pipefail

perf sched latency --list-opts | grep -e --input
