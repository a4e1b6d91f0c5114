// SPDX-License-Identifier: GPL-2.0
/* A comparison by function, as text and as records. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/base/names.h"
#include "analysis/compare/functions.h"
#include "analysis/core/metrics.h"
#include "analysis/print/changes.h"
#include "analysis/print/fields.h"
#include "analysis/print/print.h"
#include "strbuf.h"
#include "util/format.h"

#define MIN_NAME_WIDTH	16
#define MAX_NAME_WIDTH	48
#define AMOUNT_WIDTH	9
#define MAX_TEXT_WIDTH	72
#define SAME_CODE	"It has the same instructions, so "
#define CONFIDENCE	"at 99 % confidence for all functions"
#define NO_DRIFT	"Two recordings cannot judge drift; 'perf stat --against OLD --locate' can."
#define FEW_PAIRS	"There was no time for more, and so few cannot judge drift."
#define WAITS		"wall_blocked;wall_sleep;wall_lock;wall_disk;wall_peer"
/* Less waiting for a CPU than this part of the whole needs no word. */
#define MIN_RUNNABLE	0.05
/* A function with a smaller part of the whole has too few probes for its why to be compared. */
#define MIN_WHY		0.05
/* Other options of the compiler change them all. */
#define MAX_EDITED	12

static void note(const struct printer *p, char *text)
{
	if (p->format == PRINT__TEXT)
		format__wrap(p->out, " ", "   ", text);
	else
		fprintf(stderr, "# %s\n", format__clean(text));
	free(text);
}

static void print_amounts(const struct function_diff *diff, FILE *out, const char *label, int width,
			  const double *cost, double change)
{
	char amount[32];

	fprintf(out, " %-*.*s", width, format__cut(label, width), label);
	for (int side = 0; side < 2; side++)
		fprintf(out, " %*s", AMOUNT_WIDTH,
			function_diff__amount(diff, cost[side], false, amount));
	fprintf(out, " %*s", AMOUNT_WIDTH, function_diff__amount(diff, change, true, amount));
}

static void print_line(const struct function_diff *diff, const struct changed_line *line,
		       const struct printer *p)
{
	struct strbuf text = STRBUF_INIT;
	char amount[32];

	strbuf_addf(&text, "%s", function_diff__amount(diff, line->change, true, amount));
	if (line->file)
		strbuf_addf(&text, " at %s:%d", line->short_file, line->line);
	if (line->file && line->change < 0)
		strbuf_addstr(&text, " of the old build");
	if (line->function) {
		char *name = symbol_name__shorten(line->function);

		strbuf_addf(&text, " in %s", name);
		free(name);
	}
	fprintf(p->out, "   %s\n", format__clean(text.buf));
	strbuf_release(&text);
	if (!line->text)
		return;
	strbuf_addf(&text, "%.*s", format__cut(line->text, MAX_TEXT_WIDTH), line->text);
	fprintf(p->out, "     %s%s\n", format__clean(text.buf), line->text[text.len] ? ".." : "");
	strbuf_release(&text);
}

/* What the same instructions mean is @explained only once. */
static const char *remark_on(const struct function_change *row, bool *explained)
{
	if (row->note)
		return row->note;
	if (row->same_code && !row->cost[0])
		return "The old build has it too, with no samples: look at its callers.";
	if (row->same_code && !row->cost[1])
		return "The new build has it too, with no samples: look at its callers.";
	if (row->same_code && *explained)
		return "It has the same instructions too.";
	*explained |= row->same_code;
	if (row->same_code && row->node && name_list__has(WAITS, row->node))
		return SAME_CODE "its callers or what it waits for are the cause.";
	if (row->same_code)
		return SAME_CODE "its placement, its data or its callers are the cause.";
	if (!row->exists[0])
		return "Only the new build has it.";
	return row->exists[1] ? NULL : "Only the old build has it.";
}

static void print_row(const struct function_diff *diff, const struct function_change *row,
		      int width, const char *remark, const struct printer *p)
{
	char *label = function_diff__label(diff, row), amount[32];

	print_amounts(diff, p->out, label, width, row->cost, row->shift.change);
	free(label);
	if (row->kind == CHANGE__MOVED)
		fputs("  moved", p->out);
	else
		fprintf(p->out, " +-%s", function_diff__amount(diff, (row->shift.high -
							       row->shift.low) / 2, false, amount));
	if (row->node)
		fprintf(p->out, "  %s", row->node);
	fputc('\n', p->out);
	for (int i = 0; i < row->nr_lines; i++)
		print_line(diff, &row->lines[i], p);
	if (remark)
		format__wrap(p->out, "   ", "   ", remark);
}

/* A function with no samples of its own has a row only because it is in a call chain. */
static bool only_calls(const struct function_change *row)
{
	return !row->cost[0] && !row->cost[1];
}

static bool has_own_row(const struct function_change *row, const struct printer *p, int *left)
{
	if (!*left || (only_calls(row) && !row->edited) ||
	    (p->format == PRINT__TEXT && row->kind < CHANGE__MOVED))
		return false;
	(*left)--;
	return true;
}

static void print_text(const struct function_diff *diff, const struct printer *p, int top)
{
	const struct function_change *row, *end = diff->nr ? diff->rows + diff->nr : diff->rows;
	double rest[2] = {}, rest_change = 0;
	int width = MIN_NAME_WIDTH, left = top, folded = 0;
	bool only_noise = true, explained = false;
	char *label;

	for (row = diff->rows; row < end; row++) {
		if (!has_own_row(row, p, &left))
			continue;
		label = function_diff__label(diff, row);
		width = min(max_t(int, width, strlen(label)), MAX_NAME_WIDTH);
		free(label);
	}
	note(p, function_diff__verdict(diff));
	fprintf(p->out, "\n %-*s %*s %*s %*s\n", width, diff->sides->in_seconds ? "time" : "cycles",
		AMOUNT_WIDTH, "before", AMOUNT_WIDTH, "after", AMOUNT_WIDTH, "change");
	for (row = diff->rows, left = top; row < end; row++) {
		if (has_own_row(row, p, &left)) {
			print_row(diff, row, width, remark_on(row, &explained), p);
			continue;
		}
		folded += !only_calls(row);
		only_noise &= row->kind < CHANGE__MOVED;
		rest[0] += row->cost[0];
		rest[1] += row->cost[1];
		rest_change += row->shift.change;
	}
	if (folded) {
		label = must_printf("rest (%d)", folded);
		print_amounts(diff, p->out, label, width, rest, rest_change);
		fputs(only_noise ? "  each noise, or under 1%\n" : "\n", p->out);
		free(label);
	}
	print_amounts(diff, p->out, "all", width, diff->summary.whole,
		      diff->summary.whole[1] - diff->summary.whole[0]);
	fputs("\n\n", p->out);
}

static double relative(const struct function_change *row, double amount)
{
	return amount ? 100 * amount / row->shift.mean[0] : amount;
}

static void print_record(const struct function_diff *diff, const struct function_change *row,
			 const char *judgement, const struct printer *p)
{
	const struct changed_line *line = row->nr_lines ? row->lines : &(struct changed_line){};
	bool has_code = row->same_code || row->edited;
	int decimals = diff->sides->in_seconds ? 9 : 0;
	const struct field fields[] = {
		FIELD_TEXT("scope", row->name, false),
		FIELD_TEXT("pmu", NULL, true),
		FIELD_TEXT("cgroup", NULL, true),
		FIELD_TEXT("name", diff->sides->in_seconds ? "seconds" : "cycles", false),
		FIELD_TEXT("unit", NULL, false),
		FIELD_NUMBER("before", row->cost[0], decimals, false),
		FIELD_NUMBER("after", row->cost[1], decimals, false),
		FIELD_NUMBER("change", row->shift.change, decimals, false),
		FIELD_NUMBER("change-percent", relative(row, row->shift.change), 4, false),
		FIELD_NUMBER("low-percent", relative(row, row->shift.low), 4, false),
		FIELD_NUMBER("high-percent", relative(row, row->shift.high), 4, false),
		FIELD_NUMBER("p", row->shift.p, 6, false),
		FIELD_TEXT("judgement", judgement, false),
		FIELD_TEXT("dso", row->dso, false),
		FIELD_TEXT("explained-by", row->node, false),
		FIELD_NUMBER("low", row->shift.low, decimals, false),
		FIELD_NUMBER("high", row->shift.high, decimals, false),
		FIELD_TRUTH("same-instructions", has_code ? row->same_code : -1, false),
		FIELD_TEXT("source", row->source, true),
		FIELD_NUMBER("moved", row->moved ?: NAN, decimals, true),
		FIELD_TEXT("moved-with", row->moved_with, true),
		FIELD_TEXT("own-function", line->function, true),
		FIELD_TEXT("own-file", line->file, true),
		FIELD_NUMBER("own-line", line->line ?: NAN, 0, true),
		FIELD_TEXT("why-before", why__name(row->why[0]), true),
		FIELD_TEXT("why-after", why__name(row->why[1]), true),
	};

	fputs(p->format == PRINT__JSON ? "{" : "", p->out);
	printer__fields(p, fields, ARRAY_SIZE(fields), true);
	fputs(p->format == PRINT__JSON ? "}\n" : "\n", p->out);
}

static void print_records(const struct function_diff *diff, struct printer *p, int top)
{
	static const char * const judgements[] = {
		[CHANGE__NOISE] = "noise",
		[CHANGE__SMALL] = "small",
		[CHANGE__MOVED] = "moved",
		[CHANGE__CHANGED] = "changed",
	};
	struct function_change rest = {
		.name = "rest", .shift = { .low = NAN, .high = NAN, .p = NAN },
	};
	int left = top;

	p->rows = 0;
	if (p->format == PRINT__CSV)
		print_record(diff, &rest, "", p);
	p->rows = 1;
	for (const struct function_change *row = diff->rows;
	     row && row < diff->rows + diff->nr; row++) {
		if (has_own_row(row, p, &left)) {
			print_record(diff, row, judgements[row->kind], p);
			continue;
		}
		rest.cost[0] += row->cost[0];
		rest.cost[1] += row->cost[1];
		rest.shift.mean[0] += row->shift.mean[0];
		rest.shift.change += row->shift.change;
	}
	if (!only_calls(&rest))
		print_record(diff, &rest, "unknown", p);
	fflush(p->out);
	note(p, function_diff__verdict(diff));
}

static void note_edits(const struct function_diff *diff, const struct printer *p)
{
	struct strbuf names = STRBUF_INIT;
	int nr = 0;

	for (int i = 0; i < diff->nr; i++) {
		char *label;

		if (!diff->rows[i].edited || nr++ >= MAX_EDITED)
			continue;
		label = function_diff__label(diff, &diff->rows[i]);
		strbuf_addf(&names, "%s%s", names.len ? ", " : "", label);
		free(label);
	}
	if (nr > MAX_EDITED)
		strbuf_addf(&names, " and %d more", nr - MAX_EDITED);
	if (nr)
		note(p, must_printf("Sampled functions whose own code changed: %s.", names.buf));
	strbuf_release(&names);
}

/* No why is no evidence, so a new one counts only where the function got slower. */
static void note_why(const struct function_diff *diff, const struct function_change *row,
		     const struct printer *p)
{
	bool is_slower = row->kind == CHANGE__CHANGED && row->shift.change > 0;
	const char *before = why__name(row->why[0]), *after = why__name(row->why[1]);
	char *label;

	if (!after || row->why[0] == row->why[1] ||
	    (!before && (!is_slower || row->why[1] == WHY__COMPUTING)) ||
	    fmax(row->cost[0], row->cost[1]) < MIN_WHY * diff->summary.whole[1])
		return;
	label = function_diff__label(diff, row);
	note(p, must_printf("The why of %s changed from %s to %s.%s%s", label,
			    before ?: "none found", after,
			    row->evidence ? " " : "", row->evidence ?: ""));
	free(label);
}

void function_diff__print(const struct function_diff *diff, struct printer *p, int top)
{
	const struct costs *sides = diff->sides;
	double runnable[2] = {
		sides[0].runnable / sides[0].runs, sides[1].runnable / sides[1].runs,
	};
	char before[32], after[32];

	if (p->format == PRINT__TEXT)
		print_text(diff, p, top ?: diff->nr);
	else
		print_records(diff, p, top ?: diff->nr);
	note_edits(diff, p);
	for (int i = 0; i < diff->nr; i++)
		note_why(diff, &diff->rows[i], p);
	for (int i = 0; i < diff->nr_warnings; i++)
		note(p, must_printf("Warning: %s", diff->warnings[i]));
	if (fmax(runnable[0], runnable[1]) > MIN_RUNNABLE * diff->summary.whole[1])
		note(p, must_printf("Waiting for a CPU is left out: %s before, %s after.",
				    function_diff__amount(diff, runnable[0], false, before),
				    function_diff__amount(diff, runnable[1], false, after)));
	if (diff->runs > 1)
		note(p, must_printf("Means of %d sampled pairs in turn, %s.", diff->runs,
				    CONFIDENCE));
	else if (!sides->events)
		note(p, must_printf("Means of %d sampled pair%s, %s. %s", diff->pairs,
				    diff->pairs > 1 ? "s" : "", CONFIDENCE, FEW_PAIRS));
	else
		note(p, must_strdup("Intervals are " CONFIDENCE ". " NO_DRIFT));
	if (p->format == PRINT__TEXT)
		fputc('\n', p->out);
	fflush(p->out);
}
