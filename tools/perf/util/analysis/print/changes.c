// SPDX-License-Identifier: GPL-2.0
/* A comparison by function: its answer in words, then its table as text or as records. */
#include <math.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/base/names.h"
#include "analysis/compare/functions.h"
#include "analysis/core/metrics.h"
#include "analysis/print/fields.h"
#include "analysis/print/print.h"
#include "util/format.h"
#include "util/strbuf.h"

#define MIN_NAME_WIDTH	16
#define MAX_NAME_WIDTH	48
#define MAX_TEXT_WIDTH	72
#define SAME_CODE	"It has the same instructions, so "
#define CONFIDENCE	"at 99 %% confidence for all functions."
#define NO_CHANGE \
	"No function changed beyond its noise%s. A change of %.1f%% of the whole would have shown.%s"
#define WAITS		"wall_blocked;wall_sleep;wall_lock;wall_disk;wall_peer"
/* Beyond this, other changes or the noise cancel so much that a part of the sum misleads. */
#define MAX_PART	1.5
/* If noise could hide more than this part of the whole, finding nothing says little. */
#define MAX_HIDDEN	0.25
/* Less waiting for a CPU than this part of the whole needs no word. */
#define MIN_RUNNABLE	0.05
/* A function with a smaller part of the whole has too few probes for its why to be compared. */
#define MIN_WHY		0.05
/* Other options of the compiler change them all. */
#define MAX_EDITED	12

struct amount function_diff__amount(const struct function_diff *diff, double value, bool sign)
{
	static const char * const of_time[] = { " us", " ms", " s", NULL };
	static const char * const of_cycles[] = { "", " k", " M", " G", " T", NULL };
	const char * const *unit = diff->sides->in_seconds ? of_time : of_cycles;
	struct amount amount = { "0" };

	if (diff->sides->in_seconds)
		value *= 1e6;
	for (; fabs(value) >= 999.5 && unit[1]; unit++)
		value /= 1000;
	/* Three digits, once it is rounded. */
	if (!(fabs(value) < 0.5))
		scnprintf(amount.text, sizeof(amount.text), sign ? "%+.*f%s" : "%.*f%s",
			  (fabs(value) < 9.995) + (fabs(value) < 99.95), value, *unit);
	return amount;
}

/* The binary of the busiest function that is in no library; or empty. */
static const char *program_of(const struct function_diff *diff)
{
	const char *program = "";
	double most = 0;

	for (int i = 0; i < diff->nr; i++) {
		const struct function_change *row = &diff->rows[i];
		double cost = row->cost[0] + row->cost[1];

		if (cost > most && *row->dso != '[' && !strstr(row->dso, ".so")) {
			program = row->dso;
			most = cost;
		}
	}
	return program;
}

/* Append what tells a function from the others. */
static void add_label(struct strbuf *text, const struct function_diff *diff,
		      const struct function_change *row)
{
	char *name = symbol_name__shorten(row->name);

	strbuf_addstr(text, name);
	if (row->source && *row->source)
		strbuf_addf(text, " (%s)", row->source);
	if (strcmp(row->dso, row->name) &&
	    (strcmp(row->dso, program_of(diff)) || !strcmp(row->name, COST__UNNAMED)))
		strbuf_addf(text, " in %s", row->dso);
	free(name);
	format__clean(text->buf);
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
	const char *cause = node_name__bare(row->node);
	size_t start = text->len;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!strcmp(row->node, words[i][0]))
			cause = words[i][1];
	}
	if (row->same_mix)
		cause = row->shift.change > 0 ? "more of the same work" : "less of the same work";
	strbuf_addf(text, ", through %s", cause);
	strreplace(text->buf + start, '_', ' ');
}

/* One line can make many functions slower: an allocation, say. */
static void add_common_line(struct strbuf *text, const struct function_diff *diff,
			    const struct function_change *first)
{
	const struct changed_line *line = first->lines;
	double sum = 0;
	int nr = 0;

	for (const struct function_change *row = first; row < diff->rows + diff->nr; row++) {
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
		strbuf_addf(text, " %s:%d is behind it and %d more, %s together.", line->short_file,
			    line->line, nr - 1, function_diff__amount(diff, sum, true).text);
}

static char *verdict_on(const struct function_diff *diff, const struct function_change *row)
{
	double part = row->shift.change / (diff->summary.whole[1] - diff->summary.whole[0]);
	struct strbuf text = STRBUF_INIT;

	add_label(&text, diff, row);
	strbuf_addf(&text, ": %s%s", function_diff__amount(diff, row->shift.change, true).text,
		    diff->sides->in_seconds ? "" : " cycles");
	if (part > 0 && part < MAX_PART)
		strbuf_addf(&text, ", %.0f%% of the change", 100 * part);
	if (row->node)
		add_cause(&text, row);
	strbuf_addch(&text, '.');
	if (row->nr_lines && row->lines->file)
		add_common_line(&text, diff, row);
	return strbuf_detach(&text, NULL);
}

char *function_diff__verdict(const struct function_diff *diff)
{
	double whole = fmax(diff->summary.whole[0], diff->summary.whole[1]), hidden = 0;
	const char *advice = "";
	bool moved = false;

	if (!diff->nr)
		return must_strdup("The runs are too short to be sampled. Give them more work.");
	for (const struct function_change *row = diff->rows; row < diff->rows + diff->nr; row++) {
		if (row->kind == CHANGE__CHANGED)
			return verdict_on(diff, row);
		hidden = fmax(hidden, fmax(row->shift.high, -row->shift.low));
		moved |= row->kind == CHANGE__MOVED;
	}
	if (hidden > MAX_HIDDEN * whole)
		advice = " That says little: give the runs more work.";
	return must_printf(NO_CHANGE, moved ? ", though time moved between some" : "",
			   100 * fmax(hidden / whole, SHIFT__LEAST), advice);
}

/* A function with no samples of its own has a row only because it is in a call chain. */
static bool only_calls(const struct function_change *row)
{
	return !row->cost[0] && !row->cost[1];
}

/**
 * struct table - What is printed of a comparison.
 * @rows: The functions that get a row.
 * @nr: How many.
 * @rest: The sum of the others. Its kind is the most notable of theirs.
 * @nr_folded: How many of those have samples.
 */
struct table {
	const struct function_change **rows;
	int nr;
	struct function_change rest;
	int nr_folded;
};

static void choose_rows(struct table *t, const struct function_diff *diff, bool text, int top)
{
	for (int i = 0; i < diff->nr; i++) {
		const struct function_change *row = &diff->rows[i];

		if (t->nr < top && (!only_calls(row) || row->edited) &&
		    (!text || row->kind >= CHANGE__MOVED)) {
			*array__add(t->rows, t->nr) = row;
			continue;
		}
		t->nr_folded += !only_calls(row);
		t->rest.kind = max(t->rest.kind, row->kind);
		t->rest.cost[0] += row->cost[0];
		t->rest.cost[1] += row->cost[1];
		t->rest.shift.mean[0] += row->shift.mean[0];
		t->rest.shift.change += row->shift.change;
	}
}

static void print_amounts(FILE *out, const struct function_diff *diff, const char *label, int width,
			  const double *cost, double change)
{
	fprintf(out, " %-*.*s %9s %9s %9s", width, format__cut(label, width), label,
		function_diff__amount(diff, cost[0], false).text,
		function_diff__amount(diff, cost[1], false).text,
		function_diff__amount(diff, change, true).text);
}

static void print_line(FILE *out, const struct function_diff *diff, const struct changed_line *line)
{
	char *name = symbol_name__shorten(line->function ?: "");
	int len = line->text ? format__cut(line->text, MAX_TEXT_WIDTH) : 0;

	fprintf(out, "   %s", function_diff__amount(diff, line->change, true).text);
	if (line->file) {
		fputs(" at ", out);
		format__text(out, line->short_file);
		fprintf(out, ":%d%s", line->line, line->change < 0 ? " of the old build" : "");
	}
	fprint_line(out, "%s%s", *name ? " in " : "", name);
	if (line->text)
		fprint_line(out, "     %.*s%s", len, line->text, line->text[len] ? ".." : "");
	free(name);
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
		return SAME_CODE
		       "its placement, its data or its callers are the cause, or work beside it.";
	if (!row->exists[0])
		return "Only the new build has it.";
	return row->exists[1] ? "" : "Only the old build has it.";
}

static void print_text(FILE *out, const struct function_diff *diff, const struct table *t)
{
	struct strbuf *labels = must_alloc(t->nr, sizeof(*labels));
	const double *whole = diff->summary.whole;
	int width = MIN_NAME_WIDTH;
	bool explained = false;
	char rest[32];

	for (int i = 0; i < t->nr; i++) {
		strbuf_init(&labels[i], 0);
		add_label(&labels[i], diff, t->rows[i]);
		width = min(max_t(int, width, labels[i].len), MAX_NAME_WIDTH);
	}
	fprintf(out, "\n %-*s    before     after    change\n", width,
		diff->sides->in_seconds ? "time" : "cycles");
	for (int i = 0; i < t->nr; i++) {
		const struct function_change *row = t->rows[i];
		double error = (row->shift.high - row->shift.low) / 2;

		print_amounts(out, diff, labels[i].buf, width, row->cost, row->shift.change);
		fprintf(out, row->kind == CHANGE__MOVED ? "  moved" : " +-%s",
			function_diff__amount(diff, error, false).text);
		fprintf(out, "%s%s\n", row->node ? "  " : "", row->node ?: "");
		for (int line = 0; line < row->nr_lines; line++)
			print_line(out, diff, &row->lines[line]);
		format__wrap(out, "   ", "   ", remark_on(row, &explained));
		strbuf_release(&labels[i]);
	}
	if (t->nr_folded) {
		scnprintf(rest, sizeof(rest), "rest (%d)", t->nr_folded);
		print_amounts(out, diff, rest, width, t->rest.cost, t->rest.shift.change);
		fputs(t->rest.kind < CHANGE__MOVED ? "  each noise, or under 1%\n" : "\n", out);
	}
	print_amounts(out, diff, "all", width, whole, whole[1] - whole[0]);
	fputs("\n\n", out);
	free(labels);
}

static double relative(const struct function_change *row, double amount)
{
	return amount ? 100 * amount / row->shift.mean[0] : amount;
}

static void print_record(struct fields *f, const struct function_diff *diff,
			 const struct function_change *row, const char *judgement)
{
	const struct changed_line *line = row->nr_lines ? row->lines : &(struct changed_line){};
	int decimals = diff->sides->in_seconds ? 9 : 0;

	fields__text(f, "scope", row->name);
	fields__extra_text(f, "pmu", NULL);
	fields__extra_text(f, "cgroup", NULL);
	fields__text(f, "name", diff->sides->in_seconds ? "seconds" : "cycles");
	fields__text(f, "unit", NULL);
	fields__number(f, "before", row->cost[0], decimals);
	fields__number(f, "after", row->cost[1], decimals);
	fields__number(f, "change", row->shift.change, decimals);
	fields__number(f, "change-percent", relative(row, row->shift.change), 4);
	fields__number(f, "low-percent", relative(row, row->shift.low), 4);
	fields__number(f, "high-percent", relative(row, row->shift.high), 4);
	fields__number(f, "p", row->shift.p, 6);
	fields__text(f, "judgement", judgement);
	fields__text(f, "dso", row->dso);
	fields__text(f, "explained-by", row->node);
	fields__number(f, "low", row->shift.low, decimals);
	fields__number(f, "high", row->shift.high, decimals);
	fields__truth(f, "same-instructions", row->same_code || row->edited ? row->same_code : -1);
	fields__extra_text(f, "source", row->source);
	fields__extra_number(f, "moved", row->moved ?: NAN, decimals);
	fields__extra_text(f, "moved-with", row->moved_with);
	fields__extra_text(f, "own-function", line->function);
	fields__extra_text(f, "own-file", line->file);
	fields__extra_number(f, "own-line", line->line ?: NAN, 0);
	fields__extra_text(f, "why-before", why__name(row->why[0]));
	fields__extra_text(f, "why-after", why__name(row->why[1]));
	fields__end_line(f);
}

static void print_records(const struct printer *p, const struct function_diff *diff,
			  const struct table *t)
{
	static const char * const judgements[] = {
		[CHANGE__NOISE] = "noise", [CHANGE__SMALL] = "small",
		[CHANGE__MOVED] = "moved", [CHANGE__CHANGED] = "changed",
	};
	struct fields f;

	fields__init(&f, p, /*header=*/true);
	if (f.header)
		print_record(&f, diff, &t->rest, "");
	for (int i = 0; i < t->nr; i++)
		print_record(&f, diff, t->rows[i], judgements[t->rows[i]->kind]);
	if (t->nr_folded)
		print_record(&f, diff, &t->rest, "unknown");
	fflush(p->out);
}

static void note_edits(const struct printer *p, const struct function_diff *diff)
{
	struct strbuf names = STRBUF_INIT;
	int nr = 0;

	for (int i = 0; i < diff->nr; i++) {
		if (!diff->rows[i].edited || nr++ >= MAX_EDITED)
			continue;
		strbuf_addstr(&names, names.len ? ", " : "");
		add_label(&names, diff, &diff->rows[i]);
	}
	if (nr > MAX_EDITED)
		strbuf_addf(&names, " and %d more", nr - MAX_EDITED);
	if (nr)
		printer__note(p, "Sampled functions whose own code changed: %s.", names.buf);
	strbuf_release(&names);
}

/* No why is no evidence, so a new one counts only where the function got slower. */
static void note_why(const struct printer *p, const struct function_diff *diff,
		     const struct function_change *row)
{
	bool is_slower = row->kind == CHANGE__CHANGED && row->shift.change > 0;
	const char *before = why__name(row->why[0]), *after = why__name(row->why[1]);
	struct strbuf label = STRBUF_INIT;

	if (!after || row->why[0] == row->why[1] ||
	    (!before && (!is_slower || row->why[1] == WHY__COMPUTING)) ||
	    fmax(row->cost[0], row->cost[1]) < MIN_WHY * diff->summary.whole[1])
		return;
	add_label(&label, diff, row);
	printer__note(p, "The why of %s changed from %s to %s.%s%s", label.buf,
		      before ?: "none found", after, row->evidence ? " " : "", row->evidence ?: "");
	strbuf_release(&label);
}

void function_diff__print(const struct function_diff *diff, const struct printer *p, int top)
{
	const struct costs *sides = diff->sides;
	double before = sides[0].runnable / sides[0].runs;
	double after = sides[1].runnable / sides[1].runs;
	struct table t = {
		.rest = { .name = "rest", .shift = { .low = NAN, .high = NAN, .p = NAN } },
	};
	char *verdict = function_diff__verdict(diff);

	choose_rows(&t, diff, p->format == PRINT__TEXT, top ?: diff->nr);
	if (p->format != PRINT__TEXT)
		print_records(p, diff, &t);
	printer__note(p, "%s", verdict);
	if (p->format == PRINT__TEXT)
		print_text(p->out, diff, &t);
	note_edits(p, diff);
	for (int i = 0; i < diff->nr; i++)
		note_why(p, diff, &diff->rows[i]);
	for (int i = 0; i < diff->nr_warnings; i++)
		printer__note(p, "Warning: %s", diff->warnings[i]);
	if (fmax(before, after) > MIN_RUNNABLE * diff->summary.whole[1])
		printer__note(p, "Waiting for a CPU is left out: %s before, %s after.",
			      function_diff__amount(diff, before, false).text,
			      function_diff__amount(diff, after, false).text);
	if (diff->runs > 1)
		printer__note(p, "Means of %d sampled pairs in turn, " CONFIDENCE, diff->runs);
	else if (!sides->events)
		printer__note(p, "Means of %d sampled pair%s, " CONFIDENCE " %s", diff->pairs,
			      diff->pairs > 1 ? "s" : "",
			      "There was no time for more, and so few cannot judge drift.");
	else
		printer__note(p, "Intervals are " CONFIDENCE " %s",
			      "Two recordings cannot judge drift; 'perf stat --against OLD --locate' can.");
	if (p->format == PRINT__TEXT)
		fputc('\n', p->out);
	fflush(p->out);
	free(verdict);
	free(t.rows);
}
