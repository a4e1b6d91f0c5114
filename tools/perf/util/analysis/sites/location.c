// SPDX-License-Identifier: GPL-2.0
#include "analysis/sites/location.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/profile/recording.h"
#include "analysis/symbols/stacks.h"
#include "analysis/trace/trace.h"

#define MAX_SHOWN_OFF_PATH	3
/* Of the elapsed time; and off the path, of the CPU time. */
#define MIN_SHOWN		0.02
#define MIN_SHOWN_OFF_PATH	0.05
#define MIN_GIL_WAITERS		0.5
/* Fewer in one place can be chance. */
#define MIN_SITE_SAMPLES	5

struct location_note *location__note(struct location *location, const char *check,
				     enum verdict verdict, const char *format, ...)
{
	struct location_note *note = array__add(location->notes, location->nr_notes);
	size_t size;
	FILE *out = must_memstream(&note->text, &size);
	va_list args;

	note->check = check;
	note->verdict = verdict;
	va_start(args, format);
	vfprintf(out, format, args);
	va_end(args);
	fclose(out);
	return note;
}

static bool lacks_a_cpu(const struct site *site)
{
	return site->node == WALL__RUNNABLE || site->node == WALL__THROTTLED;
}

/* The largest site at the same place that is no wait for a CPU, or NULL. */
static const struct site *find_twin(const struct sites *sites, const struct site *site)
{
	for (int i = 0; i < sites->nr; i++) {
		if (!lacks_a_cpu(&sites->items[i]) && site__is_at(&sites->items[i], site))
			return &sites->items[i];
	}
	return NULL;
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
	for (const struct site *site = s->all.items; site && site < s->all.items + s->all.nr &&
	     site->weight >= least / 4; site++) {
		const struct site *shown = site;
		int at = 0;

		if (lacks_a_cpu(site))
			shown = find_twin(&s->all, site) ?: site;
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

/* A service that waits for work is not held up by that. */
static void find_sites(struct sites *sites, const struct profile *profile,
		       const struct trace *trace)
{
	profile__for_each_entry(profile) {
		if (!(entry->flags & PART__IDLE))
			sites__add(sites, profile, entry);
	}
	sites__finish(sites, trace);
}

static void find_off_path(struct location *l)
{
	struct profile profile = { .stacks = l->trace->stacks };

	profile__add_parts(&profile, l->trace, l->path->off_path, l->path->nr_off_path);
	find_sites(&l->off_path.all, &profile, l->trace);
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
	if (!l->sites.all.nr)
		return;
	if (shown > 1 || c->nr > 2 || (shown && c->items->count > 1))
		l->nr_commands_shown = shown;
}

static bool holds_gil(const struct location *l, const struct site *site)
{
	for (int i = 0; i < l->nr_locks; i++) {
		const struct site *held = sites__find(&l->locks[i].held, site);

		if (held && held->weight > site->weight / 10 &&
		    !strcmp(l->trace->objects[l->locks[i].object].name ?: "", TRACE__GIL))
			return true;
	}
	return false;
}

/* The threads that wait for it are off the path, so the lines that hold it have to say so. */
static void note_gil(struct location *l)
{
	const double *ns = l->path->times.ns;
	struct sites *sites = &l->sites.all;
	char *evidence;

	if (!(ns[WALL__ON_GIL] > MIN_GIL_WAITERS * sites->weight))
		return;
	evidence = must_printf("On average %.1f other threads waited for the GIL.",
			       ns[WALL__ON_GIL] / sites->weight);
	for (int i = 0; i < sites->nr; i++) {
		struct site *site = &sites->items[i];

		if (site->node == WALL__USER && !site->why && holds_gil(l, site)) {
			site->why = WHY__GIL;
			site->evidence = stacks__string(sites->stacks, evidence);
		}
	}
	free(evidence);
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

	if (l->spans)
		run_commands__init(&l->commands, l->spans, l->path->parts, l->path->nr_parts);
	l->sites.all.commands = l->commands.first_alike;
	l->off_path.all.commands = l->commands.first_alike;
	find_sites(&l->sites.all, l->profile, l->trace);
	show(&l->sites, LOCATION__MAX_SHOWN, MIN_SHOWN * l->sites.all.weight);
	/* A flat profile still has a largest site. */
	if (!l->sites.nr_shown && l->sites.all.samples >= LOCATION__ENOUGH_SAMPLES)
		show(&l->sites, 1, 0);
	find_likely(l);

	if (l->spans) {
		find_off_path(l);
		show_commands(l);
		l->nr_locks = contended_locks__find(&l->locks, l->spans, l->profile);
		note_gil(l);
		regions__init(&l->regions, l->spans, rec->region);
	}
	location__add_notes(l);
}

void location__add_counter(struct location *l, int counter, const char *event, const char *node)
{
	struct profile profile = { .stacks = l->trace->stacks };

	profile__add_counter(&profile, l->trace, counter);
	find_sites(&l->counted.all, &profile, /*trace=*/NULL);
	profile__exit(&profile);
	show(&l->counted, LOCATION__MAX_SHOWN, MIN_SHOWN * l->counted.all.weight);
	l->event = must_strdup(event);
	l->node = node;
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
	free(l->notes);
	free(l->event);
	free(l->file);
	sites__exit(&l->counted.all);
	sites__exit(&l->off_path.all);
	sites__exit(&l->sites.all);
	contended_locks__delete(l->locks, l->nr_locks);
	regions__exit(&l->regions);
	run_commands__exit(&l->commands);
	memset(l, 0, sizeof(*l));
}
