// SPDX-License-Identifier: GPL-2.0
/* The kernel's time, for a user who may sample only the places where it is entered. */
#include <math.h>

#include "analysis/sites/sites.h"
#include "analysis/source/profile.h"
#include "evsel.h"

/* For about this long a returning system call has interrupts off. */
#define RETURN_NS	100
/* A minor fault takes 0.5 to 5 microseconds, so the few at a program's start explain little. */
#define MAX_FAULT_NS	10000

static bool is_fault(const struct hit *hit)
{
	return evsel__match(hit->evsel, SOFTWARE, SW_PAGE_FAULTS);
}

/* A tick that comes while the kernel returns, with interrupts off, lands just after the call. */
static bool is_return(struct sites *sites, const struct profile *profile, const struct hit *hit)
{
	struct spot spot = profile->spots[hit->spot];

	return !is_fault(hit) && code__waited_for(&sites->code, &spot) == INSTRUCTION__SYSCALL;
}

void sites__add_entries(struct sites *sites, const struct profile *profile, double kernel_ns)
{
	double faults = 0, returns = 0, fault_ns;

	for (int i = 0; i < profile->nr_hits; i++) {
		const struct hit *hit = &profile->hits[i];

		if (is_fault(hit))
			faults += hit->weight;
		else if (is_return(sites, profile, hit))
			returns += hit->weight;
	}
	fault_ns = fmin(faults * MAX_FAULT_NS, kernel_ns * faults / (faults + returns / RETURN_NS));
	for (int i = 0; i < profile->nr_hits; i++) {
		struct hit hit = profile->hits[i];

		if (is_fault(&hit))
			hit.weight *= fault_ns / faults;
		else if (is_return(sites, profile, &hit))
			hit.weight *= (kernel_ns - fault_ns) / returns;
		else
			continue;
		if (hit.weight > 0)
			sites__add(sites, profile, &hit, /*wait=*/NULL);
	}
	/* What no sample explains is still part of the whole. */
	sites->weight = kernel_ns;
}
