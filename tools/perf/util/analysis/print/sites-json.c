// SPDX-License-Identifier: GPL-2.0
/* The answer of --locate, for a program. */
#include <math.h>

#include "analysis/base/alloc.h"
#include "analysis/print/fields.h"
#include "analysis/print/print.h"
#include "analysis/sites/location.h"
#include "analysis/trace/trace.h"
#include "analysis/tree/wall-clock.h"

static const char * const instructions[INSTRUCTION__NR_KINDS] = {
	[INSTRUCTION__LOAD] = "load",
	[INSTRUCTION__STORE] = "store",
	[INSTRUCTION__DIVIDE] = "divide",
	[INSTRUCTION__ATOMIC] = "atomic",
	[INSTRUCTION__AFTER_JUMP] = "after-jump",
};

/* One of @sites. @share, unless it is NULL, is the key of its part of @whole. */
static void add_site(struct fields *f, const struct location *l, const struct sites *sites,
		     const struct site *site, const char *share, double whole)
{
	static const struct module no_module;
	static const struct frame nothing = { .module = &no_module };
	const struct frame *own = site->own ?: &nothing, *leaf = site->leaf ?: &nothing;
	const char *instruction = instructions[site->instruction];
	char *object = location__object(l, site->object);
	int nr_callers = 0;

	fields__item(f);
	fields__text(f, "function", leaf->function);
	fields__text(f, "dso", leaf->module->name);
	fields__text(f, "file", leaf->file);
	fields__number(f, "line", leaf->line ?: NAN, 0);
	fields__number(f, "percent", 100 * site->weight / sites->node_weights[site->node], 2);
	fields__number(f, "samples", site->samples, 0);
	fields__text(f, "instruction", instruction);
	fields__text(f, "own-function", own->function);
	fields__text(f, "own-file", own->file);
	fields__number(f, "own-line", own->line ?: NAN, 0);
	fields__text(f, "source", site->text);
	fields__number(f, "instruction-percent",
		       instruction ? 100 * site->instruction_weight / site->weight : NAN, 1);
	fields__text(f, "symbol", leaf->symbol);
	fields__text(f, "cause", site->cause);
	fields__text(f, "callee", site->callee);
	if (share)
		fields__extra_number(f, share, 100 * site->weight / whole, 2);
	fields__text(f, "node", sites == &l->counted.all ? l->node : wall_clock__name(site->node));
	fields__text(f, "why", why__name(site->why));
	fields__text(f, "evidence", site->evidence);
	if (site__waits(site)) {
		fields__number(f, "waits", site->waits, 0);
		fields__number(f, "longest-seconds", site->longest / 1e9, 6);
	}
	if (site__waits(site) || object)
		fields__text(f, "object", object);
	fields__extra_text(f, "command", run_commands__text(&l->commands, site->command));
	while (nr_callers < SITE__CALLERS && site->callers[nr_callers])
		nr_callers++;
	fields__texts(f, "callers", site->callers, nr_callers);
	free(object);
}

static void add_sites(struct fields *f, const struct location *l, const char *key,
		      const struct sites *sites, const char *share, double whole)
{
	fields__list(f, key);
	for (int i = 0; i < sites->nr; i++)
		add_site(f, l, sites, &sites->items[i], share, whole);
	fields__end_list(f);
}

static void add_command(struct fields *f, const struct run_command *command, double elapsed)
{
	fields__item(f);
	fields__text(f, "command", command->text);
	fields__number(f, "elapsed-percent", 100 * command->ns / elapsed, 2);
	fields__number(f, "count", command->count, 0);
	fields__number(f, "cpu-seconds", command->cpu_ns / 1e9, 6);
}

static void add_lock(struct fields *f, const struct location *l, const struct contended_lock *lock)
{
	char *object = location__object(l, lock->object);

	fields__item(f);
	fields__text(f, "object", object);
	add_sites(f, l, "taken", &lock->taken, /*share=*/NULL, 0);
	add_sites(f, l, "held", &lock->held, "elapsed-percent", location__elapsed(l));
	free(object);
}

static void add_region(struct fields *f, const struct location *l, const struct region *region)
{
	static const struct slowest none = { .extra = NAN };
	const struct slowest *slowest = region->slowest ?: &none;

	fields__item(f);
	fields__text(f, "name", region->name);
	fields__number(f, "count", region->count, 0);
	fields__number(f, "total-seconds", region->total / 1e9, 9);
	fields__number(f, "median-seconds", region->median / 1e9, 9);
	fields__number(f, "p99-seconds", region->p99 / 1e9, 9);
	fields__number(f, "max-seconds", region->max / 1e9, 9);
	fields__number(f, "slow-count", slowest->nr, 0);
	fields__number(f, "slow-extra-seconds", slowest->extra / 1e9, 6);
	fields__list(f, "slow-sites");
	for (int i = 0; i < slowest->nr_named; i++) {
		const struct slow_site *slow = &slowest->named[i];

		add_site(f, l, &slowest->sites, slow->site, /*share=*/NULL, 0);
		fields__number(f, "extra-seconds", slow->extra / 1e9, 6);
		fields__number(f, "extra-percent", 100 * slow->extra / slowest->extra, 2);
	}
	fields__end_list(f);
}

void fields__location(struct fields *f, const struct location *l)
{
	const struct sites *sites = &l->sites.all;
	const char *node = sites->nr ? wall_clock__name(sites->items->node) : NULL, **unread = NULL;
	int nr_unread = 0;

	fields__text(f, "sites-node", l->event ? l->node : node);
	fields__text(f, "sites-event", l->event ?: (l->trace ? "wall-clock" : NULL));
	fields__text(f, "recording", l->file);
	fields__extra_text(f, "likely-category", why__category(l->likely));
	add_sites(f, l, "sites", sites, "elapsed-percent", location__elapsed(l));
	add_sites(f, l, "off-path", &l->off_path.all, "cpu-percent", l->cpu_ns);
	if (l->event)
		add_sites(f, l, "event-sites", &l->counted.all, /*share=*/NULL, 0);
	fields__list(f, "commands");
	for (int i = 0; i < l->commands.nr; i++)
		add_command(f, &l->commands.items[i], location__elapsed(l));
	fields__end_list(f);
	fields__list(f, "locks");
	for (int i = 0; i < l->nr_locks; i++)
		add_lock(f, l, &l->locks[i]);
	fields__end_list(f);
	fields__list(f, "regions");
	for (int i = 0; i < l->regions.nr; i++)
		add_region(f, l, &l->regions.items[i]);
	fields__end_list(f);
	for (int i = 0; l->trace && i < l->trace->nr_objects; i++) {
		if (l->trace->objects[i].kind == OBJECT__BAD_MARK && l->trace->objects[i].name)
			*array__add(unread, nr_unread) = l->trace->objects[i].name;
	}
	fields__texts(f, "unread-marks", unread, nr_unread);
	free(unread);
}

void fields__location_notes(struct fields *f, const struct location *l)
{
	for (int i = 0; i < l->nr_notes; i++) {
		fields__item(f);
		fields__text(f, "check", l->notes[i].check);
		fields__text(f, "verdict", verdict__name(l->notes[i].verdict));
		fields__text(f, "event", NULL);
		fields__text(f, "scope", "all");
		fields__text(f, "message", l->notes[i].text);
		fields__extra_text(f, "command", l->notes[i].command);
	}
}

void print_location_line(const struct printer *p, const struct location *l)
{
	struct fields f;

	fields__init(&f, p, /*header=*/false);
	fields__list(&f, "findings");
	fields__location_notes(&f, l);
	fields__end_list(&f);
	fields__location(&f, l);
	fields__end_line(&f);
	fflush(p->out);
}
