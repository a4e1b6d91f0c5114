/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SAVED_MODEL_H
#define __PERF_ANALYSIS_SAVED_MODEL_H

#include "analysis/event/cpu-model.h"

struct saved_layout;
struct saved_round;

/*
 * Find the CPU from the names in a round, where those and the numbers leave no doubt that
 * matters. A sender's shares alone give a model with tables and no id. False if there is no
 * telling.
 */
bool cpu_model__infer(struct cpu_model *model, const struct saved_layout *layout,
		      const struct saved_round *round);

#endif /* __PERF_ANALYSIS_SAVED_MODEL_H */
