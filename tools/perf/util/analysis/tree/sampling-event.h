/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SAMPLING_EVENT_H
#define __PERF_ANALYSIS_SAMPLING_EVENT_H

#include <stdbool.h>

struct strbuf;
struct topdown_tree;

/**
 * topdown__sampling_event() - Find the event whose samples show where a node's cost arises.
 * @tree: The tree.
 * @node: The node. If the table names no event for it, its nearest ancestor's is taken.
 * @precise: Ask for a precise one, where the event can be.
 * @event: Gets it, as -e takes it.
 *
 * Return: The node whose event it is, or -1.
 */
int topdown__sampling_event(const struct topdown_tree *tree, int node, bool precise,
			    struct strbuf *event);

#endif /* __PERF_ANALYSIS_SAMPLING_EVENT_H */
