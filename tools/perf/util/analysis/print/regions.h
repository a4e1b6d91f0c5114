/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PRINT_REGIONS_H
#define __PERF_ANALYSIS_PRINT_REGIONS_H

struct location;
struct printer;

/* The regions of a location: a table, what their slowest instances had, and the unread marks. */
void print_regions(const struct printer *p, const struct location *location);
/* As the members "regions" and "unread-marks" of a JSON object that already has one. */
void print_regions_json(const struct printer *p, const struct location *location);

#endif /* __PERF_ANALYSIS_PRINT_REGIONS_H */
