/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PATH_INSTANCES_H
#define __PERF_ANALYSIS_PATH_INSTANCES_H

#include <linux/types.h>

struct path;
struct spans;
struct trace_mark;

/* One mark, and its time less what probes took. */
struct instance {
	const struct trace_mark *mark;
	u64 ns;
};

/*
 * Add the instances of the region @name, or with NULL of all, to an empty array; and return how
 * many there are. If the program marked none, they are of its requests, which @requests then gets.
 * The caller frees both arrays.
 */
int spans__find_instances(const struct spans *spans, const char *name, struct instance **instances,
			  struct trace_mark **requests, int *nr_requests);

/*
 * As path__init(), but of the time in the region @name unless that is NULL. Returns NULL; or, with
 * the path of the whole run, a message that lists the names that there are, for the caller to free.
 */
char *path__init_region(struct path *path, const struct spans *spans, const char *name);

#endif /* __PERF_ANALYSIS_PATH_INSTANCES_H */
