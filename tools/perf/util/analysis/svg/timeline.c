// SPDX-License-Identifier: GPL-2.0
/* Level 1 over time: as bands for the whole, and as a heat map of its scopes. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/svg/parts.h"
#include "analysis/tree/topdown.h"
#include "util/format.h"

#define CHART_HEIGHT	300
#define AXIS_WIDTH	70
#define MAX_STEPS	512
#define MAX_HEAT_STEPS	128

static void merge_step(struct strip_step *into, const struct strip_step *next)
{
	into->end = next->end;
	into->weight += next->weight;
	for (int i = 0; i < SVG__NR_BANDS; i++)
		into->bands[i] += next->bands[i];
}

static void add_step(struct strip *t, struct strip_step step, double seconds, int most)
{
	t->steps = t->steps ?: must_alloc(most, sizeof(*t->steps));
	step.start = t->nr ? t->steps[t->nr - 1].end : 0;
	step.end = step.start + fmax(seconds, 0);
	if (t->nr && t->filled <= t->stride) {
		merge_step(&t->steps[t->nr - 1], &step);
		t->filled++;
		return;
	}
	if (t->nr == most) {
		for (int i = 0; i < t->nr / 2; i++) {
			t->steps[i] = t->steps[2 * i];
			merge_step(&t->steps[i], &t->steps[2 * i + 1]);
		}
		t->nr /= 2;
		t->stride = 2 * t->stride + 1;
	}
	t->steps[t->nr++] = step;
	t->filled = 1;
}

static struct strip_step step_of(const struct topdown *topdown, int scope)
{
	struct strip_step step = {};

	for (const struct topdown_tree *tree = topdown->trees;
	     tree < topdown->trees + topdown->nr_trees; tree++) {
		const struct topdown_outcome *outcome = &tree->outcomes[scope];
		double weight = isnan(outcome->cycles) ? 1 : outcome->cycles;

		if (outcome->verdict == VERDICT__UNAVAILABLE)
			continue;
		step.weight += weight;
		if (isnan(topdown__value(tree, 0, scope)->value) || !isnan(outcome->rest))
			step.bands[BAND__WITHHELD] +=
				weight * (isnan(outcome->rest) ? 100 : outcome->rest);
		svg__add_bands(tree, scope, weight, step.bands);
	}
	return step;
}

void timeline__add(struct timeline *t, const struct topdown *topdown)
{
	const struct readings *r = &topdown->result->readings;
	struct strip_step whole = {};

	for (int i = 0; !t->whole.nr && r->nr_scopes > 1 && r->scopes->kind != SCOPE__THREAD &&
	     i < r->nr_scopes; i++)
		array__add(t->scopes, t->nr_scopes)->name = must_strdup(r->scopes[i].name);
	for (int scope = 0; scope < r->nr_scopes; scope++) {
		struct strip_step step = step_of(topdown, scope);

		merge_step(&whole, &step);
		if (t->nr_scopes == r->nr_scopes)
			add_step(&t->scopes[scope], step, r->seconds, MAX_HEAT_STEPS);
	}
	add_step(&t->whole, whole, r->seconds, MAX_STEPS);
}

void timeline__exit(struct timeline *t)
{
	for (int i = 0; i < t->nr_scopes; i++) {
		free(t->scopes[i].name);
		free(t->scopes[i].steps);
	}
	free(t->scopes);
	free(t->whole.steps);
}

/* A cell has the colour of its largest share, and is the paler the smaller that is. */
static void draw_cell(FILE *out, const struct strip *strip, const struct strip_step *step,
		      double unit, double y, double height)
{
	int band = 0;

	for (int i = 0; i < SVG__NR_BANDS; i++)
		band = step->bands[i] > step->bands[band] ? i : band;
	fprintf(out,
		"<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\" fill-opacity=\"%.2f\" shape-rendering=\"crispEdges\"><title>",
		MARGIN + AXIS_WIDTH + step->start * unit, y, (step->end - step->start) * unit,
		height, svg_bands[band].fill, fmin(step->bands[band] / step->weight / 80, 1));
	format__xml(out, strip->name);
	fprintf(out, " at %.3f s, %s %.0f%%</title></rect>\n", step->end, svg_bands[band].name,
		step->bands[band] / step->weight);
}

static double draw_heat_map(FILE *out, const struct timeline *t, double y)
{
	double unit = (CHART_WIDTH - AXIS_WIDTH) / (t->whole.steps[t->whole.nr - 1].end ?: 1);
	double height = fmin(14, fmax(2, 700.0 / t->nr_scopes));

	for (int i = 0; i < t->nr_scopes; i++, y += height) {
		const struct strip *strip = &t->scopes[i];

		if (i % lround(ceil(14 / height)) == 0)
			svg__text(out, MARGIN + AXIS_WIDTH - 4, y + 11, " text-anchor=\"end\"",
				  "%s", strip->name);
		for (int at = 0; at < strip->nr; at++) {
			if (strip->steps[at].weight)
				draw_cell(out, strip, &strip->steps[at], unit, y, height);
		}
	}
	return y + 12;
}

static double draw_bands(FILE *out, const struct strip *t, double y)
{
	double end = t->steps[t->nr - 1].end ?: 1, unit = (CHART_WIDTH - AXIS_WIDTH) / end;

	for (const struct strip_step *step = t->steps; step < t->steps + t->nr; step++) {
		double top = y, sum = 0;

		for (int i = 0; i < SVG__NR_BANDS; i++)
			sum += step->bands[i];
		for (int i = 0; i < SVG__NR_BANDS; i++) {
			if (!step->bands[i])
				continue;
			fprintf(out,
				"<rect x=\"%.2f\" y=\"%.1f\" width=\"%.2f\" height=\"%.1f\" fill=\"%s\" shape-rendering=\"crispEdges\"><title>%.3f to %.3f s: %s %.1f%%</title></rect>\n",
				MARGIN + AXIS_WIDTH + step->start * unit, top,
				(step->end - step->start) * unit,
				CHART_HEIGHT * step->bands[i] / sum, svg_bands[i].fill, step->start,
				step->end, svg_bands[i].name, step->bands[i] / step->weight);
			top += CHART_HEIGHT * step->bands[i] / sum;
		}
	}
	for (int i = 0; i <= 4; i++) {
		svg__text(out, MARGIN + AXIS_WIDTH - 4, y + CHART_HEIGHT * (4 - i) / 4.0 + 4,
			  " text-anchor=\"end\"", "%d%%", 25 * i);
		svg__text(out, MARGIN + AXIS_WIDTH + end * unit * i / 4, y + CHART_HEIGHT + 16,
			  i < 4 ? " text-anchor=\"middle\"" : " text-anchor=\"end\"", "%.3g s",
			  end * i / 4);
	}
	return y + CHART_HEIGHT + 28;
}

double svg__timeline(FILE *out, const struct timeline *timeline, double y)
{
	y = draw_bands(out, &timeline->whole, y);
	return timeline->nr_scopes ? draw_heat_map(out, timeline, y) : y;
}
