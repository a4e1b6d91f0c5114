// SPDX-License-Identifier: GPL-2.0
#include "analysis/core/this-machine.h"

#include <string.h>

#include "analysis/core/readings.h"
#include "cgroup.h"
#include "smt.h"
#include "stat.h"

void readings__describe_host(struct readings *r, const struct perf_stat_config *config)
{
	cpu_model__init_host(&r->model);
	r->on_host = true;
	r->smt = smt_on() ? SMT__ON : SMT__OFF;
	r->per_task = config->aggr_mode == AGGR_THREAD ||
		      (!config->system_wide && !config->user_requested_cpu_list);
	r->siblings_measured = r->smt == SMT__OFF ||
			       (!r->per_task &&
				core_wide(config->system_wide, config->user_requested_cpu_list));
	/* The two threads of a core need not be in the same cgroup, unless that is the root. */
	r->whole_cores = r->smt == SMT__OFF ||
			 (r->siblings_measured && config->aggr_mode != AGGR_NONE &&
			  (config->cgroup_list ? !strcmp(config->cgroup_list, "/") : !nr_cgroups));
}
