// SPDX-License-Identifier: GPL-2.0
/* A timeline of the run: a lane for each region and each thread, with the critical path marked. */
#include <math.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/path/path.h"
#include "analysis/path/spans.h"
#include "analysis/sites/regions.h"
#include "analysis/svg/parts.h"
#include "analysis/trace/trace.h"
#include "util/format.h"

#define LABEL_WIDTH	260
/* One for each pixel, so that the size of the picture does not depend on the run's length. */
#define COLUMNS		(CHART_WIDTH - LABEL_WIDTH)
#define LEFT		(MARGIN + LABEL_WIDTH)
#define LABEL_LEN	((int)((LABEL_WIDTH - 8) / LETTER_WIDTH))
#define LANE_HEIGHT	17
#define MAX_LANES	30
/* With more threads than lanes, this many lanes are for all the other threads of one name. */
#define FOLDED_LANES	8
#define MAX_REGIONS	6
#define LILAC		"#b8a9d9"

/* A lane has a row for each band, and then another for the time on the critical path. */
enum { ROW__PATH = SVG__NR_BANDS, NR_ROWS = 2 * SVG__NR_BANDS };

/* @rows has the part of each column that is in each band, summed over the threads. */
struct lane {
	const char *name, *command;
	int nr_threads, tid;
	float rows[NR_ROWS][COLUMNS];
};

static void add_time(float *row, const struct trace *trace, u64 start, u64 end, double share)
{
	double scale = COLUMNS / fmax(trace->end - trace->start, 1);
	double from = fmax((s64)(start - trace->start) * scale, 0);
	double to = fmin((s64)(end - trace->start) * scale, COLUMNS);

	for (int column = fmin(from, COLUMNS); column < to; column++)
		row[column] += share * (fmin(to, column + 1) - fmax(from, column));
}

/* The band of a column among the rows from @first, or -1. A little running shows over waiting. */
static int band_at(const struct lane *lane, int first, int column)
{
	double most = 0;
	int band = -1;

	for (int i = 0; i < SVG__NR_BANDS; i++) {
		double weight = lane->rows[first + i][column];

		if (i == BAND__USER || i == BAND__KERNEL)
			weight *= 3 * lane->nr_threads;
		if (weight > most) {
			most = weight;
			band = i;
		}
	}
	return band;
}

/* One element for all the columns that are set. */
static void draw_runs(FILE *out, const bool *set, double y, double height, const char *colour,
		      const char *opacity)
{
	if (!memchr(set, true, COLUMNS))
		return;
	fputs("<path d=\"", out);
	for (int first = 0, end = 0; first < COLUMNS; first = end) {
		while (end < COLUMNS && set[end] == set[first])
			end++;
		if (set[first])
			fprintf(out, "M%d %.1fh%d", LEFT + first, y, end - first);
	}
	fprintf(out, "\" stroke=\"%s\" stroke-width=\"%g\" opacity=\"%s\"/>", colour, height,
		opacity);
}

static void draw_label(FILE *out, const char *label, const char *title, double y)
{
	int len = format__cut(label, LABEL_LEN);

	fputs("<g class=\"lane\"><title>", out);
	format__xml(out, title);
	fputs("</title>", out);
	svg__text(out, MARGIN, y + 11, "", "%.*s%s", len, label, label[len] ? ".." : "");
}

/* A compiler's runs differ in a file, far down a long line: "cc1 ... parse.c". */
static char *shorten_command(const char *command)
{
	char *copy, *rest, *program, *word, *label = NULL;

	if (strlen(command) <= LABEL_LEN)
		return must_strdup(command);
	copy = must_strdup(command);
	rest = copy;
	program = basename(strsep(&rest, " "));
	while (!label && (word = strsep(&rest, " "))) {
		if (*word != '-' && strchr(basename(word), '.') && !strstr(word, ".."))
			label = must_printf("%s ... %s", program, basename(word));
	}
	label = label ?: must_strdup(command + (program - copy));
	free(copy);
	return label;
}

static void draw_lane(FILE *out, const struct lane *lane, double y)
{
	const char *name = lane->command ?: lane->name;
	bool set[COLUMNS], many = lane->nr_threads > 1;
	char *title = many ? must_printf("%s (%d more)", lane->name, lane->nr_threads) :
			     must_printf("%s, thread %d", name, lane->tid);
	char *label = shorten_command(name);

	draw_label(out, many ? title : label, title, y);
	for (int row = 0; row < NR_ROWS; row++) {
		int band = row % SVG__NR_BANDS;
		bool on_path = row >= ROW__PATH, thin = !on_path && band == BAND__BLOCKED;

		for (int column = 0; column < COLUMNS; column++)
			set[column] = band_at(lane, row - band, column) == band;
		draw_runs(out, set, y + 6, thin ? 2 : 12, svg_bands[band].fill,
			  on_path ? "1" : PALE);
	}
	for (int column = 0; column < COLUMNS; column++)
		set[column] = band_at(lane, ROW__PATH, column) >= 0;
	draw_runs(out, set, y + 13, 2, "#000", "1");
	fputs("</g>\n", out);
	free(label);
	free(title);
}

/* Of two threads, the one with more of @times first. Without those, the older. */
static int compare_threads(const void *left, const void *right, void *times)
{
	int a = *(const int *)left, b = *(const int *)right;
	const double *ns = times;

	if (ns && ns[a] != ns[b])
		return ns[a] > ns[b] ? -1 : 1;
	return a - b;
}

/* Those with the most time on the path, or off it, get lanes of their own, in order of birth. */
static int assign_lanes(const struct trace *trace, const struct path *path, struct lane *lanes,
			int *lane_of)
{
	int own = trace->nr_threads <= MAX_LANES ? trace->nr_threads : MAX_LANES - FOLDED_LANES;
	int *ranked = must_alloc(trace->nr_threads, sizeof(*ranked)), nr = own;
	double *ns = must_alloc(trace->nr_threads, sizeof(*ns));

	for (int i = 0; i < trace->nr_threads; i++)
		ranked[i] = i;
	for (int i = 0; i < path->nr_parts; i++) {
		if (path->parts[i].thread >= 0)
			ns[path->parts[i].thread] += 2 * path->parts[i].ns;
	}
	for (int i = 0; i < path->nr_off_path; i++)
		ns[path->off_path[i].thread] += path->off_path[i].ns;
	qsort_r(ranked, trace->nr_threads, sizeof(*ranked), compare_threads, ns);
	qsort_r(ranked, own, sizeof(*ranked), compare_threads, NULL);
	free(ns);
	for (int i = 0; i < trace->nr_threads; i++) {
		const struct trace_thread *thread = &trace->threads[ranked[i]];
		const char *name = thread->name ?: "[unknown]";
		int at = min(i, own);

		while (i >= own && at < nr && lanes[at].name != name)
			at++;
		if (at == MAX_LANES) {
			at--;
			name = "others";
		}
		nr = max(nr, at + 1);
		lanes[at].name = name;
		lanes[at].tid = thread->tid;
		lanes[at].nr_threads++;
		lane_of[ranked[i]] = at;
	}
	free(ranked);
	return nr;
}

static double draw_threads(FILE *out, const struct spans *spans, const struct path *path, double y)
{
	static const int bands[] = {
		[SPAN__RUNNING] = BAND__USER, [SPAN__RUNNABLE] = BAND__RUNNABLE,
		[SPAN__BLOCKED] = BAND__BLOCKED,
	};
	const struct trace *trace = spans->trace;
	struct lane *lanes = must_alloc(MAX_LANES, sizeof(*lanes));
	int *lane_of = must_alloc(trace->nr_threads, sizeof(*lane_of));
	int nr = assign_lanes(trace, path, lanes, lane_of);

	for (int t = 0; t < trace->nr_threads; t++) {
		struct lane *lane = &lanes[lane_of[t]];

		for (int i = 0; i < spans->threads[t].nr; i++) {
			const struct span *span = &spans->threads[t].items[i];

			add_time(lane->rows[bands[span->state]], trace, span->start, span->end, 1);
			if (trace->threads[t].pid == trace->threads[t].tid)
				lane->command = trace->objects[span->command].name;
		}
	}
	for (int i = 0; i < path->nr_parts; i++) {
		const struct part *p = &path->parts[i];
		int row = ROW__PATH + svg_wall_bands[p->node];

		if (p->thread >= 0 && p->end > p->start)
			add_time(lanes[lane_of[p->thread]].rows[row], trace, p->start, p->end,
				 p->ns / (p->end - p->start));
	}
	for (int i = 0; i < nr; i++, y += LANE_HEIGHT)
		draw_lane(out, &lanes[i], y);
	free(lanes);
	free(lane_of);
	return y;
}

static void draw_marks(FILE *out, const struct trace *trace, const struct trace_mark *marks, int nr,
		       const char *name, const char *colour, double y)
{
	float row[COLUMNS] = {};
	bool set[COLUMNS];

	for (int i = 0; i < nr; i++) {
		if (marks[i].name == name)
			add_time(row, trace, marks[i].start, marks[i].end, 1);
	}
	for (int column = 0; column < COLUMNS; column++)
		set[column] = row[column] > 0;
	draw_runs(out, set, y + 6, 8, colour, "1");
}

static double draw_regions(FILE *out, const struct regions *regions, double y)
{
	const struct trace *trace = regions->trace;

	for (int i = 0; i < min(regions->nr, MAX_REGIONS); i++, y += LANE_HEIGHT) {
		const struct slowest *slowest = regions->items[i].slowest;
		const char *name = regions->items[i].name;
		char *label = must_printf("region %s%s", name, slowest ? " (slowest: black)" : "");

		draw_label(out, label, label, y);
		draw_marks(out, trace, trace->marks, trace->nr_marks, name, LILAC, y);
		draw_marks(out, trace, regions->requests, regions->nr_requests, name, LILAC, y);
		if (slowest)
			draw_marks(out, trace, slowest->marks, slowest->nr, name, "#000", y);
		fputs("</g>\n", out);
		free(label);
	}
	return y;
}

/* Ticks at 1, 2 or 5 times a power of ten. */
static void draw_axis(FILE *out, double seconds, double top, double y)
{
	double step = pow(10, floor(log10(seconds / 4)));

	if (seconds / step > 20)
		step *= 5;
	else if (seconds / step > 8)
		step *= 2;
	for (int i = 0; i * step <= seconds; i++) {
		double x = LEFT + i * step * COLUMNS / seconds;

		fprintf(out, "<path d=\"M%.1f %.1fV%.1f\" stroke=\"#000\" opacity=\"0.12\"/>\n",
			x, top, y + 3);
		svg__text(out, x, y + 15, " text-anchor=\"middle\" fill=\"#555\"", "%g s",
			  i * step);
	}
}

void story__lanes(struct story *story, const char *heading, const struct spans *spans,
		  const struct path *path, const struct regions *regions)
{
	const struct trace *trace = spans->trace;
	double top;

	if (!trace->nr_threads || trace->end <= trace->start)
		return;
	story__heading(story, heading);
	top = story->y + 4;
	story->y = draw_threads(story->out, spans, path, draw_regions(story->out, regions, top));
	draw_axis(story->out, (trace->end - trace->start) / 1e9, top, story->y);
	svg__legend(story->out, BAND__USER, BAND__BLOCKED, MARGIN, story->y + 24);
	svg__text(story->out, MARGIN, story->y + 56, " fill=\"#555\"",
		  "Underlined: the critical path, which held the program up. Pale: off it, where a thin line is any wait.");
	story->y += 56 + MARGIN;
}
