// SPDX-License-Identifier: GPL-2.0
#include "analysis/measure/passes.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/core/checks.h"
#include "analysis/event/event-id.h"
#include "analysis/measure/drilldown.h"
#include "analysis/measure/planner.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/parse-events.h"
#include "util/stat.h"
#include "util/util.h"

/* Interrupts and address-space layout move a repeatable workload by far less than this. */
#define MAX_VARIATION 0.02
#define NO_PASS (-1)

struct entry {
	struct evsel *own;	/* in the evlist; NULL for instructions that we added */
	struct evsel *model;	/* a copy that is never opened, to make more from */
	struct evsel *open;	/* in the current pass */
	struct event_id id;
	int first;		/* the first entry that counts the same; only that one is opened */
	int pass;
	bool witness;		/* counted in every pass, to show whether the passes differ */
	double least, most;	/* a witness's share of the slots, over the windows */
	bool pending, counted;
};

struct passes {
	struct entry *entries;
	int nr;
	struct readings host;
	struct evlist *evlist;
	struct perf_stat_config *config;
	struct target *target;
	struct plan machine;
	bool exclusive, witnessed, windows, unfinished;
	const char *stopped;
	struct pass_ops ops;
	int runs;
	double least, most;
};

static void add_entry(struct passes *p, struct evsel *evsel, bool own)
{
	struct entry *entry = array__add(p->entries, p->nr);

	entry->own = own ? evsel : NULL;
	entry->least = NAN;
	entry->most = NAN;
	entry->model = evsel__clone(evsel);
	evsel__identify(evsel, &p->host.model, /*env=*/NULL, &entry->id);
	entry->first = p->nr - 1;
	for (int i = p->nr - 2; i >= 0 && event_id__is_core(&entry->id); i--) {
		if (p->entries[i].model->cgrp == evsel->cgrp &&
		    event_id__equal(&p->entries[i].id, &entry->id))
			entry->first = i;
	}
}

static bool choose_witnesses(struct passes *p)
{
	const struct entry *first = NULL;

	for (struct entry *entry = p->entries; entry < p->entries + p->nr; entry++) {
		if (entry->id.kind != EVENT__INSTRUCTIONS || entry->first != entry - p->entries)
			continue;
		first = first ?: entry;
		entry->witness = entry->id.exclude == first->id.exclude;
	}
	return first;
}

struct passes *passes__new(struct evlist *evlist, struct perf_stat_config *config,
			   struct target *target, bool exclusive, struct pass_ops ops)
{
	struct passes *p = must_alloc(1, sizeof(*p));
	struct evsel *evsel;

	*p = (struct passes){
		.evlist = evlist, .config = config, .target = target, .exclusive = exclusive,
		.ops = ops,
		/* With --null there may be none, and the loops still need an address. */
		.entries = must_alloc(0, sizeof(*p->entries)),
	};
	readings__describe_host(&p->host, config);
	p->machine = (struct plan){
		.model = &p->host.model, .smt = p->host.smt == SMT__ON,
		.watchdog = sysctl__nmi_watchdog_enabled(), .target = target,
	};
	evlist__for_each_entry(evlist, evsel)
		add_entry(p, evsel, true);
	if (!choose_witnesses(p)) {
		struct evlist *added = evlist__new();

		if (added && !parse_event(added, "instructions")) {
			evlist__for_each_entry(added, evsel)
				add_entry(p, evsel, false);
		}
		evlist__put(added);
		choose_witnesses(p);
	}
	return p;
}

void passes__delete(struct passes *p)
{
	if (!p)
		return;
	while (p->nr)
		evsel__put(p->entries[--p->nr].model);
	free(p->entries);
	free(p);
}

void passes__use_windows(struct passes *p, const bool *level1)
{
	int general = 0, own = evlist__nr_entries(p->evlist);
	bool room;

	for (int i = 0; i < own; i++) {
		if (level1[i] && p->entries[i].model->cgrp == p->entries->model->cgrp &&
		    !strcmp(p->entries[i].id.pmu, p->entries->id.pmu) &&
		    plan__is_general(&p->machine, &p->entries[i].id))
			general++;
	}
	/* Count all of level 1 in every window only if that leaves two counters for the rest. */
	room = !p->exclusive || general + 2 <= plan__nr_general(&p->machine, p->entries->id.pmu);
	for (int i = 0; i < own; i++) {
		if (p->entries[i].first == i && level1[i])
			p->entries[i].witness |= room || p->entries[i].id.kind == EVENT__CYCLES;
	}
	p->windows = true;
}

void passes__stop(struct passes *p, const char *why)
{
	p->stopped = p->stopped ?: why;
}

const char *passes__unfinished(const struct passes *p)
{
	return p->unfinished ? p->stopped : NULL;
}

void passes__reset(struct passes *p)
{
	for (int i = 0; i < p->nr; i++)
		p->entries[i].counted = false;
}

static bool in_pass(const struct passes *p, const struct entry *entry, int pass)
{
	return entry->pass == pass || (entry->witness && p->witnessed);
}

/* Do the events that the pass has on this PMU fit, by our table and by the kernel's constraints? */
static bool pass_fits(struct passes *p, int pass, const char *pmu)
{
	bool seen[EVENT__KIND_MAX] = {};
	struct event_group group = {};

	for (const struct entry *entry = p->entries; entry < p->entries + p->nr; entry++) {
		const struct entry *same = p->entries;

		if (!in_pass(p, entry, pass) || !event_id__is_core(&entry->id) ||
		    strcmp(entry->id.pmu, pmu))
			continue;
		/* A CPU is in one cgroup at a time, so those share a counter. */
		while (!in_pass(p, same, pass) || !event_id__equal(&same->id, &entry->id))
			same++;
		if (same != entry)
			continue;
		if (group.nr == PLAN__MAX_GROUP ||
		    (event_id__is_of_slots(&entry->id) && seen[entry->id.kind]))
			return false;
		group.ids[group.nr++] = &entry->id;
		seen[entry->id.kind] = true;
	}
	return plan__fits(&p->machine, &group, /*ask=*/true);
}

/* Events that have to share a pass, or that the user put in a group. */
static bool belong_together(const struct entry *a, const struct entry *b, bool groups)
{
	if (event_id__is_of_slots(&a->id) && event_id__is_of_slots(&b->id))
		return a->id.exclude == b->id.exclude && !strcmp(a->id.pmu, b->id.pmu);
	return event_id__equal(&a->id, &b->id) ||
	       (groups && a->own && b->own && !a->own->weak_group &&
		evsel__leader(a->own) == evsel__leader(b->own));
}

/* Put an event, and those that belong with it, in @pass if that has room or with @force. */
static void place(struct passes *p, const struct entry *entry, int pass, bool groups, bool force)
{
	int *together = NULL, nr = 0;

	for (int i = 0; i < p->nr; i++) {
		if (p->entries[i].pending && p->entries[i].pass == NO_PASS &&
		    belong_together(entry, &p->entries[i], groups)) {
			*array__add(together, nr) = i;
			p->entries[i].pass = pass;
		}
	}
	if (!force && !pass_fits(p, pass, entry->id.pmu)) {
		while (nr)
			p->entries[together[--nr]].pass = NO_PASS;
	}
	free(together);
}

/* Each goes in the first pass that has room for its group; failing that, for itself. */
static int plan_passes(struct passes *p)
{
	int nr = 0;

	for (int i = 0; i < p->nr; i++)
		p->entries[i].pass = NO_PASS;
	for (const struct entry *entry = p->entries; entry < p->entries + p->nr; entry++) {
		bool anywhere = !p->exclusive || !event_id__is_core(&entry->id);

		if (!entry->pending)
			continue;
		for (int pass = 0; entry->pass == NO_PASS && pass <= nr; pass++)
			place(p, entry, pass, /*groups=*/true, /*force=*/anywhere);
		for (int pass = 0; entry->pass == NO_PASS; pass++)
			place(p, entry, pass, /*groups=*/false, /*force=*/pass == nr);
		nr = max(nr, entry->pass + 1);
	}
	return nr;
}

static void add_to_pass(struct evlist *evlist, struct entry *entry, struct evsel *leader)
{
	entry->open = evsel__clone(entry->model);
	entry->open->core.nr_members = 0;
	entry->open->metric_leader = NULL;
	entry->open->first_wildcard_match = NULL;
	entry->open->weak_group = false;
	evsel__set_leader(entry->open, leader ?: entry->open);
	if (leader)
		leader->core.nr_members = (leader->core.nr_members ?: 1) + 1;
	evlist__add(evlist, entry->open);
}

/* Nothing is multiplexed, so there is no need for groups but the one that slots must lead. */
static struct evlist *build_pass(struct passes *p, int pass)
{
	struct entry *end = p->entries + p->nr;
	struct evlist *evlist = evlist__new();

	for (struct entry *entry = p->entries; entry < end; entry++)
		entry->open = NULL;
	for (struct entry *entry = p->entries; evlist && entry < end; entry++) {
		if (entry->open || !in_pass(p, entry, pass))
			continue;
		add_to_pass(evlist, entry, NULL);
		for (struct entry *other = p->entries; other < end; other++) {
			if (other->open && other->own &&
			    other->own == entry->model->first_wildcard_match)
				entry->open->first_wildcard_match = other->open;
			if (entry->id.kind == EVENT__SLOTS && !other->open &&
			    in_pass(p, other, pass) && other->model->cgrp == entry->model->cgrp &&
			    belong_together(entry, other, false))
				add_to_pass(evlist, other, entry->open);
		}
	}
	if (evlist && evlist__create_maps(evlist, p->target) >= 0 &&
	    !evlist__alloc_stats(p->config, evlist, /*alloc_raw=*/false))
		return evlist;
	pr_err("Cannot set up the events of a run\n");
	evlist__put(evlist);
	return NULL;
}

/* Opening a copy shows whether the event is supported, and can fall back to user space. */
static void learn_from_open(struct passes *p, struct evsel *own, const struct evsel *open)
{
	char unused[128];

	own->supported = open->supported;
	if (open->fallenback_eacces && !own->core.attr.exclude_kernel)
		evsel__fallback(own, p->target, EACCES, unused, sizeof(unused));
}

static double total_of(const struct entry *entry)
{
	double sum = 0;

	for (int i = 0; entry->open && i < entry->open->stats->nr_aggr; i++)
		sum += entry->open->stats->aggr[i].counts.val;
	return sum;
}

/* Keep the lowest and highest share of the slots that an event of level 1 has had in a window. */
static void note_share(struct passes *p, struct entry *entry)
{
	double width = cpu_model__core(&p->host.model, entry->id.pmu)->width ?: 4;

	for (const struct entry *base = p->entries; base < p->entries + p->nr; base++) {
		double share = total_of(entry) / total_of(base) / width;

		if (!base->witness || base->id.kind != EVENT__CYCLES ||
		    base->id.exclude != entry->id.exclude ||
		    base->model->cgrp != entry->model->cgrp ||
		    strcmp(base->id.pmu, entry->id.pmu) || total_of(base) < CHECKS__MIN_CYCLES)
			continue;
		entry->least = fmin(entry->least, share);
		entry->most = fmax(entry->most, share);
	}
}

static void collect(struct passes *p, int pass)
{
	double instructions = 0;

	for (struct entry *entry = p->entries; entry < p->entries + p->nr; entry++) {
		const struct entry *first = &p->entries[entry->first];

		if (entry->witness && entry->open && p->windows)
			note_share(p, entry);
		else if (entry->witness)
			instructions += total_of(entry);
		if (entry->own && first->pass == pass) {
			learn_from_open(p, entry->own, first->open);
			p->ops.yield(entry - p->entries, first->open, p->ops.data);
			entry->counted = true;
		}
	}
	if (instructions) {
		p->least = p->most ? fmin(p->least, instructions) : instructions;
		p->most = fmax(p->most, instructions);
	}
}

/* Does it take a general counter in this pass, and could it move to another? */
static bool is_movable(const struct passes *p, const struct entry *entry, int pass)
{
	/* A task's counter also stops while it is on the other kind of core. */
	if (*entry->id.pmu && p->host.per_task)
		return false;
	return entry->pass == pass && !entry->witness && entry->open->supported &&
	       plan__is_general(&p->machine, &entry->id);
}

static bool was_multiplexed(const struct evsel *evsel)
{
	for (int i = 0; i < evsel->stats->nr_aggr; i++) {
		const struct perf_counts_values *counts = &evsel->stats->aggr[i].counts;

		if (counts->run < counts->ena * 0.999)
			return true;
	}
	return false;
}

/* Something that we cannot see has counters too. Move every other event to @new_pass. */
static bool split_if_multiplexed(struct passes *p, int pass, int new_pass)
{
	struct entry *end = p->entries + p->nr;
	bool multiplexed = false;
	int movable = 0;

	for (struct entry *entry = p->entries; entry < end; entry++)
		multiplexed |= is_movable(p, entry, pass) && was_multiplexed(entry->open);
	for (struct entry *entry = p->entries; multiplexed && entry < end; entry++) {
		if (!is_movable(p, entry, pass))
			continue;
		if (movable % 2)
			entry->pass = new_pass;
		movable++;
	}
	return movable > 1;
}

static void find_pending(struct passes *p, const bool *wanted)
{
	for (int i = 0; i < p->nr; i++)
		p->entries[i].pending = false;
	for (int i = 0; i < p->nr; i++) {
		const struct entry *entry = &p->entries[i];

		if (!entry->own || entry->counted || (wanted && !wanted[i]))
			continue;
		for (int j = 0; j < p->nr; j++) {
			const struct entry *other = &p->entries[j];

			if (other->own && !other->counted &&
			    (belong_together(entry, other, false) ||
			     other->own->first_wildcard_match == entry->own))
				p->entries[other->first].pending = true;
		}
	}
}

int passes__measure(struct passes *p, const bool *wanted, const char *purpose)
{
	int nr_passes, status = 0;

	find_pending(p, wanted);
	/* Where instructions take a general counter, one pass may do without them. */
	p->witnessed = wanted;
	nr_passes = plan_passes(p);
	if (nr_passes > 1 && !p->witnessed) {
		p->witnessed = true;
		nr_passes = plan_passes(p);
	}

	for (int pass = 0; pass < nr_passes && !status; pass++) {
		struct evlist *evlist;

		if (p->stopped) {
			p->unfinished = true;
			break;
		}
		evlist = build_pass(p, pass);
		if (!evlist)
			return -1;
		p->runs++;
		if (isatty(STDERR_FILENO) && !quiet)
			fprintf(stderr,
				nr_passes > 1 ? "[ perf stat: %s %d, %s, part %d of %d ]\n" :
						"[ perf stat: %s %d, %s ]\n",
				p->windows ? "window" : "run", p->runs, purpose, pass + 1,
				nr_passes);
		status = p->ops.run(evlist, p->ops.data);
		if (!status && p->exclusive && !p->stopped &&
		    split_if_multiplexed(p, pass, nr_passes)) {
			p->witnessed = true;
			nr_passes++;
			pass--;
		} else if (status != -1) {
			collect(p, pass);
		}
		evlist__free_stats(evlist);
		evlist__put(evlist);
	}
	if (status)
		pr_err("# The workload failed in run %d, so it is not run again\n", p->runs);
	return status;
}

void passes__report(const struct passes *p, struct findings *findings)
{
	if (p->unfinished)
		findings__report(findings, CHECK__LEFT_OUT, VERDICT__SUSPECT,
				 "some events were not measured, because %s", p->stopped);
	if (p->most > p->least * (1 + MAX_VARIATION))
		findings__report(findings, CHECK__RUN_VARIATION, VERDICT__SUSPECT,
				 "instructions differ over %d runs by %.1f %%, beyond %.0f %%",
				 p->runs, 100 * (p->most / p->least - 1), 100 * MAX_VARIATION);
	for (const struct entry *entry = p->entries; entry < p->entries + p->nr; entry++) {
		if (entry->most - entry->least > DRILLDOWN__MAX_DRIFT &&
		    entry->id.kind != EVENT__SLOTS)
			findings__report(findings, CHECK__SERVICE_CHANGED, VERDICT__SUSPECT,
					 "%s went from %.0f to %.0f %% of the slots over %d windows",
					 evsel__name(entry->model), 100 * entry->least,
					 100 * entry->most, p->runs);
	}
}
