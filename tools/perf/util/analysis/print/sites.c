// SPDX-License-Identifier: GPL-2.0
/* The answer of --locate, for a reader. */
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/print/print.h"
#include "analysis/sites/location.h"
#include "analysis/trace/trace.h"
#include "util/format.h"
#include "util/strbuf.h"

#define INDENT		"           "
/* A generated line can be the whole file. */
#define MAX_SOURCE_LEN	160
#define MAX_HELD	3
#define MIN_QUEUED	0.02
#define MAX_REGIONS	10
#define MAX_SLOW_SITES	3
#define MAX_UNREAD	10

static void add_time(struct strbuf *text, const char *before, double ns)
{
	if (ns >= NSEC_PER_SEC)
		strbuf_addf(text, "%s%.2f s", before, ns / NSEC_PER_SEC);
	else
		strbuf_addf(text, "%s%.*f ms", before, ns < 10 * NSEC_PER_MSEC, ns / NSEC_PER_MSEC);
}

static void add_waits(struct strbuf *text, const struct site *site)
{
	if (site->waits == 1) {
		add_time(text, ": once, for ", site->longest);
	} else if (site->waits) {
		strbuf_addf(text, ": %ld times", site->waits);
		add_time(text, ", for at most ", site->longest);
	}
}

/* What the time is of, unless it is plainly that of running the line. */
static void print_state(FILE *out, const struct location *l, const struct site *site)
{
	char *object = location__object(l, site->object);
	struct strbuf text = STRBUF_INIT;

	if (site->node == WALL__KERNEL)
		strbuf_addf(&text, "in the kernel%s%s", site->cause ? " for " : "",
			    site->cause ?: "");
	else if (site->node == WALL__RUNNING)
		strbuf_addstr(&text, "in user space or in the kernel");
	else if (site->node == WALL__PEER && object)
		strbuf_addf(&text, "waits for %s", object);
	else if (site->cause)
		strbuf_addf(&text, "waits for %s", site->cause);
	if (site__waits(site) && site->node != WALL__PEER && object)
		strbuf_addf(&text, ", %s", object);
	if (site__waits(site))
		add_waits(&text, site);

	if (site->flags & PART__HOLDING)
		strbuf_addf(&text, "%sholds %s, which others wait for", text.len ? "; " : "",
			    object ?: "a lock");
	else if (site->flags & PART__SPUN_FOR)
		strbuf_addf(&text, "%sanother thread spins meanwhile", text.len ? "; " : "");
	else if (site->flags & PART__QUEUED)
		strbuf_addf(&text, "%sits other threads wait for this CPU", text.len ? "; " : "");
	if (text.len)
		fprint_line(out, INDENT "%s", text.buf);
	strbuf_release(&text);
	free(object);
}

static void print_heading(FILE *out, const struct site *site, double percent)
{
	char *name = site__name(site);

	fprintf(out, " %7.1f%%  %s", percent, format__clean(name));
	if (site->frame && site->node <= WALL__KERNEL)
		fprintf(out, " (%ld sample%s)", site->samples, site->samples == 1 ? "" : "s");
	fputc('\n', out);
	free(name);
}

/* A line of the user's own says more than its command does. */
static char *command_of(const struct location *l, const struct site *site)
{
	const char *text = run_commands__text(&l->commands, site->command);

	if (!l->nr_commands_shown || !text || (site->own && site->own->line))
		return NULL;
	return name__elide(must_strdup(text));
}

static void print_site(FILE *out, const struct location *l, const struct site *site, double percent,
		       bool with_cure)
{
	char *route = site__route(site), *command = command_of(l, site);

	print_heading(out, site, percent);
	if (site->text)
		fprint_line(out, INDENT "| %.*s", format__cut(site->text, MAX_SOURCE_LEN),
			    site->text);
	if (route)
		fprint_line(out, INDENT "%s", route);
	if (command)
		fprint_line(out, INDENT "in %s", command);
	print_state(out, l, site);
	if (site->why)
		fprint_wrapped(out, INDENT, INDENT, "%s%s%s", why__name(site->why),
			       site->evidence ? ": " : "", site->evidence ?: "");
	if (with_cure && why__cure(site->why))
		fprint_wrapped(out, INDENT, INDENT, "What helps: %s", why__cure(site->why));
	free(route);
	free(command);
}

static void print_sites(FILE *out, const struct location *l, const struct shown_sites *sites,
			double whole)
{
	bool cured[WHY__MAX] = {};

	for (int i = 0; i < sites->nr_shown; i++) {
		const struct site *site = sites->shown[i];
		double queued = sites->queued[i] > MIN_QUEUED * whole ? sites->queued[i] : 0;

		/* Its share includes the wait for a CPU there, since that would go with it. */
		print_site(out, l, site, 100 * (site->weight + queued) / whole, !cured[site->why]);
		if (queued)
			fprintf(out, INDENT "%.1f points of this are waiting for a CPU\n",
				100 * queued / whole);
		fputc('\n', out);
		cured[site->why] = true;
	}
}

static void print_commands(FILE *out, const struct location *l)
{
	fputs(" Commands:\n     share    runs  CPU seconds\n", out);
	for (int i = 0; i < l->nr_commands_shown; i++) {
		const struct run_command *command = &l->commands.items[i];
		char *text = name__elide(must_strdup(command->text));

		fprint_line(out, " %8.1f%% %7ld %12.3f  %s",
			    100 * command->ns / location__elapsed(l), command->count,
			    command->cpu_ns / NSEC_PER_SEC, text);
		free(text);
	}
	fputc('\n', out);
}

static void print_lock(FILE *out, const struct location *l, const struct contended_lock *lock)
{
	bool has_name = l->trace->objects[lock->object].name;
	char *object = location__object(l, lock->object);
	char *taken = lock->taken.nr && has_name ? site__name(lock->taken.items) : NULL;
	struct strbuf waits = STRBUF_INIT;

	if (lock->taken.nr)
		add_waits(&waits, lock->taken.items);
	fprint_wrapped(out, " ", " ", "Threads waited for %s%s%s%s%s. Its holder was here:",
		       has_name ? "the lock " : "", object ?: "a lock", taken ? ", at " : "",
		       taken ?: "", waits.buf);
	for (int i = 0; i < min(lock->held.nr, MAX_HELD); i++) {
		const struct site *site = &lock->held.items[i];

		print_heading(out, site, 100 * site->weight / location__elapsed(l));
	}
	fputc('\n', out);
	strbuf_release(&waits);
	free(taken);
	free(object);
}

static void print_off_path(FILE *out, const struct location *l)
{
	fputs(" This ran without holding it up, in shares of the CPU time:\n", out);
	for (int i = 0; i < l->off_path.nr_shown; i++) {
		const struct site *site = l->off_path.shown[i];
		char *name = site__name(site), *command = command_of(l, site);
		struct strbuf text = STRBUF_INIT;

		add_time(&text, ", ", site->weight);
		if (site->why && site->why != WHY__COMPUTING)
			strbuf_addf(&text, ", %s", why__name(site->why));
		fprint_line(out, " %7.1f%%  %s%s%s%s", 100 * site->weight / l->cpu_ns, name,
			    command ? " in " : "", command ?: "", text.buf);
		strbuf_release(&text);
		free(command);
		free(name);
	}
	fputc('\n', out);
}

static void print_ms(FILE *out, u64 ns)
{
	fprintf(out, " %10.*f", format__decimals(ns / 1e6, 0), ns / 1e6);
}

static void print_table_of_regions(FILE *out, const struct regions *regions)
{
	fputs(" Regions, in milliseconds:\n     count     median        p99        max\n", out);
	for (int i = 0; i < min(regions->nr, MAX_REGIONS); i++) {
		fprintf(out, " %9d", regions->items[i].count);
		print_ms(out, regions->items[i].median);
		print_ms(out, regions->items[i].p99);
		print_ms(out, regions->items[i].max);
		fprint_line(out, "  %s", regions->items[i].name);
	}
	if (regions->nr > MAX_REGIONS)
		fprintf(out, " and %d more, which JSON has\n", regions->nr - MAX_REGIONS);
	if (regions->nr_requests)
		format__wrap(out, " ", " ",
			     "A request is a thread's time between two waits for work. An event loop may serve several in one.");
	if (regions->nr_requests && regions->trace->thinned)
		fprintf(out,
			" Most short ones were thinned away, so the count is too low and p99 too high.\n");
	fputc('\n', out);
}

static void print_slowest(FILE *out, const struct location *l, const struct region *region)
{
	const struct slowest *slowest = region->slowest;
	double ms = slowest->extra / NSEC_PER_MSEC;

	fprint_wrapped(out, " ", " ",
		       "In '%s', the slowest %.2g %% (%d) took %.*f ms more than a typical one. Of that:",
		       region->name, 100.0 * slowest->nr / region->count, slowest->nr, ms < 10, ms);
	for (int i = 0; i < min(slowest->nr_named, MAX_SLOW_SITES); i++) {
		print_site(out, l, slowest->named[i].site,
			   100 * slowest->named[i].extra / slowest->extra, /*with_cure=*/!i);
		fputc('\n', out);
	}
}

void print_regions(const struct printer *p, const struct location *l)
{
	int nr_unread = 0;

	if (l->regions.nr)
		print_table_of_regions(p->out, &l->regions);
	for (int i = 0; i < min(l->regions.nr, MAX_REGIONS); i++) {
		if (l->regions.items[i].slowest)
			print_slowest(p->out, l, &l->regions.items[i]);
	}
	for (int i = 0; l->trace && i < l->trace->nr_objects; i++) {
		const struct trace_object *object = &l->trace->objects[i];

		if (object->kind == OBJECT__BAD_MARK && object->name && nr_unread++ < MAX_UNREAD)
			fprint_wrapped(p->out, " ", " ", "%s.", object->name);
	}
	if (nr_unread > MAX_UNREAD)
		fprintf(p->out, " JSON has %d more such messages.\n", nr_unread - MAX_UNREAD);
	if (nr_unread)
		fputc('\n', p->out);
}

void print_location(const struct printer *p, const struct location *l)
{
	FILE *out = p->out;

	print_regions(p, l);
	if (l->nr_commands_shown)
		print_commands(out, l);
	if (l->likely && !l->event) {
		fprint_wrapped(out, " ", " ",
			       "Likely %s: %.0f %% of the user time is in lines whose why is %s. This is evidence from samples and probes, not a count of slots.",
			       why__category(l->likely), l->likely_percent, why__name(l->likely));
		fputc('\n', out);
	}
	if (l->sites.nr_shown && l->path->busy)
		fputs(" Lines, in shares of the busy time:\n", out);
	else if (l->sites.nr_shown)
		fputs(" Lines, each with the most that removing it could gain:\n", out);
	print_sites(out, l, &l->sites, location__elapsed(l));
	for (int i = 0; i < l->nr_locks; i++)
		print_lock(out, l, &l->locks[i]);
	if (l->off_path.nr_shown)
		print_off_path(out, l);
	if (l->counted.nr_shown)
		fprint_wrapped(out, " ", " ", "Lines, in shares of %s, the event of %s:", l->event,
			       l->node);
	print_sites(out, l, &l->counted, l->counted.all.weight);
	for (int i = 0; i < l->nr_notes; i++) {
		const struct location_note *note = &l->notes[i];

		fprint_wrapped(out, " ", "   ", "%s [%s]: %s",
			       note->verdict ? verdict__name(note->verdict) : "note", note->check,
			       note->text);
		if (note->command)
			fprint_line(out, "     %s", note->command);
		fputc('\n', out);
	}
	if (l->file)
		fprintf(out, " The recording is in %s.\n\n", l->file);
	fflush(out);
}
