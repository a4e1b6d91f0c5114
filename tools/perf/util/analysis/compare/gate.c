// SPDX-License-Identifier: GPL-2.0
#include "analysis/compare/gate.h"

#include <math.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/compare/compare.h"
#include "analysis/compare/statistics.h"
#include "analysis/core/result.h"
#include "analysis/core/wall-times.h"
#include "analysis/run/evidence.h"
#include "analysis/tree/view.h"
#include "analysis/tree/wall-clock.h"
#include "pmu-events/pmu-events.h"
#include "util/format.h"
#include "util/nearest.h"

const char *condition__parse(struct condition *c, const char *text)
{
	const char *op = strpbrk(text, "<>"), *number;
	int len = op ? op - skip_spaces(text) : 0;
	locale_t old;
	char *end;

	*c = (struct condition){ .text = text };
	while (len && isspace(skip_spaces(text)[len - 1]))
		len--;
	if (!len)
		return "it needs a name, > or <, a number, and quotes against the shell";
	c->name = must_printf("%.*s", len, skip_spaces(text));
	c->above = *op == '>';
	c->or_equal = op[1] == '=';
	number = skip_spaces(op + 1 + c->or_equal);
	c->change = *number == '+' || *number == '-';
	old = format__use_c_locale();
	c->limit = strtod(number, &end);
	uselocale(old);
	if (end == number || !isfinite(c->limit))
		return "there is no number after the comparison";
	end = skip_spaces(end);
	c->percent = *end == '%';
	if (*skip_spaces(end + c->percent))
		return "the number must be plain, like 2.5, 1e9 or +3%, and end the condition";
	return NULL;
}

/* How well a quantity answers to a name. Only those that answer the best are tested. */
enum fit { FIT__NONE, FIT__LOOSE, FIT__EXACT };

static enum fit fit_of(const struct condition *c, const struct quantity *q, const struct side *side)
{
	char wanted[sizeof(q->id->name)], name[sizeof(wanted)];
	struct event_id id;

	event_name__normalize(wanted, c->name, sizeof(wanted));
	event_name__normalize(name, q->name, sizeof(name));
	if (!strcmp(wanted, name))
		return FIT__EXACT;
	if ((strstarts(name, "tma_") && !strcmp(wanted, name + 4)) ||
	    (!strcmp(name, "insn_per_cycle") && !strcmp(wanted, "ipc")))
		return FIT__LOOSE;
	if (!q->id)
		return FIT__NONE;
	/* The same event under another label is as much meant as under the one that was typed. */
	event_id__parse(&id, c->name, &side->view->result->readings.model, q->pmu);
	if (event_id__equal(&id, q->id))
		return FIT__EXACT;
	/* An unprivileged user's "instructions" is instructions:u. */
	id.exclude = id.exclude ?: q->id->exclude & ~EVENT_EXCLUDE_USER;
	return event_id__equal(&id, q->id) ? FIT__LOOSE : FIT__NONE;
}

static enum fit best_fit(const struct condition *c, const struct side *side)
{
	enum fit best = FIT__NONE;

	for (int i = 0; i < side->nr && best != FIT__EXACT; i++)
		best = max(best, fit_of(c, &side->quantities[i], side));
	return best;
}

static bool is_metric(const struct condition *c, const struct side *side)
{
	struct pmu_metric metric;

	return cpu_model__find_metric(&side->view->result->readings.model, "", c->name, &metric);
}

/* Is it the name of anything at all, measured or not? */
static bool is_known(const struct condition *c, const struct side *side)
{
	const struct cpu_model *model = &side->view->result->readings.model;
	struct event_id id;

	return event_id__parse(&id, c->name, model, "") != LABEL__UNKNOWN || id.kind ||
	       !strcmp(c->name, "peak_memory") || is_metric(c, side);
}

enum gate_status condition__check(const struct condition *c, const struct side *side, bool report)
{
	struct nearest nearest = { .wanted = c->name };
	enum fit best = best_fit(c, side);

	for (int i = 0; i < side->nr && best && c->percent && !c->change; i++) {
		if (!side->quantities[i].percent && fit_of(c, &side->quantities[i], side) >= best) {
			fprintf(stderr,
				"--fail-if '%s': %s is not a percentage; for a change from the baseline, give a sign: +%g%%\n",
				c->text, c->name, c->limit);
			return GATE__MISTAKE;
		}
	}
	if (best || (report && is_known(c, side)))
		return GATE__GOOD;
	for (int i = 0; i < side->nr; i++)
		nearest__offer(&nearest, side->quantities[i].name);
	fprintf(stderr,
		"--fail-if '%s': no event or metric '%s' is measured; check the spelling, -e, -M and --topdown.",
		c->text, c->name);
	nearest__print(&nearest, stderr);
	return GATE__MISTAKE;
}

/* One condition on one quantity. */
struct test {
	const struct condition *c;
	const struct comparison *comparison;
	const struct evidence *evidence;
	const struct change *change;
	char name[192], why[384];
	bool straddles, percent;
	double margin;	/* from the limit to the value, or to the near end of its interval */
};

static bool holds(const struct condition *c, double value)
{
	if (value == c->limit)
		return c->or_equal;
	return (value > c->limit) == c->above;
}

static enum gate_status cannot_tell(struct test *t, const char *why, const char *where)
{
	scnprintf(t->why, sizeof(t->why), "%s %s%s", t->name, why, where);
	return GATE__CANNOT_TELL;
}

static enum gate_status check_side(struct test *t, const struct quantity *q,
				   const struct side *side, const char *where)
{
	struct wall_times times;

	readings__get_wall_times(&side->view->result->readings, 0, &times);
	if (wall_times__are_perturbed(&times))
		return cannot_tell(t, "is of a run that measuring has slowed by over 10 %", where);
	if (!q || isnan(q->value))
		return cannot_tell(t, q && q->verdict == VERDICT__INVALID ? "is invalid" :
				   "is missing or not counted", where);
	if (q->obstacle)
		return cannot_tell(t, q->obstacle, where);
	/* The error of a mean is unknown only if one of the runs had no value. */
	if (side->view->tally.runs > 1 && isnan(q->error) && strcmp(q->name, "seconds"))
		return cannot_tell(t, "has no value in one of the runs", where);
	return GATE__GOOD;
}

/* Six, or as many as it takes to show the whole part, and the side of the limit that it is on. */
static int digits_of(double value, double limit)
{
	double unit = 1;
	int digits = 6;

	if (value != limit)
		unit = fmin(unit, fabs(value - limit));
	while (digits < 12 && fabs(value) >= unit * pow(10, digits - 1))
		digits++;
	return digits;
}

static enum gate_status test_value(struct test *t)
{
	const struct change *change = t->change;
	const struct condition *c = t->c;
	const struct quantity *q = change->after;
	double value = change->difference, low = change->low, high = change->high, scale = 1;
	int runs = t->comparison->after.runs;
	char interval[64] = "";

	if (!c->change && !strcmp(q->name, "peak_memory")) {
		/* One run over a limit is too many, whatever the mean. */
		value = fmax(q->value, t->comparison->after.view->tally.largest_peak);
		low = NAN;
	} else if (!c->change) {
		value = q->value;
		low = NAN;
		if (runs > 1)
			low = value - student__critical(MEANS__SIGNIFICANCE, runs - 1) * q->error;
		high = 2 * value - low;
		if (value >= 0 && low < 0)
			low = 0;
	} else if (c->percent) {
		if (!change->before->value && (value || high > low))
			return cannot_tell(t, "is 0 in the baseline, so has no percentage", "");
		scale = change->before->value ? 100 / fabs(change->before->value) : 0;
	}
	t->percent = c->percent || q->percent;
	t->margin = fabs(value * scale - c->limit);
	if (!isnan(low)) {
		scnprintf(interval, sizeof(interval), " (%.6g to %.6g at %d %% confidence)",
			  low * scale, high * scale, t->comparison->paired && c->change ? 99 : 95);
		t->straddles = holds(c, low * scale) != holds(c, high * scale);
		t->margin = fmin(fabs(low * scale - c->limit), fabs(high * scale - c->limit));
	}
	scnprintf(t->why, sizeof(t->why),
		  c->change ? "%s changed by %+.*g%s%s%s" : "%s is %.*g%s%s%s", t->name,
		  digits_of(value * scale, c->limit),
		  value * scale, t->percent ? "%" : "", interval,
		  t->straddles ? ", which straddles the threshold; use more runs" : "");
	if (t->straddles)
		return GATE__CANNOT_TELL;
	return holds(c, value * scale) ? GATE__BAD : GATE__GOOD;
}

static bool is_from_usage(const struct quantity *q)
{
	return (q->id && q->id->kind == EVENT__CPU_TIME) || str_ends_with(q->name, "_seconds") ||
	       !strcmp(q->name, "peak_memory");
}

/* Why @q leaves out some of the workload's work, or NULL. */
static const char *unseen_by(const struct quantity *q, const struct evidence *evidence)
{
	if (!strcmp(q->name, "seconds") || (q->id && q->id->kind == EVENT__DURATION))
		return NULL;
	if (evidence->amended && q->id && !q->levels && usage__has(q->id->type, q->id->config))
		return evidence__unseen(evidence, /*counted=*/false);
	return evidence__unseen(evidence, /*counted=*/!is_from_usage(q));
}

/* Forking and starting any program takes up to this many that no counter sees. */
#define START_FAULTS 100

/* Faults of user space alone can be a thousandth of all. They do if that is what was asked for. */
static const char *lacks_faults(const struct test *t)
{
	const struct quantity *q = t->change->after;
	double unseen = t->evidence->unseen_faults;

	if (!q->id || !usage__has(q->id->type, q->id->config) || !q->fell_back ||
	    strchr(t->c->name, ':'))
		return NULL;
	if (!t->c->change && t->evidence->has_usage && unseen < t->margin)
		return NULL;
	/* The baseline has no others either, and will do unless this run is known to have many. */
	if (t->c->change && unseen < q->value / 2 + START_FAULTS)
		return NULL;
	return "it lacks the faults in the kernel; to test the rest, add :u to the name";
}

static enum gate_status test_seen_value(struct test *t)
{
	const struct quantity *q = t->change->after;
	enum gate_status status = test_value(t);
	const char *unseen = unseen_by(q, t->evidence);

	if (!unseen && status != GATE__CANNOT_TELL)
		unseen = lacks_faults(t);
	/* A count, a time or a peak that is too high would only be higher with the rest. */
	if (!unseen || (status == GATE__BAD && (q->id || is_from_usage(q)) && t->c->above &&
			!t->c->change))
		return status;
	t->straddles = false;
	return cannot_tell(t, "is incomplete: ", unseen);
}

/* Less waiting of no known cause than this, in points, is not shown in the tree either. */
#define MIN_UNEXPLAINED 0.5

/* If @q is a cause of waiting, how much more it may be, in its own unit. Else 0. */
static double unexplained_of(const struct side *side, const struct quantity *q)
{
	const struct readings *r = &side->view->result->readings;
	struct wall_times times;
	bool is_cause = false;
	double ns, points;

	readings__get_wall_times(r, 0, &times);
	ns = times.ns[WALL__BLOCKED];
	for (int time = WALL__SLEEP; time < WALL__NR_NODES; time++) {
		const char *label = wall_time__label(time);

		/* The share of the time "wall_lock_time" is named "wall_lock". */
		if (strstarts(label, q->name))
			is_cause |= !strcmp(label + strlen(q->name), q->percent ? "_time" : "");
		ns -= fmax(times.ns[time], 0);
	}
	points = 100 * ns / wall_times__elapsed(&times);
	if (!is_cause || !(points >= MIN_UNEXPLAINED))
		return 0;
	return q->percent ? points : ns;
}

/* Could the waits that have no known cause use up the margin of a pass? */
static bool may_be_unexplained(const struct test *t)
{
	const struct change *change = t->change;
	double more = 0;

	if (t->c->above)
		more = unexplained_of(&t->comparison->after, change->after);
	else if (t->c->change)
		more = unexplained_of(&t->comparison->before, change->before);
	if (more && t->c->change && t->c->percent)
		more *= 100 / fabs(change->before->value);
	return more > t->margin;
}

/*
 * The typical pair has passed, but a few slow runs may carry the mean over the limit. More pairs
 * dilute one that came by chance, and at the last look chance gets the benefit of the doubt.
 */
static enum gate_status test_mean(struct test *t)
{
	const struct change *change = t->change;
	const struct condition *c = t->c;
	double mean = change->means[1] - (c->change ? change->means[0] : 0);

	if (c->change && c->percent && mean)
		mean *= 100 / fabs(change->means[0]);
	if (!holds(c, mean) || (t->comparison->last_look && c->change && !change->means_differ))
		return GATE__GOOD;
	scnprintf(t->why, sizeof(t->why),
		  "%s passes in most of %d pairs, but slow runs %s %s%.6g%s", t->name,
		  t->comparison->after.runs, c->change ? "change its mean by" : "make its mean",
		  c->change && mean > 0 ? "+" : "", mean, t->percent ? "%" : "");
	t->straddles = !t->comparison->last_look;
	return GATE__CANNOT_TELL;
}

static enum gate_status test_change(struct test *t)
{
	const struct change *change = t->change;
	const struct quantity *q = change->after ?: change->before;
	enum gate_status status;

	scnprintf(t->name, sizeof(t->name), "%s%s%s%s%s", q->name, q->whole ? "" : " on ",
		  q->whole ? "" : q->scope, *q->cgroup ? " in cgroup " : "", q->cgroup);
	format__clean(t->name);
	if (!strcmp(q->name, "peak_memory"))
		scnprintf(t->name, sizeof(t->name), "%s (bytes, of the largest process)", q->name);
	if (check_side(t, change->after, &t->comparison->after, " in this run") ||
	    (t->c->change &&
	     check_side(t, change->before, &t->comparison->before, " in the baseline")))
		return GATE__CANNOT_TELL;
	if (t->c->change && isnan(change->difference))
		return cannot_tell(t, change->unlike ?: "has no value in one of the runs", "");
	status = test_seen_value(t);
	if (status == GATE__GOOD && t->comparison->paired)
		status = test_mean(t);
	if (status == GATE__GOOD && may_be_unexplained(t))
		return cannot_tell(t, "may be among the waits of no known cause", "");
	return status;
}

static void note_doubt(struct ruling *ruling, const struct test *t)
{
	const struct change *change = t->change;
	const struct quantity *q = change->after;
	const char *doubt = NULL;

	if (q->verdict == VERDICT__SUSPECT ||
	    (t->c->change && change->before->verdict == VERDICT__SUSPECT))
		doubt = "is suspect; the findings say why";
	else if (t->c->change && isnan(change->low))
		doubt = "was tested without regard to noise: use -r on both sides, or --against";
	else if (t->c->change && !t->comparison->paired && change->high > change->low)
		doubt = "was tested without regard to drift since the baseline: use --against";
	else if (q->levels && !strchr(t->c->name, ':'))
		doubt = "does not cover every privilege level";
	if (doubt && (!*ruling->doubt || q->verdict == VERDICT__SUSPECT))
		scnprintf(ruling->doubt, sizeof(ruling->doubt), "%s %s", t->name, doubt);
}

static void note_margin(struct ruling *ruling, const struct test *t)
{
	int decimals = t->margin == round(t->margin) ? 0 : format__decimals(t->margin, 0);

	if (ruling->status || (*ruling->reason && ruling->margin <= t->margin))
		return;
	ruling->margin = t->margin;
	scnprintf(ruling->reason, sizeof(ruling->reason), "'%s': %s, %.*f%s %s the limit",
		  t->c->text, t->why, decimals, t->margin, t->percent ? " points" : "",
		  t->c->above ? "under" : "over");
}

/* One condition that surely holds settles it, whatever is unknown of the others. */
static void rule(struct ruling *ruling, enum gate_status status, const struct test *t)
{
	if (!status || ruling->status == GATE__BAD)
		return;
	ruling->undecided = t->straddles && (ruling->undecided || !ruling->status);
	ruling->status = status;
	scnprintf(ruling->reason, sizeof(ruling->reason), "'%s': %s", t->c->text, t->why);
}

/* What a row is about, if @c has to be tested on it; else NULL. */
static const struct quantity *subject_of(const struct condition *c, const struct change *change)
{
	const struct quantity *q = change->after;

	/* A row that only the baseline has is a change that was not tested. */
	if (!q)
		return c->change && !change->before->repeat ? change->before : NULL;
	/* Metrics open an event several times, and the baseline need not have it as often. */
	if (q->repeat && c->change && !change->before && (!q->id || event_id__is_core(q->id)))
		return NULL;
	return q;
}

static void test_condition(struct ruling *ruling, const struct condition *c,
			   const struct comparison *comparison, const struct evidence *evidence)
{
	const struct side *side = &comparison->after;
	enum fit best = best_fit(c, side);
	struct test t = { .c = c };

	for (int i = 0; i < comparison->nr && best; i++) {
		const struct quantity *q = subject_of(c, &comparison->changes[i]);
		enum gate_status status;

		if (!q || fit_of(c, q, side) < best)
			continue;
		t = (struct test){ c, comparison, evidence, .change = &comparison->changes[i] };
		status = test_change(&t);
		if (status != GATE__CANNOT_TELL)
			note_doubt(ruling, &t);
		if (status == GATE__GOOD)
			note_margin(ruling, &t);
		rule(ruling, status, &t);
	}
	if (t.change)
		return;
	/* Saved counts may have all the events of a metric that nobody asked to have computed. */
	scnprintf(t.why, sizeof(t.why), "%s was not counted%s", c->name,
		  !side->view->topdown && is_metric(c, side) ? ", or needs --topdown or -M" : "");
	rule(ruling, GATE__CANNOT_TELL, &t);
}

struct ruling conditions__test(const struct condition *conditions, int nr,
			       const struct comparison *comparison,
			       const struct evidence *evidence)
{
	const char *missing = comparison->after.view->gap;
	struct ruling ruling = { .status = GATE__GOOD };

	for (int i = 0; i < nr && !*missing; i++) {
		if (conditions[i].change)
			missing = comparison->before.view->gap;
	}
	if (!*missing)
		missing = evidence__lack(evidence);
	/* What was not measured or not read could have turned it either way. */
	if (missing) {
		ruling.status = GATE__CANNOT_TELL;
		scnprintf(ruling.reason, sizeof(ruling.reason), "'%s': %s", conditions->text,
			  missing);
		format__clean(ruling.reason);
	}
	for (int i = 0; i < nr && !missing; i++)
		test_condition(&ruling, &conditions[i], comparison, evidence);
	return ruling;
}
