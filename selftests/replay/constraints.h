/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_CONSTRAINTS_H
#define __PERF_ANALYSIS_CONSTRAINTS_H

#include "table.h"

/* The x86 and Arm drivers' rules for which events can be on the counters at once. */

#define ANY_THREAD	0x200000ULL
#define SLOTS		0x400
#define ARM_CYCLES	0x11
#define FIXED_CYCLES	1
#define ATOM_TYPE	10		/* as in the script "machine" */

bool is_amd(void);
bool is_arm(void);
bool is_core(const struct row *key);
bool is_perf_metric(const struct row *key);

/* The encoding that the driver maps a PERF_COUNT_HW_* event to, or 0. */
__u64 generic_encoding(__u64 event);

/* Which of the fixed counters can count it, or -1. */
int fixed_counter(const struct row *key);

/* With @watchdog, one cycles event is there already. Any number fit if the table sets no limit. */
bool events_fit(const struct row *const *keys, int nr, bool watchdog);

#endif /* __PERF_ANALYSIS_CONSTRAINTS_H */
