/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PRINT_SITES_H
#define __PERF_ANALYSIS_PRINT_SITES_H

#include <stdbool.h>
#include <stdio.h>

struct location;
struct printer;
struct site;
struct sites;

/* The answer of --locate. */

/* As text. */
void print_location(struct printer *p, const struct location *location);
/* A site with its share of @whole, its source, its route and its why; @with_cure, what helps. */
void print_site(FILE *out, const struct location *location, const struct site *site, double whole,
		bool with_cure);
/* One of @sites, as the members of a JSON object. @share is the key of its part of @whole. */
void print_site_fields(const struct printer *p, const struct location *location,
		       const struct sites *sites, const struct site *site, const char *share,
		       double whole);
/* As members of a JSON object that already has one, and as elements of its "findings". */
void print_location_json(const struct printer *p, const struct location *location);
void print_location_notes_json(const struct printer *p, const struct location *location,
			       bool first);
/* As a line of JSON of its own. */
void print_location_line(const struct printer *p, const struct location *location);

#endif /* __PERF_ANALYSIS_PRINT_SITES_H */
