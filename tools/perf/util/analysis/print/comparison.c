// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/compare/compare.h"
#include "analysis/core/result.h"
#include "analysis/core/wall-times.h"
#include "analysis/print/fields.h"
#include "analysis/print/print.h"
#include "analysis/tree/view.h"
#include "debug.h"
#include "evsel.h"
#include "util/format.h"
#include "util/strbuf.h"

#define NAME_WIDTH	24
#define VALUE_WIDTH	15
#define LEAST_WALL_SHARE 1.0
#define LEAST_STALL_FACTOR 1.5

static const struct quantity *either(const struct change *change)
{
	return change->after ?: change->before;
}

static double value_of(const struct quantity *q)
{
	return q ? q->value : NAN;
}

/* In percent of the value before. */
static double relative(const struct change *change, double amount)
{
	return amount ? 100 * amount / fabs(value_of(change->before)) : amount;
}

static const char *judgement(const struct change *change)
{
	if (!change->before || !change->after)
		return "missing";
	if (change->unlike)
		return "unlike";
	if (isnan(change->difference))
		return verdict__name(max(change->before->verdict, change->after->verdict));
	if (isnan(change->low))
		return "unknown";
	return change->low > 0 || change->high < 0 ? "changed" : "noise";
}

static bool is_peak_memory(const struct quantity *q)
{
	return !strcmp(q->name, "peak_memory");
}

/* What metrics opened a second time, or what neither side has a value of, needs no row. */
static bool is_shown(const struct change *change)
{
	const struct quantity *q = either(change);

	if (q->repeat && (!q->id || event_id__is_core(q->id) || q->id->kind))
		return false;
	if (str_ends_with(q->name, "_seconds") || is_peak_memory(q))
		return !isnan(change->difference);
	return true;
}

static void note_missing(const struct comparison *c, const struct printer *p, bool from_baseline)
{
	struct strbuf names = STRBUF_INIT;

	for (int i = 0; i < c->nr; i++) {
		const struct quantity *q = either(&c->changes[i]);

		/* One of the wall clock's times stands for them all. */
		if (label__is_wall_time(q->name) &&
		    strcmp(q->name, wall_time__label(WALL__RUNNING)))
			continue;
		if (q->id && !q->repeat &&
		    !(from_baseline ? c->changes[i].before : c->changes[i].after) &&
		    !strstr(names.buf ?: "", q->name))
			strbuf_addf(&names, " %s", q->name);
	}
	if (names.len)
		printer__note(p, "Warning: the event sets differ. Only in %s:%s",
			      from_baseline ? "this run" : "the baseline", names.buf);
	strbuf_release(&names);
}

/* The table is of typical runs. */
static void note_stalls(const struct comparison *c, const struct printer *p)
{
	const struct change *time = &c->changes[side__find(&c->after, "seconds") -
						c->after.quantities];
	double mean = time->means[1] / time->means[0];
	double typical = 1 + relative(time, time->difference) / 100;

	if (c->paired && fmax(mean / typical, typical / mean) > LEAST_STALL_FACTOR)
		printer__note(p, "With a few slow runs, the mean time changed by %+.1f%%.",
			      100 * (mean - 1));
}

static void print_notes(const struct comparison *c, const struct printer *p)
{
	const struct cpu_model *before = &c->before.view->result->readings.model;
	const struct cpu_model *after = &c->after.view->result->readings.model;
	const struct findings *findings = &c->before.view->result->findings;

	if (*before->id && *after->id && before->name && after->name &&
	    strcmp(before->name, after->name))
		printer__note(p, "Warning: the CPU models differ: %s in the baseline, %s now.",
			      before->name, after->name);
	note_missing(c, p, true);
	note_missing(c, p, false);
	for (int i = 0; i < c->nr; i++) {
		if (c->changes[i].unlike) {
			printer__note(p, "Warning: %s %s, and is not compared.",
				      c->changes[i].after->name, c->changes[i].unlike);
			break;
		}
	}
	note_stalls(c, p);
	if (c->paired)
		printer__note(p, "Medians of %d pairs of runs in turn, at 99 %% confidence.",
			      c->after.runs);
	else if (c->before.runs < 2 || c->after.runs < 2)
		printer__note(p, "Cannot judge noise without repeats: use -r on both sides.");
	else if (c->assumed_runs)
		printer__note(p, "Saved CSV and JSON lack the number of runs; %d is assumed.",
			      c->assumed_runs);
	if (!c->paired && c->before.runs > 1 && c->after.runs > 1)
		printer__note(p, "The intervals leave out drift; use --against.");
	for (int i = 0; i < findings->nr; i++) {
		if (findings->items[i].verdict == VERDICT__INVALID)
			printer__note(p, "Invalid in the baseline: %s.", findings->items[i].text);
	}
}

static void print_value(const struct printer *p, const struct quantity *q, double value, bool whole)
{
	if (isnan(value))
		fprintf(p->out, " %*s", VALUE_WIDTH,
			q && q->verdict == VERDICT__INVALID ? "withheld" : "-");
	else if (q->percent)
		fprintf(p->out, " %*.1f%%", VALUE_WIDTH - 1, value);
	else
		fprintf(p->out, " %'*.*f", VALUE_WIDTH, whole ? 0 : format__decimals(value, 2),
			value);
}

static void print_row(const struct comparison *c, const struct change *change, int width,
		      const struct printer *p)
{
	double percent = relative(change, change->difference);
	double low = relative(change, change->low), high = relative(change, change->high);
	const struct quantity *q = change->after;
	double before = value_of(change->before), after = q->value;
	bool whole = (q->id && !*q->unit) || is_peak_memory(q);

	/* The medians of the two sides can differ the other way from most of the pairs. */
	if (c->paired && !isnan(change->difference))
		after = before + change->difference;
	fprint_column(p->out, q->name, width);
	print_value(p, change->before, before, whole);
	print_value(p, q, after, whole);
	if (isfinite(percent))
		fprintf(p->out, " %+8.2f%%", percent);
	/* An interval from ranks is not centred on its estimate. */
	if (isfinite(percent + low + high) && c->paired && low < high)
		fprintf(p->out, " (%+.2f to %+.2f)", low, high);
	else if (isfinite(percent + low + high) && !c->paired)
		fprintf(p->out, " +-%.2f%%", (high - low) / 2);
	if (!strcmp(judgement(change), "noise"))
		fputs(" noise", p->out);
	if (is_peak_memory(q))
		fputs("\n   (bytes, of the largest process and not the sum)", p->out);
	if (*q->cgroup || (*q->pmu && !q->id))
		fprintf(p->out, "  %s%s", q->pmu, *q->pmu ? " " : "");
	fprint_line(p->out, "%s", q->cgroup);
}

static bool was_typed(const struct quantity *q)
{
	return q->id && container_of(q->id, struct stat_event, id)->typed;
}

/* Did -M ask for it? */
static bool is_asked_metric(const struct comparison *c, const struct quantity *q)
{
	const struct metrics *m = &c->after.view->result->metrics;

	for (int i = 0; i < m->nr; i++) {
		const struct metric *metric = &m->items[i];
		const struct evsel *evsel;

		if (metric->origin != METRIC__TABLE || metric->event < 0 ||
		    strcmp(metric->name, q->name))
			continue;
		evsel = m->r->events[metric->event].evsel;
		if (evsel && !evsel->default_metricgroup)
			return true;
	}
	return false;
}

static bool has_text_row(const struct comparison *c, const struct change *change)
{
	const struct quantity *q = change->after;

	/* What only the baseline has is named in a warning. */
	if (!q || !is_shown(change))
		return false;
	if (isnan(value_of(change->before)) && isnan(q->value))
		return q->verdict == VERDICT__INVALID;
	if (verbose > 0)
		return true;
	/* The wall clock has a row for each share that there is, and needs none for its time. */
	if (strstarts(q->name, "wall_"))
		return q->percent && fmax(value_of(change->before), q->value) >= LEAST_WALL_SHARE;
	if (was_typed(q) || is_asked_metric(c, q))
		return true;
	/* These say again what the counts and "seconds" do. */
	return strcmp(q->name, "duration_time") && !str_ends_with(q->name, "_per_second");
}

/* Of what nobody asked for by name, the two clocks are always worth a row. */
static bool is_folded(const struct comparison *c, const struct change *change)
{
	const struct quantity *q = change->after;

	if (verbose > 0 || !c->paired || !q->whole || was_typed(q))
		return false;
	if (!strcmp(q->name, "seconds") || (q->id && q->id->kind == EVENT__CLOCK))
		return false;
	return !strcmp(judgement(change), "noise");
}

static void print_table_of_changes(const struct comparison *c, const char *baseline,
				   const struct printer *p)
{
	const char *scope = scope_kind__name(SCOPE__ALL);
	struct strbuf folded = STRBUF_INIT;
	int width = NAME_WIDTH;

	for (const struct change *change = c->changes; change < c->changes + c->nr; change++) {
		if (has_text_row(c, change) && !is_folded(c, change))
			width = max_t(int, width, strlen(change->after->name));
	}
	fputs(" Compared with ", p->out);
	format__lines(p->out, baseline);
	fprintf(p->out, ":\n %-*s %*s %*s    change\n", width, "", VALUE_WIDTH, "before",
		VALUE_WIDTH, "after");
	for (const struct change *change = c->changes; change < c->changes + c->nr; change++) {
		if (!has_text_row(c, change))
			continue;
		if (is_folded(c, change)) {
			strbuf_addf(&folded, "%s %s", folded.len ? "," : "", change->after->name);
			continue;
		}
		if (strcmp(change->after->scope, scope)) {
			scope = change->after->scope;
			fprint_line(p->out, " %s:", scope);
		}
		print_row(c, change, width, p);
	}
	fputc('\n', p->out);
	if (folded.len)
		printer__note(p, "Within their noise:%s.", folded.buf);
	strbuf_release(&folded);
}

static void print_record(struct fields *f, const struct change *change, const char *judged)
{
	const struct quantity *q = either(change);

	fields__text(f, "scope", q->scope);
	fields__extra_text(f, "pmu", q->pmu);
	fields__extra_text(f, "cgroup", q->cgroup);
	fields__text(f, "name", q->name);
	fields__text(f, "unit", q->unit);
	fields__number(f, "before", value_of(change->before), 6);
	fields__number(f, "after", value_of(change->after), 6);
	fields__number(f, "change", change->difference, 6);
	fields__number(f, "change-percent", relative(change, change->difference), 4);
	fields__number(f, "low-percent", relative(change, change->low), 4);
	fields__number(f, "high-percent", relative(change, change->high), 4);
	fields__number(f, "p", change->p, 6);
	fields__text(f, "judgement", judged);
	fields__end_line(f);
}

/* The last is that of @node, if that explains @cycles of the change. */
static void print_records(const struct comparison *c, const struct printer *p, const char *node,
			  double cycles)
{
	struct quantity culprit = {
		.name = (char *)node, .unit = "cycles", .scope = "all", .value = NAN,
	};
	struct change change = CHANGE__UNKNOWN(NULL, &culprit);
	struct fields f;

	fields__init(&f, p, /*header=*/true);
	if (f.header)
		print_record(&f, &change, "");
	for (int i = 0; i < c->nr; i++) {
		if (is_shown(&c->changes[i]))
			print_record(&f, &c->changes[i], judgement(&c->changes[i]));
	}
	change.difference = cycles;
	if (node)
		print_record(&f, &change, "explains-cycles");
	fflush(p->out);
}

void comparison__print(const struct comparison *c, const char *baseline, const struct printer *p)
{
	double cycles = 0, of_node = 0;
	const char *node = comparison__explain(c, &cycles, &of_node);
	char *sentence = comparison__explain_time(c);

	if (p->format != PRINT__TEXT) {
		print_records(c, p, node, of_node);
		print_notes(c, p);
	}
	if (sentence)
		printer__note(p, "%s", sentence);
	if (p->format == PRINT__TEXT) {
		if (node)
			printer__note(p, "Cycles %s by %'.0f. %s explains %.0f%% of that: %'.0f.",
				      cycles > 0 ? "rose" : "fell", fabs(cycles), node,
				      100 * of_node / cycles, fabs(of_node));
		if (sentence || node)
			fputc('\n', p->out);
		print_table_of_changes(c, baseline, p);
		print_notes(c, p);
		fputc('\n', p->out);
		fflush(p->out);
	}
	free(sentence);
}
