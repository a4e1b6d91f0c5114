// SPDX-License-Identifier: GPL-2.0
#include "hist-weights.h"

#include <errno.h>
#include <math.h>
#include <linux/zalloc.h>

#define DECAY (7.0 / 8)

static int hist_weights__findnew(struct hist_weights **weights, int nr)
{
	if (!*weights)
		*weights = zalloc(sizeof(**weights) + nr * sizeof(struct hist_weight));
	if (!*weights)
		return -ENOMEM;
	(*weights)->nr = nr;
	return 0;
}

int hist_weights__add_sample(struct hist_weights **weights, int nr, int event, double period)
{
	if (hist_weights__findnew(weights, nr))
		return -ENOMEM;
	(*weights)->of[event].period += period;
	(*weights)->of[event].squares += period * period;
	return 0;
}

long hist_weight__samples(const struct hist_weight *weight)
{
	if (!weight->squares)
		return 0;
	return lround(weight->period * weight->period / weight->squares);
}

int hist_weights__add(struct hist_weights **weights, const struct hist_weights *more)
{
	if (!more)
		return 0;
	if (hist_weights__findnew(weights, more->nr))
		return -ENOMEM;
	for (int i = 0; i < more->nr; i++) {
		(*weights)->of[i].period += more->of[i].period;
		(*weights)->of[i].squares += more->of[i].squares;
	}
	return 0;
}

void hist_weights__decay(struct hist_weights *weights)
{
	for (int i = 0; weights && i < weights->nr; i++) {
		weights->of[i].period *= DECAY;
		weights->of[i].squares *= DECAY * DECAY;
	}
}
