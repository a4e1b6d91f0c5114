/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_HIST_WEIGHTS_H
#define __PERF_HIST_WEIGHTS_H

/**
 * struct hist_weights - The samples of each event, in an entry that has those of several.
 * @nr: How many events.
 * @of: By event, the sum of its samples' periods and that of their squares. The second is the
 *      variance of the first, and stays so when old samples are made to count for less.
 *
 * NULL stands for no samples. Release one with free().
 */
struct hist_weights {
	int nr;
	struct hist_weight {
		double period, squares;
	} of[];
};

/* Add a sample of @event, which is one of @nr. Returns 0 or -ENOMEM. */
int hist_weights__add_sample(struct hist_weights **weights, int nr, int event, double period);

/* How many samples of equal weight would have the same relative error. */
long hist_weight__samples(const struct hist_weight *weight);

/* Add all of @more. Returns 0 or -ENOMEM. */
int hist_weights__add(struct hist_weights **weights, const struct hist_weights *more);

/* Make each sample so far count for 7/8 of what it did, as hists__decay_entries() does. */
void hist_weights__decay(struct hist_weights *weights);

#endif /* __PERF_HIST_WEIGHTS_H */
