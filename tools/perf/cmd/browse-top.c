// SPDX-License-Identifier: GPL-2.0
#include "browse-top.h"

#include <errno.h>
#include <string.h>

#include "analysis/core/this-machine.h"
#include "browse-state.h"
#include "cgroup.h"
#include "debug.h"
#include "env.h"
#include "evlist.h"
#include "options.h"
#include "sort.h"
#include "stat.h"
#include "top.h"
#include "topdown-samples.h"
#include "util/session.h"

/* The argument of a -G that came before any event. */
static const char *early_cgroup;

int browse_top__parse_cgroups(const struct option *opt, const char *names, int unset)
{
	if (evlist__nr_entries(*(struct evlist **)opt->value))
		return parse_cgroups(opt, names, unset);
	early_cgroup = names;
	return 0;
}

int browse_top__add_events(struct perf_top *top)
{
	struct option opt = { .value = &top->evlist };

	analysis_options.topdown |= stat_config.topdown_level > 0;
	if (!analysis_options.topdown && early_cgroup) {
		pr_err("must define events before cgroups\n");
		return -EINVAL;
	}
	if (!analysis_options.topdown)
		return 0;
	if (evlist__nr_entries(top->evlist)) {
		pr_err("-e cannot be used with --topdown: the list is of its own events only\n");
		return -EINVAL;
	}
	if (early_cgroup && strchr(early_cgroup, ',')) {
		pr_err("-G takes one cgroup here. For several, use --all-cgroups --sort cgroup,sym\n");
		return -EINVAL;
	}
	if (record_topdown__add_events(top->evlist, &top->record_opts))
		return -EINVAL;
	if (early_cgroup && parse_cgroups(&opt, early_cgroup, /*unset=*/0))
		return -EINVAL;
	browse__enable();
	sort_order = sort_order ?: "sym,dso";
	return 0;
}

int browse_top__open(struct perf_top *top)
{
	struct readings host = {};

	if (!browse.enabled)
		return 0;
	/* The session has no header to say what the machine is. */
	readings__describe_host(&host, &stat_config);
	analysis_options.model = host.model;
	analysis_options.smt = host.smt;
	perf_env__read_pmu_mappings(perf_session__env(top->session));
	if (browse__open(top->session))
		return -EINVAL;
	top->sym_evsel = browse.list;
	return browse__update();
}
