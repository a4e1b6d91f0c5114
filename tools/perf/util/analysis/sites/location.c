// SPDX-License-Identifier: GPL-2.0
#include "analysis/sites/location.h"

#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/path/spans.h"
#include "analysis/profile/recording.h"
#include "analysis/trace/trace.h"

#define MAX_SHOWN_OFF_PATH	3
#define MAX_LOCKS		3
/* Of the elapsed time; and off the path, of the CPU time. */
#define MIN_SHOWN		0.02
#define MIN_HELD		0.05
#define MIN_SHOWN_OFF_PATH	0.05
#define MIN_GIL_WAITERS		0.5
/* Fewer in one place can be chance. */
#define MIN_SITE_SAMPLES	5

static bool lacks_a_cpu(const struct site *site)
{
	return site->node == WALL__RUNNABLE || site->node == WALL__THROTTLED;
}

/* A wait for a CPU is shown with the largest other site at the same place, if there is one. */
static const struct site *shown_with(const struct sites *sites, const struct site *site)
{
	for (int i = 0; lacks_a_cpu(site) && i < sites->nr; i++) {
		if (!lacks_a_cpu(&sites->items[i]) && site__is_at(&sites->items[i], site))
			return &sites->items[i];
	}
	return site;
}

static void move_up(struct shown_sites *s, int at)
{
	const struct site *site = s->shown[at];
	double queued = s->queued[at];

	for (; at && s->shown[at - 1]->weight + s->queued[at - 1] < site->weight + queued; at--) {
		s->shown[at] = s->shown[at - 1];
		s->queued[at] = s->queued[at - 1];
	}
	s->shown[at] = site;
	s->queued[at] = queued;
}

static void show(struct shown_sites *s, int most, double least)
{
	for (int i = 0; i < s->all.nr && s->all.items[i].weight >= least / 4; i++) {
		const struct site *site = &s->all.items[i], *shown = shown_with(&s->all, site);
		int at = 0;

		while (at < s->nr_shown && s->shown[at] != shown)
			at++;
		/* A wait was timed, not sampled, so one is enough. */
		if (at == s->nr_shown && (at == most || site->weight < least ||
					  (shown->node <= WALL__KERNEL && shown->frame &&
					   shown->samples < MIN_SITE_SAMPLES)))
			continue;
		s->nr_shown += at == s->nr_shown;
		s->shown[at] = shown;
		if (shown != site)
			s->queued[at] += site->weight;
		move_up(s, at);
	}
}

static void find_off_path(struct location *l)
{
	struct profile profile = {};

	profile__add_parts(&profile, l->trace, l->path->off_path, l->path->nr_off_path);
	sites__init(&l->off_path.all, &profile, l->trace, l->commands.first_alike);
	profile__exit(&profile);
	l->cpu_ns = max(l->path->times.ns[WALL__ON_CPU], l->off_path.all.weight);
	show(&l->off_path, MAX_SHOWN_OFF_PATH, MIN_SHOWN_OFF_PATH * l->cpu_ns);
}

/* A shell that only starts the program, or taskset, does not make it several commands. */
static void show_commands(struct location *l)
{
	const struct run_commands *c = &l->commands;
	int shown = 0;

	while (shown < min(c->nr, LOCATION__MAX_SHOWN) &&
	       (c->items[shown].ns >= MIN_SHOWN * l->sites.all.weight ||
		c->items[shown].cpu_ns >= MIN_SHOWN_OFF_PATH * l->cpu_ns))
		shown++;
	if (l->sites.all.nr && (shown > 1 || c->nr > 2 || (shown && c->items->count > 1)))
		l->nr_commands_shown = shown;
}

/* The threads that wait for it are off the path, so the lines that hold it have to say so. */
static void note_gil(struct location *l, const struct sites *held)
{
	double waiters = l->path->times.ns[WALL__ON_GIL] / location__elapsed(l);
	char *evidence = must_printf("On average %.1f other threads waited for the GIL.", waiters);

	for (int i = 0; waiters > MIN_GIL_WAITERS && i < l->sites.all.nr; i++) {
		struct site *site = &l->sites.all.items[i];
		const struct site *holding = sites__find(held, site);

		if (site->node == WALL__USER && !site->why && holding &&
		    holding->weight > site->weight / 10) {
			site->why = WHY__GIL;
			site->evidence = stacks__string(l->trace->stacks, evidence);
		}
	}
	free(evidence);
}

static void add_lock(struct location *l, int object)
{
	struct contended_lock *lock = array__add(l->locks, l->nr_locks);
	struct profile taken = {}, held = {};

	for (int i = 0; i < l->trace->nr_threads; i++) {
		for (int j = 0; j < l->spans->threads[i].nr; j++) {
			const struct span *span = &l->spans->threads[i].items[j];

			if (span->state != SPAN__BLOCKED || span->object != object)
				continue;
			profile__add_parts(&taken, l->trace, &(struct part){
				.start = span->start, .end = span->end,
				.ns = span->end - span->start, .thread = i, .stack = span->stack,
				.object = object, .waits = 1, .node = WALL__LOCK,
			}, 1);
		}
	}
	for (int i = 0; i < l->path->nr_parts; i++) {
		if (l->path->parts[i].lock == object)
			profile__add_parts(&held, l->trace, &l->path->parts[i], 1);
	}
	lock->object = object;
	sites__init(&lock->taken, &taken, l->trace, /*commands=*/NULL);
	sites__init(&lock->held, &held, l->trace, /*commands=*/NULL);
	profile__exit(&taken);
	profile__exit(&held);
	if (!strcmp(l->trace->objects[object].name ?: "", TRACE__GIL))
		note_gil(l, &lock->held);

	/* A wake-up is dated roughly, so a little of what follows the unlock passes for held. */
	while (lock->held.nr > 1 &&
	       lock->held.items[lock->held.nr - 1].weight < MIN_HELD * lock->held.weight)
		lock->held.nr--;
}

/* Those that matter, the worst first. */
static void find_locks(struct location *l)
{
	double *held = must_alloc(l->trace->nr_objects, sizeof(*held));

	for (int i = 0; i < l->path->nr_parts; i++) {
		const struct part *part = &l->path->parts[i];

		if (part->lock && l->trace->objects[part->lock].kind == OBJECT__LOCK)
			held[part->lock] += part->ns;
	}
	while (l->nr_locks < MAX_LOCKS) {
		int worst = 0;

		for (int i = 1; i < l->trace->nr_objects; i++) {
			if (held[i] > held[worst])
				worst = i;
		}
		if (held[worst] < MIN_HELD * location__elapsed(l))
			break;
		held[worst] = 0;
		add_lock(l, worst);
	}
	free(held);
}

static void find_likely(struct location *l)
{
	const struct sites *sites = &l->sites.all;
	double weights[WHY__MAX] = {}, user = sites->node_weights[WALL__USER];

	for (int i = 0; i < sites->nr; i++) {
		if (sites->items[i].node == WALL__USER)
			weights[sites->items[i].why] += sites->items[i].weight;
	}
	for (int why = 0; why < WHY__MAX; why++) {
		if (why__category(why) && weights[why] > user / 2 && user > sites->weight / 4) {
			l->likely = why;
			l->likely_percent = 100 * weights[why] / user;
		}
	}
}

void location__init(struct location *l, const struct recording *rec)
{
	l->trace = rec->trace;
	l->spans = rec->spans;
	l->path = &rec->path;
	l->profile = &rec->profile;
	l->region = rec->region;

	if (l->spans)
		location__find_commands(l);
	sites__init(&l->sites.all, l->profile, l->trace, l->commands.first_alike);
	show(&l->sites, LOCATION__MAX_SHOWN, MIN_SHOWN * l->sites.all.weight);
	/* A flat profile still has a largest site. */
	if (!l->sites.nr_shown && l->sites.all.samples >= LOCATION__ENOUGH_SAMPLES)
		show(&l->sites, 1, 0);
	find_likely(l);

	if (l->spans) {
		find_off_path(l);
		show_commands(l);
		find_locks(l);
		regions__init(&l->regions, l->spans, rec->region);
	}
	location__add_notes(l);
}

void location__add_counter(struct location *l, int counter, const char *event, const char *node)
{
	struct profile profile = {};

	profile__add_counter(&profile, l->trace, counter);
	sites__init(&l->counted.all, &profile, l->trace, /*commands=*/NULL);
	profile__exit(&profile);
	show(&l->counted, LOCATION__MAX_SHOWN, MIN_SHOWN * l->counted.all.weight);
	l->event = must_strdup(event);
	l->node = node;
	if (!l->counted.all.nr)
		location__note(l, "no-sampling", VERDICT__OK,
			       "%s had no sample, so %s has no lines of its own.", event, node);
}

char *location__object(const struct location *l, int object)
{
	const char *name = object ? l->trace->objects[object].name : NULL;

	if (name)
		return must_strdup(name);
	for (int i = 0; i < l->nr_locks; i++) {
		char *place, *text;

		if (l->locks[i].object != object || !l->locks[i].taken.nr)
			continue;
		place = site__name(l->locks[i].taken.items);
		text = must_printf("the lock taken at %s", place);
		free(place);
		return text;
	}
	return NULL;
}

void location__exit(struct location *l)
{
	for (int i = 0; i < l->nr_notes; i++) {
		free(l->notes[i].text);
		free(l->notes[i].command);
	}
	for (int i = 0; i < l->nr_locks; i++) {
		sites__exit(&l->locks[i].taken);
		sites__exit(&l->locks[i].held);
	}
	for (int i = 0; i < l->commands.nr; i++)
		free(l->commands.items[i].text);
	free(l->commands.items);
	free(l->commands.first_alike);
	free(l->locks);
	free(l->notes);
	free(l->event);
	free(l->file);
	sites__exit(&l->counted.all);
	sites__exit(&l->off_path.all);
	sites__exit(&l->sites.all);
	regions__exit(&l->regions);
}
