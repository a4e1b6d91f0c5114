// SPDX-License-Identifier: GPL-2.0
/* 'perf report --wall-clock' in text. Every number is a percentage of the whole, so all add up. */
#include <math.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/core/result.h"
#include "analysis/print/print.h"
#include "analysis/tree/view.h"
#include "analysis/tree/wall-clock.h"
#include "color.h"
#include "util/format.h"

#define WIDTH 8

/* For a node that has children, the column is what those leave. */
static const struct {
	enum wall_time node;
	const char *title;
	bool always;
} columns[] = {
	{ WALL__USER, "user", true }, { WALL__KERNEL, "kernel", true },
	{ WALL__RUNNING, "running", false }, { WALL__RUNNABLE, "runnable", true },
	{ WALL__SLEEP, "sleep", true }, { WALL__LOCK, "lock", true }, { WALL__DISK, "disk", true },
	{ WALL__PEER, "peer", true }, { WALL__BLOCKED, "blocked", false },
};

static double percent_of(const struct topdown *wall, int scope, enum wall_time node)
{
	const struct readings *r = &wall->result->readings;
	struct wall_times times;
	double ns;

	readings__get_wall_times(r, scope, &times);
	ns = times.ns[node];
	for (int child = node + 1; node != WALL__RUNNABLE && child < WALL__NR_NODES; child++) {
		if (wall->trees->nodes[child].parent == (int)node)
			ns -= fmax(times.ns[child], 0);
	}
	return 100 * ns / r->scopes->size;
}

static bool is_shown(const struct topdown *wall, size_t column)
{
	enum wall_time node = columns[column].node;

	if (isnan(topdown__value(wall->trees, node, 0)->value))
		return false;
	return columns[column].always || percent_of(wall, 0, node) >= 0.05;
}

static void print_row(const struct printer *p, const struct topdown *wall,
		      const struct topdown_row *row)
{
	int bottleneck = row__outcome(row)->bottleneck;

	fprintf(p->out, " %7.2f%%", topdown__cycles_percent(wall, row));
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		double percent = percent_of(wall, row->scope, columns[i].node);
		char number[FORMAT_FIXED_LEN] = ".";

		if (percent >= 0.05)
			format__fixed(number, percent, 1);
		if (is_shown(wall, i))
			color_fprintf(p->out, row__color(row, columns[i].node), " %*s", WIDTH,
				      number);
	}
	fprintf(p->out, "  %-14s ",
		bottleneck < 0 ? "none" : topdown__metric(row->tree, bottleneck)->name);
	print_place(p, row__place(row));
	fputc('\n', p->out);
	print_callers(p, row->scope);
}

void print_wall_functions(struct printer *p, const struct view *view)
{
	const struct readings *r = &view->result->readings;
	const struct topdown *wall = view->wall;
	bool has_waits = !isnan(topdown__value(wall->trees, WALL__BLOCKED, 0)->value);

	fputs(has_waits ? "# Wall clock" : "# Running time", p->out);
	if (!isnan(r->seconds))
		fprintf(p->out, " of %.3f seconds", r->seconds);
	fprintf(p->out, ", from %ld samples: %% of all of it\n#\n#    time", r->scopes->samples);
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		if (is_shown(wall, i))
			fprintf(p->out, " %*s", WIDTH, columns[i].title);
	}
	fprintf(p->out, "  %-14s %s\n", "bottleneck",
		scope_kind__name(r->scopes[r->nr_scopes > 1].kind));
	topdown__for_each_row(wall)
		print_row(p, wall, row);
	fputc('\n', p->out);
	printer__findings(p, view);
}
