// SPDX-License-Identifier: GPL-2.0
#include "analysis/saved/readings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "analysis/base/alloc.h"
#include "analysis/core/findings.h"
#include "analysis/saved/saved.h"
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

static void add_event(struct readings *r, const struct saved_round *round,
		      const struct layout_event *saved)
{
	const struct saved_name *name = &round->events[saved->row.event];
	struct stat_event *event = readings__add_event(r, name->text, name->unit, name->cgroup);
	char plain[sizeof(event->id.name)];
	bool exact;

	event->supported = saved->supported;
	if (*name->text == SAVED__SHARE_PREFIX) {
		r->kind = READINGS__SHARES;
		identify_share(event);
		return;
	}
	exact = event_id__parse(&event->id, name->text, &r->model, "") == LABEL__EXACT;
	event->typed = true;
	event_name__normalize(plain, name->text, sizeof(plain));
	/* A clock has been in milliseconds, with a unit or without, and in nanoseconds. */
	if (event->id.kind == EVENT__CLOCK &&
	    (!strcasecmp(name->unit, "msec") || (!*name->unit && saved->row.has_fraction)))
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
	if (!exact && (saved->next || saved->first != event - r->events)) {
		event->id = (struct event_id){ .type = EVENT_TYPE_NAMED };
		scnprintf(event->id.name, sizeof(event->id.name), "row %d", r->nr_events - 1);
	}
}

/* In a saved file, only its name says what a place is. */
static enum scope_kind kind_of(const char *name)
{
	static const struct {
		const char *pattern;
		enum scope_kind kind;
	} kinds[] = {
		{ "S[0-9]*-CLS[0-9]*", SCOPE__CLUSTER },
		{ "S[0-9]*-ID[0-9]*", SCOPE__CACHE },
		{ "S[0-9]*-C[0-9]*", SCOPE__CORE },
		{ "S[0-9]*-D[0-9]*", SCOPE__DIE },
		{ "*-[0-9]*", SCOPE__THREAD },
		{ "[Cc][Pp][Uu][0-9]*", SCOPE__CPU },
		{ "S[0-9]*", SCOPE__SOCKET },
		{ "N[0-9]*", SCOPE__NODE },
		{ "C[0-9]*", SCOPE__CORE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (strglobmatch(name, kinds[i].pattern))
			return kinds[i].kind;
	}
	return SCOPE__THREAD;
}

static void add_sources(struct readings *r, const struct saved_layout *layout,
			const struct saved_round *round)
{
	for (int i = 0; i < layout->nr_sources; i++) {
		const char *name = round->places[layout->places[i]].text;
		struct place *source = array__add(r->sources, r->nr_sources);

		*source = !*name ? place__whole() :
			  (struct place){ .name = must_strdup(name), .kind = kind_of(name) };
		source->nr_cpus = source->kind == SCOPE__CPU;
	}
	for (int i = 0; i < round->nr; i++) {
		const struct saved_slot *slot = &layout->rows[i];
		struct place *source = &r->sources[slot->source];

		if (slot->event >= 0 &&
		    (event_id__is_core(&r->events[slot->event].id) || !source->nr_cpus))
			source->nr_cpus = max(source->nr_cpus, round->counts[i].nr_cpus);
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
static bool cpus_pair_up(const struct readings *r, const struct saved_layout *layout,
			 const struct saved_round *round)
{
	int event = find_kind(r, EVENT__CORE_CYCLES), half = r->nr_sources / 2;
	double *cycles = must_alloc(r->nr_sources, sizeof(*cycles));
	bool paired = event >= 0 && r->nr_sources % 2 == 0;

	for (int i = 0; i < round->nr; i++) {
		if (layout->rows[i].event == event)
			cycles[layout->rows[i].source] = round->counts[i].value;
	}
	for (int i = 0; i < half; i++)
		paired &= fabs(cycles[i] - cycles[i + half]) <= cycles[i] * SAME_CORE_TOLERANCE;
	free(cycles);
	return paired;
}

/* The name of the scope that a source goes into, or NULL if the file does not say. */
static char *scope_of(const struct readings *r, int source, enum aggr_mode mode, bool paired)
{
	static const struct {
		enum aggr_mode mode;
		const char *part;	/* that its names end in */
	} levels[] = {
		{ AGGR_SOCKET, "S" }, { AGGR_DIE, "-D" }, { AGGR_CLUSTER, "-CLS" },
		{ AGGR_CORE, "-C" }, { AGGR_CACHE, "-ID" }, { AGGR_NODE, "N" },
		{ AGGR_NONE, "CPU" }, { AGGR_THREAD, "-" },
	};
	const char *name = r->sources[source].name;

	if (mode == AGGR_GLOBAL || mode == AGGR_UNSET)
		return mode == AGGR_GLOBAL ? place__whole().name : must_strdup(name);
	if (paired)
		return must_printf("S0-D0-C%d", source % (r->nr_sources / 2));
	for (size_t i = 0; i < ARRAY_SIZE(levels); i++) {
		const char *part = mode == AGGR_THREAD ? strrchr(name, '-') :
							 strstr(name, levels[i].part);

		if (levels[i].mode != mode || !part || !isdigit(part[strlen(levels[i].part)]))
			continue;
		part += strlen(levels[i].part);
		return must_printf("%.*s", (int)(part - name + strspn(part, "0123456789")), name);
	}
	return NULL;
}

static const char *add_scopes(struct readings *r, enum aggr_mode mode, bool paired)
{
	for (int source = 0; source < r->nr_sources; source++) {
		char *name = scope_of(r, source, mode, paired);
		bool as_saved = mode == AGGR_UNSET || mode == AGGR_NONE || mode == AGGR_THREAD;
		int scope = as_saved ? r->nr_scopes : 0;

		if (!name)
			return "its CPUs cannot be grouped like that; measure with that option";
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
	return NULL;
}

const char *readings__add_saved(struct readings *r, const struct saved_layout *layout,
				const struct saved_round *round, enum aggr_mode mode,
				bool for_cores, const char **note)
{
	const char *problem, *title = round->facts.title;
	bool by_cpu = false, paired = false;

	for (int i = 0; i < layout->nr_events; i++)
		add_event(r, round, &layout->events[i]);
	add_sources(r, layout, round);
	/* A table of the sender's shares, with places of its own, may come first. */
	for (int i = 0; i < r->nr_sources; i++)
		by_cpu |= r->sources[i].kind == SCOPE__CPU;

	if (by_cpu && mode == AGGR_CORE) {
		paired = cpus_pair_up(r, layout, round);
		*note = "which CPUs share a core is inferred from their equal any=1 cycles";
	} else if (by_cpu && mode == AGGR_UNSET && for_cores && r->nr_sources > 1 &&
		   find_kind(r, EVENT__CORE_CYCLES) >= 0 && find_kind(r, EVENT__XCLK_ALONE) < 0) {
		mode = AGGR_GLOBAL;
		*note = "its CPUs are added up, because any=1 events count for a whole core";
	}
	problem = add_scopes(r, mode, paired);
	if (problem)
		return problem;

	r->timed = true;
	for (int i = 0; i < round->nr; i++)
		r->timed &= round->counts[i].running > 0 || isnan(round->counts[i].value) ||
			    layout->rows[i].event < 0 ||
			    !event_id__is_core(&r->events[layout->rows[i].event].id);
	r->per_task = *title && !strstarts(title, "'system wide") && !strstarts(title, "'CPU(s)");
	r->siblings_measured = strstarts(title, "'system wide") || r->nr_sources > 1 ||
			       r->sources[0].nr_cpus > 1;
	r->whole_cores = !r->per_task && r->scopes[0].nr_cpus != 1;
	readings__alloc(r);
	return NULL;
}

/* What the counts say of how long the run was, when the file does not. */
static double infer_seconds(const struct readings *r, const struct saved_layout *layout,
			    const struct saved_round *round)
{
	double seconds = NAN;

	for (int i = 0; i < round->nr; i++) {
		const struct saved_slot *slot = &layout->rows[i];
		int nr_cpus = r->sources[slot->source].nr_cpus;
		const struct event_id *id;
		const struct count *count;

		if (slot->event < 0)
			continue;
		count = readings__source(r, slot->event, slot->source);
		id = &r->events[slot->event].id;
		if (id->kind == EVENT__DURATION && count->value)
			return count->value / 1e9;
		/* A CPU's counters are enabled throughout. Three decimals give 0.1 to 0.5 %. */
		if (r->timed && nr_cpus && event_id__is_core(id) && count->running)
			seconds = fmax(seconds, count->enabled / nr_cpus / 1e9);
		else if (id->kind == EVENT__CLOCK && round->counts[i].utilized >= 0.1)
			seconds = fmax(seconds, count->value / round->counts[i].utilized / 1e9);
	}
	return seconds;
}

void readings__load_saved(struct readings *r, const struct saved_layout *layout,
			  const struct saved_round *round)
{
	const struct saved_facts *facts = &round->facts;

	memset(r->counts, 0, readings__size(r) * sizeof(*r->counts));
	if (layout->varied)
		memset(r->source_counts, 0, sizeof(*r->counts) * r->nr_events * r->nr_sources);
	zfree(&r->noise);
	for (int i = 0; i < round->nr; i++) {
		const struct saved_count *row = &round->counts[i];
		const struct saved_slot *slot = &layout->rows[i];
		size_t at = (size_t)slot->event * r->nr_scopes + r->sources[slot->source].scope;
		double share = row->share > 0 && row->share < 100 ? row->share / 100 : 1;
		struct count *count;

		if (slot->event < 0)
			continue;
		count = readings__source(r, slot->event, slot->source);
		*count = (struct count){ .nr = 1, .flags = row->invalid ? COUNT__INVALID : 0 };
		if (isnan(row->value)) {
			/* At 100 %, it was never enabled either: its task did not run. */
			count->enabled = !row->unsupported && row->share < 100;
		} else if (r->events[slot->event].id.kind == EVENT__SENT_SHARE) {
			/* Shares are averaged by @running, so each gets the same. */
			count->value = row->value;
			count->running = 1;
			count->enabled = 1 / share;
		} else {
			count->value = row->value / r->events[slot->event].scale;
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
	readings__set_round(r, round->timestamp);
	r->runs = facts->runs ?: !r->noise;
	r->seconds_noise = facts->seconds_noise;
	r->user_seconds = facts->user_seconds + facts->system_seconds ? facts->user_seconds : NAN;
	r->system_seconds = isnan(r->user_seconds) ? NAN : facts->system_seconds;
	r->peak_memory = facts->peak_memory ?: NAN;
	if (layout->rounds > 1 && readings__is_interval(r) && !facts->started)
		r->seconds = facts->seconds ?: NAN;
	else
		r->seconds = facts->seconds ?: infer_seconds(r, layout, round);
}

void saved_layout__report(const struct saved_layout *layout, const struct readings *r,
			  struct findings *findings)
{
	const struct stat_event *event = r->events;
	struct finding *finding;
	int first, nr = 1;

	/* add_event() names a row "row N" if its label is repeated and may hide other terms. */
	for (first = 0; first < r->nr_events; first++, event++) {
		if (strstarts(event->id.name, "row "))
			break;
	}
	if (first == r->nr_events)
		return;
	for (int i = first; layout->events[i].next; i = layout->events[i].next)
		nr++;
	finding = findings__add(findings, (struct finding){
		.check = CHECK__REPEATED_LABEL, .verdict = VERDICT__SUSPECT,
		.event = first, .metric = -1, .scope = -1, .where = scope_kind__name(SCOPE__ALL),
	});
	if (finding)
		finding->text =
			must_printf("%s is repeated on %d rows that cannot be told apart, so %s",
				    event->label, nr,
				    "their counter masks are lost and they get no ratio");
}
