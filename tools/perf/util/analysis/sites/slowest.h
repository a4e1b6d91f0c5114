/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SITES_SLOWEST_H
#define __PERF_ANALYSIS_SITES_SLOWEST_H

#include "analysis/path/instances.h"

struct slowest;

/* Of the instances of one region, from the shortest up. NULL if they differ only by noise. */
struct slowest *slowest__new(const struct spans *spans, const struct instance *sorted, int nr);
void slowest__delete(struct slowest *slowest);

#endif /* __PERF_ANALYSIS_SITES_SLOWEST_H */
