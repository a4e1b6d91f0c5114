# SPDX-License-Identifier: GPL-2.0
CFLAGS += -O2 -Wall $(KHDR_INCLUDES)
LOCAL_HDRS += pmu.h workloads.h

TEST_GEN_PROGS := stalls_test topdown_test
TEST_GEN_PROGS += counting_test
TEST_GEN_PROGS += bottleneck_test
TEST_PROGS := functions_test.sh
TEST_GEN_PROGS_EXTENDED := workload
TEST_PROGS_EXTENDED := report.sh
TEST_FILES := config settings

include ../lib.mk

$(TEST_GEN_PROGS) $(TEST_GEN_PROGS_EXTENDED): pmu.c workloads.c
