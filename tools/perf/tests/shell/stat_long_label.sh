#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat prints its metrics to the right of the longest label

set -e -o pipefail

perf stat -e page-faults true 2>/dev/null || exit 2

label=a_label_that_is_far_longer_than_its_column_was
perf stat -M CPUs_utilized -e "software/config=2,name=$label/" true 2>&1 |
	awk -v label=$label '
		index($0, label) { end = index($0, label) + length(label) }
		/CPUs_utilized/ { mark = index($0, "#") }
		END { exit !(end && mark > end) }'
