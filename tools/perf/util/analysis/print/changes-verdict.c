// SPDX-License-Identifier: GPL-2.0
/* A comparison by function, in words: its amounts, its functions and its answer. */
#include <math.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/base/names.h"
#include "analysis/compare/functions.h"
#include "analysis/core/metrics.h"
#include "analysis/print/changes.h"
#include "strbuf.h"
#include "util/format.h"

/* Beyond this, other changes or the noise cancel so much that a part of the sum misleads. */
#define MAX_PART	1.5
/* If noise could hide more than this part of the whole, finding nothing says little. */
#define MAX_HIDDEN	0.25

const char *function_diff__amount(const struct function_diff *diff, double amount, bool sign,
				  char buf[static 32])
{
	static const char * const of_time[] = { " us", " ms", " s" };
	static const char * const of_cycles[] = { "", " k", " M", " G", " T" };
	bool time = diff->sides->in_seconds;
	size_t unit = 0;
	int decimals = 0;

	amount *= time ? 1e6 : 1;
	while (fabs(amount) >= 999.5 &&
	       unit + 1 < (time ? ARRAY_SIZE(of_time) : ARRAY_SIZE(of_cycles))) {
		amount /= 1000;
		unit++;
	}
	/* Three digits, once it is rounded. */
	if (fabs(amount) < 9.995)
		decimals = 2;
	else if (fabs(amount) < 99.95)
		decimals = 1;
	if (fabs(amount) < 0.5)
		scnprintf(buf, 32, "0");
	else
		scnprintf(buf, 32, sign ? "%+.*f%s" : "%.*f%s", decimals, amount,
			  time ? of_time[unit] : of_cycles[unit]);
	return buf;
}

/* The binary of the busiest function that is in no library; or empty. */
static const char *program_of(const struct function_diff *diff)
{
	const char *program = "";
	double most = 0;

	for (const struct function_change *row = diff->rows;
	     row && row < diff->rows + diff->nr; row++) {
		double cost = row->cost[0] + row->cost[1];

		if (cost > most && *row->dso != '[' && !strstr(row->dso, ".so")) {
			program = row->dso;
			most = cost;
		}
	}
	return program;
}

char *function_diff__label(const struct function_diff *diff, const struct function_change *row)
{
	char *name = symbol_name__shorten(row->name);
	struct strbuf label = STRBUF_INIT;

	strbuf_addstr(&label, name);
	if (row->source && *row->source)
		strbuf_addf(&label, " (%s)", row->source);
	if (strcmp(row->dso, row->name) &&
	    (strcmp(row->dso, program_of(diff)) || !strcmp(row->name, COST__UNNAMED)))
		strbuf_addf(&label, " in %s", row->dso);
	free(name);
	format__clean(label.buf);
	return strbuf_detach(&label, NULL);
}

static void add_cause(struct strbuf *text, const struct function_change *row)
{
	static const char * const words[][2] = {
		{ "wall_running", "running" },
		{ "wall_user", "running in user space" },
		{ "wall_kernel", "running in the kernel" },
		{ "wall_blocked", "waiting" },
		{ "wall_sleep", "sleeping" },
		{ "wall_lock", "waiting for a lock" },
		{ "wall_disk", "waiting for a disk" },
		{ "wall_peer", "waiting for a pipe or socket" },
	};
	char *name;

	if (row->same_mix) {
		strbuf_addf(text, "%s of the same work", row->shift.change > 0 ? "more" : "less");
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!strcmp(row->node, words[i][0])) {
			strbuf_addstr(text, words[i][1]);
			return;
		}
	}
	name = must_strdup(node_name__bare(row->node));
	strreplace(name, '_', ' ');
	strbuf_addstr(text, name);
	free(name);
}

static char *verdict_on_none(const struct function_diff *diff)
{
	double whole = fmax(diff->summary.whole[0], diff->summary.whole[1]), hidden = 0;
	struct strbuf text = STRBUF_INIT;
	bool moved = false;

	if (!diff->nr)
		return must_strdup("The runs are too short to be sampled. Give them more work.");
	for (const struct function_change *row = diff->rows;
	     row && row < diff->rows + diff->nr; row++) {
		hidden = fmax(hidden, fmax(row->shift.high, -row->shift.low));
		moved |= row->kind == CHANGE__MOVED;
	}
	strbuf_addstr(&text, "No function changed beyond its noise");
	if (moved)
		strbuf_addstr(&text, ", though time moved between some");
	strbuf_addf(&text, ". A change of %.1f%% of the whole would have shown.",
		    100 * fmax(hidden / whole, SHIFT__LEAST));
	if (hidden > MAX_HIDDEN * whole)
		strbuf_addstr(&text, " That says little: give the runs more work.");
	return strbuf_detach(&text, NULL);
}

/* One line can make many functions slower: an allocation, say. */
static void add_common_line(struct strbuf *text, const struct function_diff *diff,
			    const struct function_change *first)
{
	const struct changed_line *line = first->lines;
	char amount[32];
	double sum = 0;
	int nr = 0;

	if (!first->nr_lines || !line->file)
		return;
	for (const struct function_change *row = first; row && row < diff->rows + diff->nr; row++) {
		for (int i = 0; i < row->nr_lines; i++) {
			const struct changed_line *other = &row->lines[i];

			if (other->line != line->line || strcmp(other->file ?: "", line->file) ||
			    other->change * line->change < 0)
				continue;
			sum += other->change;
			nr++;
		}
	}
	if (nr > 1)
		strbuf_addf(text, " %s:%d is behind it and %d more, %s together.",
			    line->short_file, line->line, nr - 1,
			    function_diff__amount(diff, sum, true, amount));
}

char *function_diff__verdict(const struct function_diff *diff)
{
	const struct function_change *row = diff->rows;
	struct strbuf text = STRBUF_INIT;
	char amount[32], *label;
	double part;

	while (row && row < diff->rows + diff->nr && row->kind != CHANGE__CHANGED)
		row++;
	if (row == diff->rows + diff->nr)
		return verdict_on_none(diff);
	label = function_diff__label(diff, row);
	strbuf_addf(&text, "%s: %s%s", label,
		    function_diff__amount(diff, row->shift.change, true, amount),
		    diff->sides->in_seconds ? "" : " cycles");
	part = row->shift.change / (diff->summary.whole[1] - diff->summary.whole[0]);
	if (part > 0 && part < MAX_PART)
		strbuf_addf(&text, ", %.0f%% of the change", 100 * part);
	if (row->node) {
		strbuf_addstr(&text, ", through ");
		add_cause(&text, row);
	}
	strbuf_addch(&text, '.');
	add_common_line(&text, diff, row);
	free(label);
	return strbuf_detach(&text, NULL);
}
