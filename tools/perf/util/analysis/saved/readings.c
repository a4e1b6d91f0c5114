// SPDX-License-Identifier: GPL-2.0
/* Readings from the rounds of a saved file. */
#include <math.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "analysis/base/alloc.h"
#include "analysis/saved/layout.h"
#include "analysis/source/readings-evlist.h"
#include "string2.h"

#define NS_PER_MSEC 1e6
/* Slots in a cycle. With SMT the scale is 2, on a count of both threads: the same. */
#define TOTAL_SLOTS_SCALE 4
/* Two threads' any=1 counts of their core's cycles differ only by when they were read. */
#define SAME_CORE_TOLERANCE 0.01

static void identify_share(struct stat_event *event)
{
	const char *name = event->label + 1, *pmu = strchrnul(name, '@');

	event->name = name;
	event->id = (struct event_id){ .type = EVENT_TYPE_NAMED, .kind = EVENT__SENT_SHARE };
	scnprintf(event->id.name, sizeof(event->id.name), "%.*s", (int)(pmu - name), name);
	strlcpy(event->id.pmu, pmu + !!*pmu, sizeof(event->id.pmu));
}

static void add_event(struct readings *r, const struct saved_event *saved)
{
	const struct saved_row *row = &saved->row;
	struct stat_event *event = readings__add_event(r, row->label, row->unit, row->cgroup);
	char plain[sizeof(event->id.name)];
	bool exact;

	event->supported = saved->supported;
	if (saved_row__is_share(row)) {
		r->kind = READINGS__SHARES;
		identify_share(event);
		return;
	}
	exact = event_id__parse(&event->id, row->label, &r->model, "") == LABEL__EXACT;
	event->typed = true;
	event_name__normalize(plain, row->label, sizeof(plain));
	/* A clock has been in milliseconds, with a unit or without, and in nanoseconds. */
	if (event->id.kind == EVENT__CLOCK &&
	    (!strcasecmp(row->unit, "msec") || (!*row->unit && row->has_fraction)))
		event->scale = 1 / NS_PER_MSEC;
	if (strstr(plain, "topdown_total_slots") || strstr(plain, "topdown_recovery_bubbles"))
		event->scale = TOTAL_SLOTS_SCALE;
	for (int above = event - r->events - 1; saved->follows && above >= 0; above--) {
		if (r->events[above].id.kind != EVENT__SENT_SHARE) {
			event->group = r->events[above].group;
			break;
		}
	}
	/* Rows with one label are the same event only if the label is all there is to it. */
	if (!exact && saved->repeated) {
		event->repeated = true;
		event->id = (struct event_id){ .type = EVENT_TYPE_NAMED };
		scnprintf(event->id.name, sizeof(event->id.name), "row %d", r->nr_events - 1);
	}
}

/* In a saved file, only its name says what a place is. The first row that matches holds. */
static const struct {
	const char *pattern;
	enum scope_kind kind;
	const char *part;	/* what comes before its number, also in a smaller place's name */
} kinds[] = {
	{ "S[0-9]*-CLS[0-9]*", SCOPE__CLUSTER, "-CLS" },
	{ "S[0-9]*-ID[0-9]*", SCOPE__CACHE, "-ID" },
	{ "S[0-9]*-C[0-9]*", SCOPE__CORE, "-C" },
	{ "S[0-9]*-D[0-9]*", SCOPE__DIE, "-D" },
	{ "*-[0-9]*", SCOPE__THREAD, "-" },
	{ "[Cc][Pp][Uu][0-9]*", SCOPE__CPU, "CPU" },
	{ "S[0-9]*", SCOPE__SOCKET, "S" },
	{ "N[0-9]*", SCOPE__NODE, "N" },
	{ "C[0-9]*", SCOPE__CORE, "-C" },
};

static struct place place_of(const char *name)
{
	enum scope_kind kind = SCOPE__THREAD;

	if (!*name)
		return place__whole();
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (strglobmatch(name, kinds[i].pattern)) {
			kind = kinds[i].kind;
			break;
		}
	}
	return (struct place){
		.name = must_strdup(name), .kind = kind, .nr_cpus = kind == SCOPE__CPU,
	};
}

static int source_of(const struct saved_layout *layout, int row)
{
	return layout->places[layout->slots[row].place].source;
}

static void add_sources(struct readings *r, const struct saved_layout *layout)
{
	for (int i = 0; i < layout->nr_sources; i++)
		*array__add(r->sources, r->nr_sources) =
			place_of(layout->places[layout->sources[i]].name);
	r->timed = true;
	for (int i = 0; i < layout->round.nr; i++) {
		const struct saved_row *row = &layout->round.rows[i];
		struct place *source = &r->sources[source_of(layout, i)];
		int event = layout->slots[i].event;
		bool core = event >= 0 && event_id__is_core(&r->events[event].id);

		if (core || (event >= 0 && !source->nr_cpus))
			source->nr_cpus = max(source->nr_cpus, row->nr_cpus);
		r->timed &= !core || row->running > 0 || isnan(row->value);
	}
}

static int find_kind(const struct readings *r, enum event_kind kind)
{
	int event = r->nr_events - 1;

	while (event >= 0 && r->events[event].id.kind != kind)
		event--;
	return event;
}

/*
 * Linux numbers second threads after all first ones, so CPU i of n is paired with i + n / 2.
 * The file has to bear that out: both count the same any=1 cycles.
 */
static bool cpus_pair_up(const struct readings *r, const struct saved_layout *layout)
{
	int event = find_kind(r, EVENT__CORE_CYCLES), half = r->nr_sources / 2;
	double *cycles = must_alloc(r->nr_sources, sizeof(*cycles));
	bool paired = event >= 0 && r->nr_sources % 2 == 0;

	for (int i = 0; i < layout->round.nr; i++) {
		if (layout->slots[i].event == event)
			cycles[source_of(layout, i)] = layout->round.rows[i].value;
	}
	for (int i = 0; i < half; i++)
		paired &= fabs(cycles[i] - cycles[i + half]) <= cycles[i] * SAME_CORE_TOLERANCE;
	free(cycles);
	return paired;
}

/* The name of the scope that a source goes into, or NULL if the file does not say. */
static char *scope_of(const struct readings *r, int source, enum aggr_mode mode, bool paired)
{
	const char *name = r->sources[source].name;

	if (mode == AGGR_GLOBAL || mode == AGGR_UNSET)
		return mode == AGGR_GLOBAL ? place__whole().name : must_strdup(name);
	if (paired)
		return must_printf("S0-D0-C%d", source % (r->nr_sources / 2));
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		const char *part = mode == AGGR_THREAD ? strrchr(name, '-') :
							 strstr(name, kinds[i].part);

		if (kinds[i].kind != aggr_mode__scope_kind(mode) || !part ||
		    !isdigit(part[strlen(kinds[i].part)]))
			continue;
		part += strlen(kinds[i].part);
		return must_printf("%.*s", (int)(part - name + strspn(part, "0123456789")), name);
	}
	return NULL;
}

static bool add_scopes(struct readings *r, enum aggr_mode mode, bool paired)
{
	for (int source = 0; source < r->nr_sources; source++) {
		char *name = scope_of(r, source, mode, paired);
		bool as_saved = mode == AGGR_UNSET || mode == AGGR_NONE || mode == AGGR_THREAD;
		int scope = as_saved ? r->nr_scopes : 0;

		if (!name)
			return false;
		while (scope < r->nr_scopes && strcmp(r->scopes[scope].name, name))
			scope++;
		if (scope == r->nr_scopes)
			*array__add(r->scopes, r->nr_scopes) = (struct place){
				.name = name,
				.kind = mode == AGGR_UNSET ? r->sources[source].kind :
							     aggr_mode__scope_kind(mode),
			};
		else
			free(name);
		r->sources[source].scope = scope;
		r->scopes[scope].nr_cpus += r->sources[source].nr_cpus;
	}
	return true;
}

bool readings__add_saved(struct readings *r, const struct saved_layout *layout,
			 enum aggr_mode mode, bool for_cores, const char **note)
{
	const char *title = layout->round.facts.title;
	bool by_cpu = false, paired = false;

	for (int i = 0; i < layout->nr_events; i++)
		add_event(r, &layout->events[i]);
	add_sources(r, layout);
	/* A table of the sender's shares, with places of its own, may come first. */
	for (int i = 0; i < r->nr_sources; i++)
		by_cpu |= r->sources[i].kind == SCOPE__CPU;

	if (by_cpu && mode == AGGR_CORE) {
		paired = cpus_pair_up(r, layout);
		*note = "which CPUs share a core is inferred from their equal any=1 cycles";
	} else if (by_cpu && mode == AGGR_UNSET && for_cores && r->nr_sources > 1 &&
		   find_kind(r, EVENT__CORE_CYCLES) >= 0 && find_kind(r, EVENT__XCLK_ALONE) < 0) {
		mode = AGGR_GLOBAL;
		*note = "its CPUs are added up, because any=1 events count for a whole core";
	}
	if (!add_scopes(r, mode, paired))
		return false;
	r->per_task = *title && !strstarts(title, "'system wide") && !strstarts(title, "'CPU(s)");
	r->siblings_measured = strstarts(title, "'system wide") || r->nr_sources > 1 ||
			       r->sources[0].nr_cpus > 1;
	r->whole_cores = !r->per_task && r->scopes[0].nr_cpus != 1;
	readings__alloc(r);
	return true;
}

/* What the counts say of how long the run was, when the file does not. */
static double infer_seconds(const struct readings *r, const struct saved_layout *layout)
{
	double seconds = NAN;

	for (int i = 0; i < layout->round.nr; i++) {
		int event = layout->slots[i].event, source = source_of(layout, i);
		double utilized = layout->round.rows[i].utilized;
		int nr_cpus = r->sources[source].nr_cpus;
		const struct event_id *id;
		const struct count *count;

		if (event < 0)
			continue;
		count = readings__source(r, event, source);
		id = &r->events[event].id;
		if (id->kind == EVENT__DURATION && count->value)
			return count->value / 1e9;
		/* A CPU's counters are enabled throughout. Three decimals give 0.1 to 0.5 %. */
		if (r->timed && nr_cpus && event_id__is_core(id) && count->running)
			seconds = fmax(seconds, count->enabled / nr_cpus / 1e9);
		else if (id->kind == EVENT__CLOCK && utilized >= 0.1)
			seconds = fmax(seconds, count->value / utilized / 1e9);
	}
	return seconds;
}

void readings__load_saved(struct readings *r, const struct saved_layout *layout)
{
	const struct saved_facts *facts = &layout->round.facts;

	memset(r->counts, 0, readings__size(r) * sizeof(*r->counts));
	if (layout->varied)
		memset(r->source_counts, 0, sizeof(*r->counts) * r->nr_events * r->nr_sources);
	zfree(&r->noise);
	for (int i = 0; i < layout->round.nr; i++) {
		const struct saved_row *row = &layout->round.rows[i];
		int event = layout->slots[i].event, source = source_of(layout, i);
		size_t at = (size_t)event * r->nr_scopes + r->sources[source].scope;
		double share = row->share > 0 && row->share < 100 ? row->share / 100 : 1;
		struct count *count;

		if (event < 0)
			continue;
		count = readings__source(r, event, source);
		*count = (struct count){ .nr = 1, .flags = row->invalid ? COUNT__INVALID : 0 };
		if (isnan(row->value)) {
			/* At 100 %, it was never enabled either: its task did not run. */
			count->enabled = !row->unsupported && row->share < 100;
		} else if (r->events[event].id.kind == EVENT__SENT_SHARE) {
			/* Shares are averaged by @running, so each gets the same. */
			count->value = row->value;
			count->running = 1;
			count->enabled = 1 / share;
		} else {
			count->value = row->value / r->events[event].scale;
			count->running = r->timed && row->running > 0 ? row->running : share;
			/* CSV cuts the percentage to a whole number, so 0 is anything below 1. */
			count->enabled = count->running / (row->share == 0 ? 0.005 : share);
		}
		count__add(&r->counts[at], count);
		if (!isnan(row->noise)) {
			r->noise = r->noise ?: must_alloc(readings__size(r), sizeof(*r->noise));
			r->noise[at] = hypot(r->noise[at], count->value * row->noise / 100);
		}
	}
	readings__set_round(r, layout->round.timestamp);
	r->runs = facts->runs ?: !r->noise;
	r->seconds_noise = facts->seconds_noise;
	r->user_seconds = facts->user_seconds + facts->system_seconds ? facts->user_seconds : NAN;
	r->system_seconds = isnan(r->user_seconds) ? NAN : facts->system_seconds;
	r->peak_memory = facts->peak_memory ?: NAN;
	if (layout->rounds > 1 && readings__is_interval(r) && !facts->started)
		r->seconds = facts->seconds ?: NAN;
	else
		r->seconds = facts->seconds ?: infer_seconds(r, layout);
}
