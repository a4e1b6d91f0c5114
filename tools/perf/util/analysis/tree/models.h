/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_MODELS_H
#define __PERF_ANALYSIS_MODELS_H

#include <stdbool.h>

struct cpu_model;
struct model;
struct request;

/*
 * From the pmu-events tables to the model of a top-down tree. Its nodes, formulas, thresholds and
 * parents are those of the groups TopdownL1 to L6, or AMD's PipelineL1 and L2, and
 * "<parent>_group".
 */

/* Those that a command has compiled so far. A zeroed one is empty. */
struct models {
	struct tree_model *items;
	int nr;
};

/**
 * models__get() - Find the model of a tree, and compile it if it is not there yet.
 * @models: Owns it.
 * @cpu: The CPU.
 * @pmu: Empty unless the CPU is hybrid.
 * @general: See struct model.
 * @request: It has at least the levels and the causes that this asks for.
 *
 * Return: A model whose metrics start with the nodes, each before its children and siblings in a
 * fixed order. It has none if the PMU has no tree.
 */
const struct model *models__get(struct models *models, const struct cpu_model *cpu, const char *pmu,
				bool general, const struct request *request);

void models__exit(struct models *models);

#endif /* __PERF_ANALYSIS_MODELS_H */
