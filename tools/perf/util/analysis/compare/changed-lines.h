/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_CHANGED_LINES_H
#define __PERF_ANALYSIS_CHANGED_LINES_H

#include "analysis/sites/sites.h"

struct function_diff;
struct recording;

/* The user's own lines behind the largest changes of a comparison by function. */

#define CHANGED_LINES__FUNCTIONS 5

/**
 * struct changed_lines - A zeroed one is empty.
 * @sites: By changed function from the largest down, then side.
 */
struct changed_lines {
	struct sites sites[CHANGED_LINES__FUNCTIONS][2];
};

/* Add a recording of one @side of @diff. It need not be one of those that were compared. */
void changed_lines__add(struct changed_lines *lines, struct function_diff *diff, int side,
			const struct recording *rec);

/* Give the rows of @diff their lines, and free @lines. */
void changed_lines__finish(struct changed_lines *lines, struct function_diff *diff);

#endif /* __PERF_ANALYSIS_CHANGED_LINES_H */
