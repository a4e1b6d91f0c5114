/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_NEOVERSE_H
#define __PERF_ANALYSIS_NEOVERSE_H

struct cpu_model;
struct saved_layout;
struct saved_round;

/**
 * cpu_model__settle_neoverse() - Let saved counts say what a Neoverse's name leaves open.
 * @model: Changed to the core that the counts are from, where they decide it.
 * @layout: The layout.
 * @round: The counts.
 *
 * The N2 has 5 slots and the V2 has 8, but they share the tables "arm_neoverse_n2_v2". Before r0p3,
 * the N2 also counts one stalled slot too many in each cycle.
 *
 * Return: A sentence that says which was taken, or NULL if there is nothing to say.
 */
const char *cpu_model__settle_neoverse(struct cpu_model *model, const struct saved_layout *layout,
				       const struct saved_round *round);

#endif /* __PERF_ANALYSIS_NEOVERSE_H */
