// SPDX-License-Identifier: GPL-2.0
/* Level 1 over time: as bands for the whole, and as a heat map of its scopes. */
#include <math.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/svg/parts.h"
#include "analysis/tree/topdown.h"
#include "util/format.h"

#define CHART_HEIGHT	300
#define LEFT		(MARGIN + 70)
#define MAX_STEPS	512
#define MAX_HEAT_STEPS	128

/* Some intervals: their length, and for each band its share times their weight. */
struct step {
	double seconds, weight, bands[SVG__NR_BANDS];
};

/* To bound its memory, a step has 1 << @shift of the @nr_intervals of the scope @name. */
struct strip {
	char *name;
	struct step *steps;
	int nr, shift;
	long nr_intervals;
};

static void merge_step(struct step *into, const struct step *next)
{
	into->seconds += next->seconds;
	into->weight += next->weight;
	for (int i = 0; i < SVG__NR_BANDS; i++)
		into->bands[i] += next->bands[i];
}

static void add_step(struct strip *t, struct step next, double seconds, int most)
{
	if (t->nr_intervals >> t->shift == most) {
		t->nr /= 2;
		t->shift++;
		for (int i = 0; i < t->nr; i++) {
			t->steps[i] = t->steps[2 * i];
			merge_step(&t->steps[i], &t->steps[2 * i + 1]);
		}
	}
	if (t->nr_intervals++ >> t->shift == t->nr)
		array__add(t->steps, t->nr);
	next.seconds = fmax(seconds, 0);
	merge_step(&t->steps[t->nr - 1], &next);
}

static struct step step_of(const struct topdown *topdown, int scope)
{
	struct step step = {};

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
	struct step whole = {};

	if (!t->nr) {
		t->nr = r->nr_scopes > 1 && r->scopes->kind != SCOPE__THREAD ? 1 + r->nr_scopes : 1;
		t->strips = must_alloc(t->nr, sizeof(*t->strips));
		for (int i = 1; i < t->nr; i++)
			t->strips[i].name = must_strdup(r->scopes[i - 1].name);
	}
	for (int scope = 0; scope < r->nr_scopes; scope++) {
		struct step step = step_of(topdown, scope);

		merge_step(&whole, &step);
		if (t->nr == 1 + r->nr_scopes)
			add_step(&t->strips[1 + scope], step, r->seconds, MAX_HEAT_STEPS);
	}
	add_step(t->strips, whole, r->seconds, MAX_STEPS);
}

void timeline__exit(struct timeline *t)
{
	for (int i = 0; i < t->nr; i++) {
		free(t->strips[i].name);
		free(t->strips[i].steps);
	}
	free(t->strips);
}

/* A cell has the colour of its largest share, and is the paler the smaller that is. */
static void draw_cells(FILE *out, const struct strip *t, double unit, double y, double height)
{
	double end = 0;

	for (const struct step *step = t->steps; step < t->steps + t->nr; step++) {
		double x = LEFT + end * unit;
		int band = 0;

		end += step->seconds;
		if (!step->weight)
			continue;
		for (int i = 0; i < SVG__NR_BANDS; i++)
			band = step->bands[i] > step->bands[band] ? i : band;
		fprintf(out,
			"<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\" fill-opacity=\"%.2f\" shape-rendering=\"crispEdges\"><title>",
			x, y, step->seconds * unit, height, svg_bands[band].fill,
			fmin(step->bands[band] / step->weight / 80, 1));
		format__xml(out, t->name);
		fprintf(out, " at %.3f s, %s %.0f%%</title></rect>\n", end, svg_bands[band].name,
			step->bands[band] / step->weight);
	}
}

static void draw_bands(FILE *out, const struct step *step, double start, double unit, double y)
{
	double sum = 0;

	for (int i = 0; i < SVG__NR_BANDS; i++)
		sum += step->bands[i];
	for (int i = 0; i < SVG__NR_BANDS; i++) {
		if (!step->bands[i])
			continue;
		fprintf(out,
			"<rect x=\"%.2f\" y=\"%.1f\" width=\"%.2f\" height=\"%.1f\" fill=\"%s\" shape-rendering=\"crispEdges\"><title>%.3f to %.3f s: %s %.1f%%</title></rect>\n",
			LEFT + start * unit, y, step->seconds * unit,
			CHART_HEIGHT * step->bands[i] / sum, svg_bands[i].fill, start,
			start + step->seconds, svg_bands[i].name, step->bands[i] / step->weight);
		y += CHART_HEIGHT * step->bands[i] / sum;
	}
}

void story__timeline(struct story *story, const struct timeline *t)
{
	double height = fmin(14, fmax(2, 700.0 / (t->nr - 1))), y = story->y + 8;
	const struct strip *whole = t->strips;
	double start = 0, end = 0, unit;

	for (int i = 0; i < whole->nr; i++)
		end += whole->steps[i].seconds;
	end = end ?: 1;
	unit = (WIDTH - MARGIN - LEFT) / end;
	for (int i = 0; i < whole->nr; start += whole->steps[i++].seconds)
		draw_bands(story->out, &whole->steps[i], start, unit, y);
	for (int i = 0; i <= 4; i++) {
		svg__text(story->out, LEFT - 4, y + CHART_HEIGHT * (4 - i) / 4.0 + 4, AT_END,
			  "%d%%", 25 * i);
		svg__text(story->out, LEFT + end * unit * i / 4, y + CHART_HEIGHT + 16,
			  i < 4 ? " text-anchor=\"middle\"" : AT_END, "%.3g s", end * i / 4);
	}
	y += CHART_HEIGHT + 28;
	for (int i = 1; i < t->nr; i++, y += height) {
		if ((i - 1) % lround(ceil(14 / height)) == 0)
			svg__text(story->out, LEFT - 4, y + 11, AT_END, "%s", t->strips[i].name);
		draw_cells(story->out, &t->strips[i], unit, y, height);
	}
	story->y = t->nr > 1 ? y + 12 : y;
}
