/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SAVED_SHARES_H
#define __PERF_ANALYSIS_SAVED_SHARES_H

#include <stdbool.h>

struct saved_parser;
struct saved_row;

/* What the readers of a sender's percentages share. */

/* Write the tables' bare name for a node's title. @synonym: "frontend" will do. False if none. */
bool saved__node_name(char *key, const char *text, bool synonym);

/* "25.1", "-0.0" or "25,1%?"; or NaN. */
double saved__percentage(struct saved_parser *parser, const char *text);

void saved_parser__emit_share(struct saved_parser *parser, const struct saved_row *place,
			      const char *key, double value);

#endif /* __PERF_ANALYSIS_SAVED_SHARES_H */
