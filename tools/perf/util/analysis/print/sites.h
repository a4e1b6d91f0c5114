/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PRINT_SITES_H
#define __PERF_ANALYSIS_PRINT_SITES_H

#include <stdbool.h>
#include <stdio.h>

struct location;
struct printer;

/* The answer of --locate. */

/* As text. */
void print_location(struct printer *p, const struct location *location);
/* As members of a JSON object that already has one, and as elements of its "findings". */
void print_location_json(const struct printer *p, const struct location *location);
void print_location_notes_json(const struct printer *p, const struct location *location,
			       bool first);
/* As a line of JSON of its own. */
void print_location_line(const struct printer *p, const struct location *location);

#endif /* __PERF_ANALYSIS_PRINT_SITES_H */
