// SPDX-License-Identifier: GPL-2.0
#include "constraints.h"

#include <stdlib.h>
#include <string.h>

#define LOW_COUNTERS 4

static char first_of_cpuid(void)
{
	static const char *cpuid;

	cpuid = cpuid ?: getenv("PERF_CPUID") ?: "";
	return *cpuid;
}

bool is_amd(void)
{
	return first_of_cpuid() == 'A';
}

bool is_arm(void)
{
	return first_of_cpuid() == '0';
}

static bool is_intel(void)
{
	return !is_amd() && !is_arm();
}

__u64 generic_encoding(__u64 event)
{
	const __u64 width = table__get()->stall_width;
	const __u64 intel[PERF_COUNT_HW_MAX] = {
		0x3c, 0xc0, 0x4f2e, 0x412e, 0xc4, 0xc5, 0x13c,
		width ? 0x19c | width << 24 : 0, width ? 0x40004a3 : 0, 0x300,
	};
	const __u64 amd[PERF_COUNT_HW_MAX] = { 0x76, 0xc0, 0xff60, 0x964, 0xc2, 0xc3 };
	const __u64 arm[PERF_COUNT_HW_MAX] = {
		ARM_CYCLES, 0x08, 0x04, 0x03, 0x21, 0x10, 0x1d, 0x23, 0x24,
	};

	if (event >= PERF_COUNT_HW_MAX)
		return 0;
	if (is_arm())
		return arm[event];
	return is_amd() ? amd[event] : intel[event];
}

bool is_core(const struct row *key)
{
	return key->type == PERF_TYPE_RAW || key->type == PERF_TYPE_HW_CACHE;
}

bool is_perf_metric(const struct row *key)
{
	return is_intel() && key->type == PERF_TYPE_RAW && (key->config & ~0x700ULL) == 0x8000;
}

int fixed_counter(const struct row *key)
{
	static const __u64 events[] = { 0xc0, 0x3c, 0x300, SLOTS };

	if (is_arm() && key->type == PERF_TYPE_RAW && key->config == ARM_CYCLES)
		return FIXED_CYCLES;
	for (int i = 0; i < 4 && is_intel() && key->type == PERF_TYPE_RAW; i++) {
		if ((key->config & ~ANY_THREAD) == events[i])
			return i;
	}
	return -1;
}

/* Those that only counters 0 to 3 can count, on all of Intel's big cores that have eight. */
static bool needs_low_counter(const struct row *key)
{
	int code = key->config & 0xff;

	return is_intel() && key->pmu < ATOM_TYPE && code >= 0xd0 && code <= 0xd2;
}

static bool is_offcore(const struct row *key)
{
	return (key->config & 0xff) == 0xb7 || (key->config & 0xff) == 0x2a;
}

bool events_fit(const struct row *const *keys, int nr, bool watchdog)
{
	int general = watchdog && is_amd(), low = 0, offcore = 0, frontend = 0;
	int fixed[4] = { 0, watchdog };

	for (int i = 0; i < nr; i++) {
		int counter = fixed_counter(keys[i]);
		bool own_register = keys[i]->config1;

		if (!is_core(keys[i]) || is_perf_metric(keys[i]) ||
		    (counter >= 0 && !fixed[counter]++))
			continue;
		for (int j = 0; j < i; j++)
			own_register &= keys[j]->config1 != keys[i]->config1;
		general++;
		low += needs_low_counter(keys[i]);
		offcore += own_register && is_offcore(keys[i]);
		frontend += own_register && !is_offcore(keys[i]);
	}
	return !table__get()->counters || (general <= table__get()->counters &&
					   low <= LOW_COUNTERS && offcore <= 2 && frontend <= 1);
}
