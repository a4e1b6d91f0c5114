// SPDX-License-Identifier: GPL-2.0
#include "analysis/run/usage.h"

#include <math.h>
#include <string.h>
#include <sys/resource.h>

#include "util/counts.h"
#include "util/evlist.h"
#include "util/evsel.h"

static long count_of(const struct rusage *usage, unsigned long long config)
{
	switch (config) {
	case PERF_COUNT_SW_PAGE_FAULTS:
		return usage->ru_minflt + usage->ru_majflt;
	case PERF_COUNT_SW_PAGE_FAULTS_MIN:
		return usage->ru_minflt;
	case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
		return usage->ru_majflt;
	case PERF_COUNT_SW_CONTEXT_SWITCHES:
		return usage->ru_nvcsw + usage->ru_nivcsw;
	default:
		return -1;
	}
}

bool usage__has(unsigned int type, unsigned long long config)
{
	return type == PERF_TYPE_SOFTWARE && count_of(&(struct rusage){}, config) >= 0;
}

double usage__unseen_faults(const struct rusage *usage, struct evlist *evlist)
{
	struct evsel *evsel;
	double most = 0;

	evlist__for_each_entry(evlist, evsel) {
		struct perf_counts *counts = evsel->prev_raw_counts ?: evsel->counts;
		const struct perf_event_attr *attr = &evsel->core.attr;

		if (evsel->fallenback_eacces && usage__has(attr->type, attr->config) &&
		    attr->config != PERF_COUNT_SW_CONTEXT_SWITCHES)
			most = fmax(most, count_of(usage, attr->config) -
					  (double)perf_counts(counts, 0, 0)->val);
	}
	return most;
}

void usage__amend(const struct rusage *usage, struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		struct perf_event_attr *attr = &evsel->core.attr;
		struct perf_counts_values *count;
		char *suffix;

		if (!evsel->fallenback_eacces || !usage__has(attr->type, attr->config))
			continue;
		/* The counter also has the faults that end in a signal. */
		count = perf_counts(evsel->counts, 0, 0);
		count->val = max_t(u64, count->val, count_of(usage, attr->config));
		/* Undo evsel__fallback(), which the next run will do again. */
		suffix = strrchr(evsel->name, 'u');
		suffix[suffix[-1] == ':' ? -1 : 0] = '\0';
		attr->exclude_kernel = 0;
		attr->exclude_hv = 0;
		evsel->fallenback_eacces = false;
	}
}
