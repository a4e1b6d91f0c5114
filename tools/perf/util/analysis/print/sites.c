// SPDX-License-Identifier: GPL-2.0
/* The answer of --locate, for a reader. */
#include "analysis/print/sites.h"

#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/print/print.h"
#include "analysis/print/regions.h"
#include "analysis/sites/location.h"
#include "analysis/trace/trace.h"
#include "format.h"
#include "strbuf.h"

#define INDENT		"           "
/* A generated line can be the whole file, and a compiler's command a screenful. */
#define MAX_SOURCE_LEN	160
#define MAX_COMMAND_LEN	120
#define LIKELY \
	"Likely %s: %.0f %% of the user time is in lines whose why is %s. This is evidence from samples and probes, not a count of slots."
#define MAX_HELD	3
#define MIN_QUEUED	0.02

/* Takes @text over. */
static void print_line(FILE *out, const char *before, char *text)
{
	if (!text)
		return;
	fputs(before, out);
	format__text(out, text);
	fputc('\n', out);
	free(text);
}

/* Likewise. */
static void print_wrapped(FILE *out, const char *indent, char *text)
{
	format__wrap(out, indent, indent, format__clean(text));
	free(text);
}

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
static char *state_of(const struct location *l, const struct site *site)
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
	free(object);
	return text.len ? strbuf_detach(&text, NULL) : NULL;
}

static void print_heading(FILE *out, const struct site *site, double whole)
{
	char *name = site__name(site);

	fprintf(out, " %7.1f%%  ", 100 * site->weight / whole);
	format__text(out, name);
	if (site->frame && site->node <= WALL__KERNEL)
		fprintf(out, " (%ld sample%s)", site->samples, site->samples == 1 ? "" : "s");
	fputc('\n', out);
	free(name);
}

static void print_why(FILE *out, const struct site *site, bool with_cure)
{
	if (!site->why)
		return;
	print_wrapped(out, INDENT, must_printf("%s%s%s", why__name(site->why),
					       site->evidence ? ": " : "", site->evidence ?: ""));
	if (with_cure && why__cure(site->why))
		print_wrapped(out, INDENT, must_printf("What helps: %s", why__cure(site->why)));
}

static char *cut_command(const char *text)
{
	int len = format__cut(text, MAX_COMMAND_LEN);

	return must_printf("%.*s%s", len, text, text[len] ? " ..." : "");
}

/* A line of the user's own says more than its command does. */
static char *command_of(const struct location *l, const struct site *site)
{
	const char *text = run_commands__text(&l->commands, site->command);

	if (!l->nr_commands_shown || !text || (site->own && site->own->line))
		return NULL;
	return cut_command(text);
}

void print_site(FILE *out, const struct location *l, const struct site *site, double whole,
		bool with_cure)
{
	print_heading(out, site, whole);
	if (site->text)
		print_line(out, INDENT "| ",
			   must_printf("%.*s", format__cut(site->text, MAX_SOURCE_LEN),
				       site->text));
	print_line(out, INDENT, site__route(site));
	print_line(out, INDENT "in ", command_of(l, site));
	print_line(out, INDENT, state_of(l, site));
	print_why(out, site, with_cure);
}

static void print_sites(FILE *out, const struct location *l, const struct shown_sites *sites,
			double whole)
{
	bool cured[WHY__MAX] = {};

	for (int i = 0; i < sites->nr_shown; i++) {
		const struct site *site = sites->shown[i];
		double queued = sites->queued[i] > MIN_QUEUED * whole ? sites->queued[i] : 0;

		/* Its share includes the wait for a CPU there, since that would go with it. */
		print_site(out, l, site, whole * site->weight / (site->weight + queued),
			   !cured[site->why]);
		if (queued)
			fprintf(out, INDENT "%.1f points of this are waiting for a CPU\n",
				100 * queued / whole);
		fputc('\n', out);
		cured[site->why] = true;
	}
}

static void print_commands(FILE *out, const struct location *l, double whole)
{
	if (!l->nr_commands_shown)
		return;
	fputs(" Commands:\n     share    runs  CPU seconds\n", out);
	for (int i = 0; i < l->nr_commands_shown; i++) {
		const struct run_command *command = &l->commands.items[i];

		fprintf(out, " %8.1f%% %7ld %12.3f", 100 * command->ns / whole, command->count,
			command->cpu_ns / NSEC_PER_SEC);
		print_line(out, "  ", cut_command(command->text));
	}
	fputc('\n', out);
}

static void print_lock(FILE *out, const struct location *l, const struct contended_lock *lock)
{
	char *name = location__object(l, lock->object);
	struct strbuf text = STRBUF_INIT;

	strbuf_addf(&text, "Threads waited for %s%s", l->trace->objects[lock->object].name ?
		    "the lock " : "", name ?: "a lock");
	free(name);
	if (lock->taken.nr && l->trace->objects[lock->object].name) {
		name = site__name(lock->taken.items);
		strbuf_addf(&text, ", at %s", name);
		free(name);
	}
	if (lock->taken.nr)
		add_waits(&text, lock->taken.items);
	strbuf_addstr(&text, ". While it was held, this ran:");
	print_wrapped(out, " ", strbuf_detach(&text, NULL));
	for (int i = 0; i < min(lock->held.nr, MAX_HELD); i++) {
		if (!i || lock->held.items[i].weight > lock->held.weight / 20)
			print_heading(out, &lock->held.items[i], location__elapsed(l));
	}
	fputc('\n', out);
}

static void print_off_path(FILE *out, const struct location *l)
{
	if (!l->off_path.nr_shown)
		return;
	fputs(" This ran without holding it up, in shares of the CPU time:\n", out);
	for (int i = 0; i < l->off_path.nr_shown; i++) {
		const struct site *site = l->off_path.shown[i];
		struct strbuf text = STRBUF_INIT;
		char *name = site__name(site), *command = command_of(l, site);

		strbuf_addf(&text, "%s%s%s", name, command ? " in " : "", command ?: "");
		free(command);
		add_time(&text, ", ", site->weight);
		if (site->why && site->why != WHY__COMPUTING)
			strbuf_addf(&text, ", %s", why__name(site->why));
		fprintf(out, " %7.1f%%", 100 * site->weight / l->cpu_ns);
		print_line(out, "  ", strbuf_detach(&text, NULL));
		free(name);
	}
	fputc('\n', out);
}

static void print_note(FILE *out, const struct location_note *note)
{
	char *line = must_printf("%s [%s]: %s",
				 note->verdict ? verdict__name(note->verdict) : "note", note->check,
				 note->text);

	format__wrap(out, " ", "   ", format__clean(line));
	if (note->command)
		print_line(out, "     ", must_strdup(note->command));
	fputc('\n', out);
	free(line);
}

static void print_answer(FILE *out, const struct location *l)
{
	double elapsed = location__elapsed(l);

	print_commands(out, l, elapsed);
	if (l->likely && !l->event) {
		print_wrapped(out, " ",
			      must_printf(LIKELY, why__category(l->likely), l->likely_percent,
					  why__name(l->likely)));
		fputc('\n', out);
	}
	if (l->sites.nr_shown && l->path->busy)
		fputs(" Lines, in shares of the busy time:\n", out);
	else if (l->sites.nr_shown)
		fputs(" Lines, each with the most that removing it could gain:\n", out);
	print_sites(out, l, &l->sites, elapsed);

	for (int i = 0; i < l->nr_locks; i++)
		print_lock(out, l, &l->locks[i]);
	print_off_path(out, l);
	if (l->counted.nr_shown) {
		print_wrapped(out, " ", must_printf("Lines, in shares of %s, the event of %s:",
						    l->event, l->node));
		print_sites(out, l, &l->counted, l->counted.all.weight);
	}
}

void print_location(struct printer *p, const struct location *l)
{
	print_regions(p, l);
	if (l->trace)
		print_answer(p->out, l);
	for (int i = 0; i < l->nr_notes; i++)
		print_note(p->out, &l->notes[i]);
	if (l->file)
		fprintf(p->out, " The recording is in %s.\n\n", l->file);
	fflush(p->out);
}
