// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <math.h>
#include <string.h>
#include <internal/xyarray.h>
#include <perf/evsel.h>

#include "analysis/core/readings.h"
#include "analysis/measure/host.h"
#include "analysis/tree/view.h"
#include "cgroup.h"
#include "cmd/options/options.h"
#include "cmd/samples/topdown.h"
#include "debug.h"
#include "event.h"
#include "evlist.h"
#include "evsel.h"
#include "record.h"
#include "sample.h"
#include "stat.h"

#define USUAL_HZ		3e9
/* That of a plain 'perf record'. */
#define USUAL_FREQUENCY		4000
/* For each sample of cycles, the other events of level 1 take about three between them. */
#define SAMPLES_PER_PERIOD	4

/* The argument of a -G that came before any event: those of our options are added later. */
static const char *early_cgroup;

int parse_cgroups_early(const struct option *opt, const char *names, int unset)
{
	if (evlist__nr_entries(*(struct evlist **)opt->value))
		return parse_cgroups(opt, names, unset);
	early_cgroup = names;
	return 0;
}

int record_topdown__parse_cgroups(const struct option *opt, const char *names, int unset)
{
	if (analysis_options.topdown)
		return parse_cgroups_early(opt, names, unset);
	return parse_cgroups(opt, names, unset);
}

static int add_tree_events(struct evlist *evlist, const struct record_opts *opts)
{
	struct perf_stat_config config = { .system_wide = opts->target.system_wide };
	double frequency = opts->user_freq != UINT_MAX ? opts->user_freq : USUAL_FREQUENCY;
	struct readings host = {};
	struct request request = { .topdown = true, .level = stat_config.topdown_level ?: 1 };
	struct plan plan;
	int err;

	if (stat_config.topdown_level > 2) {
		pr_err("--td-level is 1 or 2 here: deeper levels need more events than can be sampled. 'perf stat --locate' goes all the way down\n");
		return -1;
	}
	readings__describe_host(&host, &config);
	plan = host__plan(&host, &opts->target);
	plan.period = opts->user_interval;
	if (opts->user_interval == ULLONG_MAX)
		plan.period = USUAL_HZ * SAMPLES_PER_PERIOD / fmax(frequency, 1);
	plan.period = plan.period ?: 1;
	err = host__add_events(evlist, &plan, &request);
	plan__exit(&plan);
	return err;
}

int record_topdown__add_events(struct evlist *evlist, const struct record_opts *opts)
{
	if (early_cgroup && !analysis_options.topdown && !analysis_options.wall_clock) {
		pr_err("must define events before cgroups\n");
		return -1;
	}
	if (early_cgroup && (strchr(early_cgroup, ',') || !target__has_cpu(&opts->target))) {
		pr_err("-G takes one cgroup here, and only in system-wide mode. For several, use --all-cgroups and sort by cgroup\n");
		return -1;
	}
	if (analysis_options.topdown && add_tree_events(evlist, opts))
		return -1;
	if (!analysis_options.topdown && stat_config.topdown_level)
		pr_warning("# --td-level has no effect without --topdown\n");
	if (!early_cgroup)
		return 0;
	return parse_cgroups(&(struct option){ .value = &evlist }, early_cgroup, /*unset=*/0);
}

/* The counts of tasks that have exited are in those of the events that they inherited from. */
static int read_total(struct evsel *evsel, __u64 *total)
{
	*total = 0;
	for (int cpu = 0; cpu < (int)xyarray__max_x(evsel->core.fd); cpu++) {
		for (int thread = 0; thread < (int)xyarray__max_y(evsel->core.fd); thread++) {
			struct perf_counts_values count;

			if (perf_evsel__read(&evsel->core, cpu, thread, &count))
				return -1;
			*total += count.val;
		}
	}
	return 0;
}

static int write_count(struct evsel *evsel, const struct perf_tool *tool,
		       perf_event__handler_t write)
{
	union perf_event event = {
		.read = { .header.type = PERF_RECORD_READ, .pid = UINT32_MAX, .tid = UINT32_MAX },
	};
	/* The value is followed by what the read format has of times, id and lost samples. */
	u64 format = evsel->core.attr.read_format;
	__u64 *end = (void *)&event + offsetof(struct perf_record_read, time_enabled);
	struct perf_sample sample;

	if (!evsel->core.fd || !evsel->core.ids || format & PERF_FORMAT_GROUP ||
	    read_total(evsel, &event.read.value))
		return 0;
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		end++;
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		end++;
	if (format & PERF_FORMAT_ID)
		*end++ = evsel->core.id[0];
	if (format & PERF_FORMAT_LOST)
		end++;
	perf_sample__init(&sample, /*all=*/true);
	sample.id = evsel->core.id[0];
	event.header.size = (void *)end - (void *)&event +
			    perf_event__synthesize_id_sample(end, evsel->core.attr.sample_type,
							     &sample);
	perf_sample__exit(&sample);
	return write(tool, &event, NULL, NULL);
}

int record_topdown__write_counts(struct evlist *evlist, const struct perf_tool *tool,
				 perf_event__handler_t write)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (analysis_options.topdown && write_count(evsel, tool, write))
			return -1;
	}
	return 0;
}
