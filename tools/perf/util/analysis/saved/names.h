/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SAVED_NAMES_H
#define __PERF_ANALYSIS_SAVED_NAMES_H

#include "util/hashmap.h"

/**
 * struct saved_names - The events or the places of a file, each kept once.
 * @items: In the order in which they came.
 * @nr: How many.
 * @last: The one that was found last.
 * @index: Of them all, by text and cgroup.
 */
struct saved_names {
	struct saved_name *items;
	int nr, last;
	struct hashmap index;
};

void saved_names__init(struct saved_names *names);
void saved_names__exit(struct saved_names *names);

/* The index of a name, which is added if it is new. */
int saved_names__find(struct saved_names *names, const char *text, const char *unit,
		      const char *cgroup);

#endif /* __PERF_ANALYSIS_SAVED_NAMES_H */
