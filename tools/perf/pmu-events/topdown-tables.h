/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_TOPDOWN_TABLES_H
#define __PERF_ANALYSIS_TOPDOWN_TABLES_H

/*
 * What the metric tables do not say of top-down nodes. Names have no "tma_", and lists end in NULL.
 */

/**
 * struct topdown_unit - What some nodes are a share of.
 * @domain: "slots", "cycles", "stalls" or "uops".
 * @nodes: Their names, separated by ';'.
 */
struct topdown_unit {
	const char *domain, *nodes;
};

extern const struct topdown_unit topdown_units[];

/**
 * struct topdown_hint - What programmers usually change.
 * @nodes: The nodes that it is for, separated by ';'.
 * @text: A sentence or two.
 */
struct topdown_hint {
	const char *nodes, *text;
};

extern const struct topdown_hint topdown_hints[];

/**
 * struct topdown_cause - One of the tma_bottleneck_* metrics.
 * @name: Without that prefix.
 * @title: In plain words.
 * @nodes: The nodes that it is mostly made of; NULL for the work that has to be done.
 */
struct topdown_cause {
	const char *name, *title, *nodes;
};

extern const struct topdown_cause topdown_causes[];

#endif /* __PERF_ANALYSIS_TOPDOWN_TABLES_H */
