// SPDX-License-Identifier: GPL-2.0
#include "analysis/core/checks.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/core/bounds.h"
#include "analysis/core/readings.h"

/* No CPU runs at 10 GHz. */
#define MAX_CYCLES_PER_NS	10
/* Counters are 48 bits and start at half that; a lost overflow leaves a count this near. */
#define WRAP_MARGIN		0.001
#define LOWEST_WRAP		(0x1p47 * (1 - WRAP_MARGIN))
/* Counters do not start and stop on the same cycle, and perf_metrics come in steps of 1/255. */
#define TOLERANCE		1.02
/* Counters of different groups are enabled a system call apart. */
#define MAX_SKEW		1e5
/* Scaling a multiplexed count assumes a steady workload, and can be this far out. */
#define MULTIPLEXING_TOLERANCE	1.5
/* A scaling error up to this is normal, and is not reported: slots are always at their bound. */
#define SCALING_TOLERANCE	1.10
/* A source with less than this part of its scope's count cannot move a share by 0.2 points. */
#define NEGLIGIBLE		0.002
/* Four steps of 1/255 are 1.6 %, and the driver drops negative deltas, which adds to it. */
#define SLOTS_SUM_SUSPECT	0.04
#define SLOTS_SUM_INVALID	0.10
/* The sibling counts as busy if the thread had the core to itself for less than this. */
#define MIN_TIME_ALONE		0.8

struct checks {
	struct readings *r;
	struct findings *findings;
	const struct limits *limits;
	bool weak;
};

static void flag(struct checks *c, int event, int source, enum verdict verdict)
{
	u32 flags = verdict == VERDICT__INVALID ? COUNT__INVALID : COUNT__SUSPECT;

	readings__source(c->r, event, source)->flags |= flags;
	readings__count(c->r, event, c->r->sources[source].scope)->flags |= flags;
}

static const char *name(struct checks *c, int event)
{
	return stat_event__name(&c->r->events[event], &c->r->model);
}

static __printf(6, 7) void report(struct checks *c, enum check which, enum verdict verdict,
				  int event, int source, const char *format, ...)
{
	const struct place *place = &c->r->sources[source];
	const char *cgroup = c->r->events[event].cgroup;
	struct finding *finding = findings__add(c->findings, (struct finding){
		.check = which, .verdict = verdict, .event = event, .metric = -1,
		.scope = place->scope, .where = place->name, .cgroup = cgroup,
	});
	bool everywhere = place->kind == SCOPE__ALL;
	char text[512];
	va_list args;

	flag(c, event, source, verdict);
	if (!finding)
		return;
	va_start(args, format);
	vscnprintf(text, sizeof(text), format, args);
	va_end(args);
	finding->text = must_printf("%s%s%s%s%s %s", name(c, event), everywhere ? "" : " on ",
				    everywhere ? "" : place->name, *cgroup ? " in cgroup " : "",
				    cgroup, text);
}

/* An idle CPU or a thread that barely ran counts nonsense, and it makes no difference. */
static bool is_negligible(struct checks *c, int event, int source)
{
	const struct count *sum = readings__count(c->r, event, c->r->sources[source].scope);

	return readings__source(c->r, event, source)->value < sum->value * NEGLIGIBLE;
}

/* A count that was taken, and that nothing speaks against yet. */
static const struct count *usable(struct checks *c, int event, int source)
{
	const struct count *count = event < 0 ? NULL : readings__source(c->r, event, source);

	return count && count->running && !(count->flags & COUNT__INVALID) ? count : NULL;
}

/* Check for a counter that wrapped, and for a count that is too large for the time. */
static void check_alone(struct checks *c, int event, int source, const struct count *count)
{
	static const int wraps[] = { 47, 48, 64 };
	const struct limits *limits = &c->limits[event];
	const struct count *clock = usable(c, limits->clock, source);
	double ns = clock ? clock->value : 0, most;

	if (c->r->timed)
		ns = count->enabled;
	for (size_t i = 0; count->value > LOWEST_WRAP && i < ARRAY_SIZE(wraps); i++) {
		int bits = wraps[i];

		/* 2^47 is also 13 hours of cycles, so it is a wrap only in a shorter run. */
		if (fabs(ldexp(count->value, -bits) - 1) < WRAP_MARGIN &&
		    (bits == 64 || count->value > ns * MAX_CYCLES_PER_NS)) {
			report(c, CHECK__COUNTER_RANGE, VERDICT__INVALID, event, source,
			       "is %.0f, next to 2^%d, where a counter wraps", count->value, bits);
			return;
		}
	}
	most = (ns * MAX_CYCLES_PER_NS + MAX_SKEW) * limits->per_cycle;
	if (ns && count->value > most)
		report(c, CHECK__COUNTER_RANGE, VERDICT__INVALID, event, source,
		       "is %.0f, but %.6f s at %d GHz and %g a cycle allow at most %.0f",
		       count->value, ns / 1e9, MAX_CYCLES_PER_NS, limits->per_cycle, most);
}

static enum verdict judge(struct checks *c, int event, const struct bound *bound, int source)
{
	const struct count *count = readings__source(c->r, event, source);
	const struct count *limit = usable(c, bound->event, source);
	double most = limit ? limit->value * bound->factor : INFINITY;
	double covered;

	if (count->value <= most * TOLERANCE + 1 || is_negligible(c, event, source))
		return VERDICT__OK;
	covered = min(count__share(count), count__share(limit));
	/*
	 * A loop can run at the pipeline's width, and then any error of scaling takes it over. Nor
	 * do equal times in a saved file prove that two events took the same turns.
	 */
	if (covered < 1 && bound->factor > 1 && count->value <= most * SCALING_TOLERANCE)
		return VERDICT__OK;
	if (c->r->events[event].group == c->r->events[bound->event].group)
		return VERDICT__INVALID;
	/* Allow for skew, except in saved counts of one source: small ones would all pass. */
	if ((c->r->on_host || c->r->nr_sources > 1) &&
	    count->value <= most + MAX_SKEW * bound->factor / covered)
		return VERDICT__OK;
	if (covered == 1)
		return VERDICT__INVALID;
	if (count->value <= most * MULTIPLEXING_TOLERANCE)
		return count->value <= most * SCALING_TOLERANCE ? VERDICT__OK : VERDICT__SUSPECT;
	/* Scaled up from a sliver of the time or of the work, a count can be anything. */
	if ((covered < COUNT__MIN_COVERAGE || c->r->on_host) && count->value * covered < most)
		return VERDICT__SUSPECT;
	return VERDICT__INVALID;
}

/* If most events are too large for the cycles, it is the cycles that are too few. */
static bool cycles_at_fault(struct checks *c, int cycles, int source)
{
	int tight = 0, broken = 0;

	for (int event = 0; event < c->r->nr_events; event++) {
		const struct limits *limits = &c->limits[event];
		const struct count *count = usable(c, event, source);

		if (!count || !count->value || !limits->per_cycle ||
		    limits->per_cycle == MAX_PER_CYCLE || limits->bounds[BY_CYCLES].event != cycles)
			continue;
		tight++;
		broken += judge(c, event, &limits->bounds[BY_CYCLES], source) == VERDICT__INVALID;
	}
	return (broken > 1 && 2 * broken > tight) || !readings__source(c->r, cycles, source)->value;
}

static void check_bound(struct checks *c, int event, int which)
{
	const struct bound *bound = &c->limits[event].bounds[which];
	int other = bound->event;
	/* Findings give counts as their rows show them. */
	double scale = c->r->events[event].scale, other_scale = c->r->events[other].scale;
	double factor = bound->factor * scale / other_scale;

	for (int source = 0; source < c->r->nr_sources; source++) {
		double value = readings__source(c->r, event, source)->value;
		double limit = readings__source(c->r, other, source)->value;
		enum verdict verdict;

		if (value <= limit * bound->factor || !usable(c, event, source))
			continue;
		verdict = judge(c, event, bound, source);
		if (which == BY_CYCLES && verdict == VERDICT__INVALID &&
		    cycles_at_fault(c, other, source))
			report(c, bound->check, verdict, other, source,
			       "is %.0f, too few for most other events: %s needs at least %.0f",
			       limit * other_scale, name(c, event),
			       value / bound->factor * other_scale);
		else if (verdict && which == BY_CYCLES && factor != 1)
			report(c, bound->check, verdict, event, source,
			       "is %.0f, %.1f for each of the %.0f %s, where at most %g fit",
			       value * scale, value * scale / ((limit ?: 1) * other_scale),
			       limit * other_scale, name(c, other), factor);
		else if (verdict)
			report(c, bound->check, verdict, event, source,
			       "is %.0f, more than the %.0f of %s", value * scale,
			       limit * other_scale, name(c, other));
	}
}

static void check_perf_metrics(struct checks *c, int retiring, int source)
{
	const int *related = c->limits[retiring].related;
	const struct count *slots = usable(c, related[3], source);
	double sum = readings__source(c->r, retiring, source)->value;
	enum verdict verdict = VERDICT__SUSPECT;

	for (int i = 0; i < 3; i++) {
		if (!usable(c, related[i], source))
			return;
		sum += readings__source(c->r, related[i], source)->value;
	}
	if (!slots || fabs(sum - slots->value) <= slots->value * SLOTS_SUM_SUSPECT + 255)
		return;
	if (sum < 2 * slots->value && is_negligible(c, related[3], source))
		return;
	if (fabs(sum / slots->value - 1) > SLOTS_SUM_INVALID)
		verdict = VERDICT__INVALID;
	report(c, CHECK__SLOTS_SUM, verdict, related[3], source,
	       "is %.0f, but the four perf_metrics that divide it add up to %.0f; they agree to %.0f %% at worst",
	       slots->value, sum, 100 * SLOTS_SUM_SUSPECT);
	flag(c, retiring, source, verdict);
	for (int i = 0; i < 3; i++)
		flag(c, related[i], source, verdict);
}

static void check_relations(struct checks *c, int event, int source)
{
	const struct count *count = usable(c, event, source);
	const struct limits *limits = &c->limits[event];
	const struct count *other = usable(c, limits->related[0], source);
	enum event_kind kind = c->r->events[event].id.kind;
	double alone;

	if (!count || !other)
		return;
	if (kind == EVENT__RETIRING) {
		check_perf_metrics(c, event, source);
	} else if (kind == EVENT__INSTRUCTIONS) {
		if (!count->value && other->value)
			report(c, CHECK__NO_INSTRUCTIONS, VERDICT__INVALID, event, source,
			       "is 0, but %s is %.0f", name(c, limits->related[0]), other->value);
	} else if (c->weak && !c->r->siblings_measured && c->r->smt != SMT__OFF &&
		   limits->width < MAX_WIDTH && other->value > CHECKS__MIN_CYCLES / 1000 &&
		   !is_negligible(c, limits->related[0], source)) {
		/* Slots are split between the threads in the cycles that both run. */
		alone = count->value / other->value;
		if (kind != EVENT__XCLK_ALONE)
			alone = max(0.0, 2 * alone / limits->width - 1);
		if (alone < MIN_TIME_ALONE)
			report(c, CHECK__SMT_SIBLING, VERDICT__SUSPECT, event, source,
			       "shows a sibling thread, not measured, busy for %.0f %% of the time; up to %.0f %% passes",
			       100 * (1 - alone), 100 * (1 - MIN_TIME_ALONE));
	}
}

static void check_coverage(struct checks *c, int event, int source, const struct count *count)
{
	const struct readings *r = c->r;
	const struct count *sum = readings__count(r, event, r->sources[source].scope);
	/* Only the sum knows how long a task was on the other kind of core, and could not count. */
	double covered = count__coverage(*r->events[event].id.pmu && r->per_task ? sum : count);

	if (covered >= COUNT__MIN_COVERAGE || count->enabled < sum->enabled * NEGLIGIBLE * 10 ||
	    r->events[event].in_window)
		return;
	if (count->running) {
		report(c, CHECK__LOW_COVERAGE, VERDICT__SUSPECT, event, source,
		       "was counted for %.1f %% of the time, less than %.0f %%", 100 * covered,
		       100 * COUNT__MIN_COVERAGE);
	} else {
		report(c, CHECK__NOT_COUNTED,
		       sum->running || sum->elsewhere > 0.9 ? VERDICT__SUSPECT : VERDICT__INVALID,
		       event, source, "was never counted");
	}
}

static void check_length(struct checks *c, int scope)
{
	const struct readings *r = c->r;
	struct finding *finding;
	double cycles = 0;
	int witness = 0;

	for (int event = 0; event < r->nr_events && cycles < CHECKS__MIN_CYCLES; event++) {
		enum event_kind kind = r->events[event].id.kind;
		double value = readings__count(r, event, scope)->value;

		if (kind == EVENT__SLOTS)
			value /= c->limits[event].width;
		else if (kind != EVENT__CYCLES && kind != EVENT__CORE_CYCLES)
			continue;
		if (value > cycles) {
			cycles = value;
			witness = event;
		}
	}
	if (!cycles || cycles >= CHECKS__MIN_CYCLES)
		return;
	for (int event = 0; event < r->nr_events; event++) {
		if (c->limits[event].per_cycle)
			readings__count(r, event, scope)->flags |= COUNT__SUSPECT;
	}
	finding = findings__add(c->findings, (struct finding){
		.check = CHECK__SHORT_RUN, .verdict = VERDICT__SUSPECT, .metric = -1,
		.event = witness, .scope = scope, .where = r->scopes[scope].name,
		.cgroup = r->events[witness].cgroup,
	});
	if (finding)
		finding->text = must_printf("%s shows %.0f cycles in %s, fewer than %.0f",
					    name(c, witness), cycles,
					    r->nr_scopes > 1 ? finding->where : "all",
					    CHECKS__MIN_CYCLES);
}

static void check_counts(struct checks *c, int event)
{
	const struct count *count = readings__source(c->r, event, 0);
	double per_cycle = c->limits[event].per_cycle;
	double per_ns = c->r->timed ? per_cycle * MAX_CYCLES_PER_NS : 0;
	/* A sender's share is as weak as the counts that it was made from. */
	bool sent = c->r->events[event].id.kind == EVENT__SENT_SHARE;

	for (int source = 0; source < c->r->nr_sources; source++, count++) {
		if (count->flags & COUNT__INVALID)
			continue;
		if (per_cycle && count->value > min(LOWEST_WRAP, count->enabled * per_ns))
			check_alone(c, event, source, count);
		if (count->running < count->enabled * COUNT__MIN_COVERAGE &&
		    ((per_cycle && c->weak) || (sent && count->running)))
			check_coverage(c, event, source, count);
	}
}

static void check_labels(struct checks *c)
{
	const struct stat_event *events = c->r->events;
	struct finding *finding;
	int first = 0, nr = 0;

	while (first < c->r->nr_events && !events[first].repeated)
		first++;
	for (int i = first; i < c->r->nr_events; i++)
		nr += !strcmp(events[i].label, events[first].label) &&
		      !strcmp(events[i].cgroup, events[first].cgroup);
	if (!nr)
		return;
	finding = findings__add(c->findings, (struct finding){
		.check = CHECK__REPEATED_LABEL, .verdict = VERDICT__SUSPECT, .metric = -1,
		.event = first, .scope = -1, .where = scope_kind__name(SCOPE__ALL),
	});
	if (finding)
		finding->text =
			must_printf("%s is repeated on %d rows that cannot be told apart, so %s",
				    events[first].label, nr,
				    "their counter masks are lost and they get no ratio");
}

void readings__check(struct readings *readings, const struct limits *limits,
		     struct findings *findings, bool weak)
{
	struct readings r = *readings;
	struct checks c = { &r, findings, limits, weak };

	/* The sources only hold a total's last interval or run, so check its scopes instead. */
	if (r.round == ROUND__TOTAL) {
		r.sources = r.scopes;
		r.nr_sources = r.nr_scopes;
		r.source_counts = r.counts;
	}
	/* In this order, so that a bad count is not the yardstick for a good one. */
	for (int event = 0; event < r.nr_events; event++)
		check_counts(&c, event);
	for (int which = 0; which < NR_BOUNDS; which++) {
		for (int event = 0; event < r.nr_events; event++) {
			if (limits[event].per_cycle && limits[event].bounds[which].event >= 0)
				check_bound(&c, event, which);
		}
	}
	for (int event = 0; event < r.nr_events; event++) {
		if (!limits[event].per_cycle || limits[event].related[0] < 0)
			continue;
		for (int source = 0; source < r.nr_sources; source++)
			check_relations(&c, event, source);
	}
	for (int scope = 0; weak && scope < r.nr_scopes; scope++)
		check_length(&c, scope);
	check_labels(&c);
}
