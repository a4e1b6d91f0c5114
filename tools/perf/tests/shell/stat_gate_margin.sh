#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat: a gate that passes says by what margin

set -e -o pipefail

echo '900,,page-faults,1000000,100.00,,' |
	perf stat report -i - --fail-if 'page-faults > 1000' 2>&1 |
	grep "Passed 'page-faults > 1000': page-faults is 900, 100 under the limit"
