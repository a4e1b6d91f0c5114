// SPDX-License-Identifier: GPL-2.0
/* What stands in the way of saying more about the sites, and the cure for each. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/sites/location.h"
#include "analysis/symbols/stacks.h"
#include "analysis/trace/trace.h"
#include "format.h"
#include "strbuf.h"

/* Less than this part of the time is not worth a note. */
#define MIN_NOTED	0.1
/* A shorter run is mostly exec() and exit(), whatever the program is. */
#define MIN_RUNNING	(20.0 * NSEC_PER_MSEC)

struct location_note *location__note(struct location *location, const char *check,
				     enum verdict verdict, const char *format, ...)
{
	struct location_note *note = array__add(location->notes, location->nr_notes);
	va_list args;

	note->check = check;
	note->verdict = verdict;
	va_start(args, format);
	if (vasprintf(&note->text, format, args) < 0)
		out_of_memory();
	va_end(args);
	return note;
}

static void note_few_samples(struct location *l)
{
	const struct sites *sites = &l->sites.all;
	double running = 0, unsampled = 0, waits = 0;
	long samples = 0;

	for (int i = 0; i < sites->nr; i++) {
		const struct site *site = &sites->items[i];

		if (site__waits(site))
			waits += site->weight;
		if (site->node > WALL__KERNEL)
			continue;
		running += site->weight;
		if (site->frame)
			samples += site->samples;
		else
			unsampled += site->weight;
	}
	if (samples >= LOCATION__ENOUGH_SAMPLES || l->trace->polled || running < waits)
		return;

	if (unsampled > max(running / 2, MIN_RUNNING)) {
		if (l->trace->nr_threads > running / l->trace->period / 4)
			location__note(l, "few-samples", VERDICT__SUSPECT,
				       "Most of the time is in processes or threads that end before their first sample, so it goes to starting and ending them. Start fewer.");
	} else if (!samples) {
		location__note(l, "few-samples", VERDICT__SUSPECT,
			       "There are no samples. Keep it busy for a second or more.");
	} else {
		location__note(l, "few-samples", VERDICT__SUSPECT,
			       "%ld %s too few to say where the time goes. Run it %ld times as long, for %d.",
			       samples, samples == 1 ? "sample is" : "samples are",
			       DIV_ROUND_UP(LOCATION__ENOUGH_SAMPLES, samples),
			       LOCATION__ENOUGH_SAMPLES);
	}
}

static const char *check_of(const struct module *module)
{
	bool has_symbols = module->lacks == LACK__LINES || module->lacks == LACK__SPLIT_FILE;

	return has_symbols ? "no-lines" : "no-symbols";
}

static void note_packaged(struct location *l, const struct module *module)
{
	struct strbuf command = STRBUF_INIT;
	char id[SBUILD_ID_SIZE], *link;
	struct location_note *note;

	note = location__note(l, check_of(module), VERDICT__OK,
			      "%s has no %s. Install the debug symbols of its package (NAME-dbgsym on Debian and Ubuntu, 'dnf debuginfo-install' on Fedora), or set DEBUGINFOD_URLS to your distribution's debuginfod server and fetch them%s",
			      module->path,
			      module->lacks == LACK__LINES ? "line tables" : "symbols",
			      module->build_id.size ? ":" : ".");
	if (!module->build_id.size)
		return;

	build_id__snprintf(&module->build_id, id, sizeof(id));
	link = must_printf("%s/.build-id/%.2s/%s/debug", buildid_dir, id, id + 2);
	strbuf_addstr(&command, "install -D \"$(debuginfod-find debuginfo");
	format__shell(&command, module->path);
	strbuf_addstr(&command, ")\"");
	format__shell(&command, link);
	note->command = strbuf_detach(&command, NULL);
	free(link);
}

static const char * const jit_cures[] = {
	[LANGUAGE__NATIVE] =
		"Start node with --perf-basic-prof-only-functions, java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, or .NET with DOTNET_PerfMapEnabled=1.",
	[LANGUAGE__JAVASCRIPT] =
		"Start node with --perf-basic-prof-only-functions or, for version 16, with --perf-basic-prof --no-perf-basic-prof-only-functions.",
	[LANGUAGE__JAVA] =
		"Start java with -XX:+PreserveFramePointer, and have it write them with 'jcmd PID Compiler.perfmap'.",
};

/* What follows the path of a file that is not a package's. */
static const char * const lack_cures[] = {
	[LACK__LINES] =
		"has no line tables for that function. Compile it with -g, or for Rust set debug = true in Cargo's profile; optimisation can stay on.",
	[LACK__SYMBOLS] =
		"has no symbols. Build it with -g, and without -s or strip. If it is another's, get its debug symbols from its package or from a debuginfod server.",
	[LACK__FILE] =
		"was deleted or replaced before perf could read it. Keep it until the run is over.",
	[LACK__SPLIT_FILE] =
		"was built with -gsplit-dwarf, and a .dwo file of it is missing. Put that back, or build without the option.",
	[LACK__VERSION] =
		"is the interpreter, not the script: perf reads the frames of Python 3.11 and later, and does not know how this one lays them out.",
};

static const char *lack_of(const struct module *module)
{
	if (module->lacks == LACK__LINES && !LINE_TABLES__SUPPORTED)
		return "may have line tables, but this perf cannot read them. Build it with libdw.";
	if (module->language == LANGUAGE__GO && module->lacks <= LACK__SYMBOLS)
		return "was linked with -s or -w. Build it without those.";
	return lack_cures[module->lacks];
}

/* Whoever times a build or a script is after its commands, and not the insides of their tools. */
static void note_lacks(struct location *l)
{
	const struct site * const *sites = l->sites.shown;
	bool packaged = l->nr_commands_shown > 1;

	for (int i = 0; i < l->sites.nr_shown; i++) {
		const struct module *module = sites[i]->lacking;
		bool noted = !module;

		for (int j = 0; j < i; j++)
			noted |= sites[j]->lacking == module;
		if (noted)
			continue;
		if (module->kind == MODULE__JIT) {
			location__note(l, "no-symbols", VERDICT__OK,
				       "A JIT wrote this code, and its perf map has no names for it. %s",
				       jit_cures[module->language] ?: *jit_cures);
		} else if (module->owner == OWNER__USER || module->lacks > LACK__SYMBOLS) {
			location__note(l, check_of(module), VERDICT__OK, "%s %s", module->path,
				       lack_of(module));
		} else if (!packaged) {
			note_packaged(l, module);
			packaged = true;
		}
	}
}

static void note_changed_source(struct location *l)
{
	for (int i = 0; i < l->sites.nr_shown; i++) {
		const struct site *site = l->sites.shown[i];
		struct stat source, binary;

		if (!site->text || stat(site->own->file, &source) ||
		    site->own->module->kind != MODULE__FILE ||
		    stat(site->own->module->path, &binary) || source.st_mtime <= binary.st_mtime)
			continue;
		location__note(l, "source-changed", VERDICT__SUSPECT,
			       "%s is newer than %s, so the text shown may be that of another line. Build it again.",
			       site->own->file, site->own->module->name);
		return;
	}
}

static void note_shares(struct location *l)
{
	double cut = 0, hidden = 0, least = MIN_NOTED * l->sites.all.weight;
	struct stacks *stacks = l->trace->stacks;

	profile__for_each_entry(l->profile) {
		if (entry->flags & PART__IDLE)
			continue;
		if (stacks__is_cut(stacks, entry->stack) && !stacks__own(stacks, entry->stack))
			cut += entry->weight;
		if (entry->node == WALL__KERNEL && !entry->stack)
			hidden += entry->weight;
	}
	if (cut > least)
		location__note(l, "stack-cut", VERDICT__SUSPECT,
			       "For %.0f %% of the time the stack could not be followed up to a line of yours, so that is charged to what it called. Build that code with -fno-omit-frame-pointer.",
			       100 * cut / l->sites.all.weight);
	if (hidden > max(least, MIN_RUNNING) && !l->trace->kernel_sampled && !l->nr_commands_shown)
		location__note(l, "kernel-hidden", VERDICT__OK,
			       "You may not sample the kernel, and for %.0f %% of the time it is not known which call or fault it worked for. Run as root, or set kernel.perf_event_paranoid to 1.",
			       100 * hidden / l->sites.all.weight);
}

static bool is_measured(const struct trace *trace, int pid)
{
	for (int i = 0; i < trace->nr_threads; i++) {
		if (trace->threads[i].pid == pid)
			return true;
	}
	return false;
}

static void note_peer(struct location *l)
{
	for (int i = 0; i < l->sites.nr_shown; i++) {
		const struct site *site = l->sites.shown[i];
		const struct trace_object *object = &l->trace->objects[site->object];

		if (site->node != WALL__PEER || site->why || !object->peer ||
		    site->weight < MIN_NOTED * l->sites.all.weight ||
		    is_measured(l->trace, object->peer))
			continue;
		location__note(l, "other-side", VERDICT__OK,
			       "It waits for %s. To see what that does meanwhile, run this beside it:",
			       object->name)->command =
			must_printf("perf stat --locate -p %d", object->peer);
		return;
	}
}

void location__add_notes(struct location *l)
{
	note_few_samples(l);
	note_shares(l);
	note_lacks(l);
	note_changed_source(l);
	note_peer(l);
	if (l->trace->no_probes)
		location__note(l, "no-probes", VERDICT__OK,
			       "No hardware breakpoint could be had (%s), so nothing is known of how branches went, and little of which memory was read. A debugger may hold them all, or a sandbox forbid them.",
			       strerror(l->trace->no_probes));
}

/* The command, or else the site, that had most of the path then. The caller frees it. */
static char *what_ran(const struct location *l, u64 start, u64 end)
{
	struct profile profile = {};
	struct sites sites;
	char *what = NULL;

	for (int i = 0; i < l->path->nr_parts; i++) {
		const struct part *part = &l->path->parts[i];

		if (part->end > start && part->start < end && part->node <= WALL__KERNEL)
			profile__add_parts(&profile, l->trace, part, 1);
	}
	sites__init(&sites, &profile, l->trace, /*commands=*/NULL);
	if (sites.nr && l->nr_commands_shown && !sites.items->own && sites.items->command)
		what = location__object(l, sites.items->command);
	else if (sites.nr && sites.items->frame)
		what = site__name(sites.items);
	sites__exit(&sites);
	profile__exit(&profile);
	return what;
}

void location__explain(const struct location *l, struct findings *findings)
{
	for (int i = 0; l->spans && i < findings->nr; i++) {
		char *text = findings->items[i].text, *what = NULL;
		const double *ns = l->path->times.ns;

		if (findings->items[i].check == CHECK__SERIAL && ns[WALL__SERIAL])
			what = what_ran(l, l->trace->start + (u64)ns[WALL__SERIAL_START],
					l->trace->start + (u64)ns[WALL__SERIAL_END]);
		if (!what)
			continue;
		findings->items[i].text = must_printf("%s, and that was mostly %s", text, what);
		free(text);
		free(what);
	}
}
