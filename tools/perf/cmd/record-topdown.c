// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <math.h>

#include "analysis/core/this-machine.h"
#include "analysis/measure/host.h"
#include "analysis/tree/view.h"
#include "debug.h"
#include "options.h"
#include "record.h"
#include "stat.h"
#include "topdown-samples.h"

#define USUAL_HZ		3e9
/* That of a plain 'perf record'. */
#define USUAL_FREQUENCY		4000
/* For each sample of cycles, the other events of level 1 take about three between them. */
#define SAMPLES_PER_PERIOD	4

int record_topdown__add_events(struct evlist *evlist, const struct record_opts *opts)
{
	struct perf_stat_config config = { .system_wide = opts->target.system_wide };
	double frequency = opts->user_freq != UINT_MAX ? opts->user_freq : USUAL_FREQUENCY;
	struct readings host = {};
	struct request request = { .topdown = true, .level = stat_config.topdown_level ?: 1 };
	struct plan plan;
	int err;

	if (!analysis_options.topdown) {
		if (stat_config.topdown_level)
			pr_warning("# --td-level has no effect without --topdown\n");
		return 0;
	}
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
