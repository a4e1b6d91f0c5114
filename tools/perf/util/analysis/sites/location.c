// SPDX-License-Identifier: GPL-2.0
#include "analysis/sites/location.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/base/names.h"
#include "analysis/symbols/lines.h"
#include "strbuf.h"
#include "util/format.h"

#define MAX_SHOWN		5
#define MIN_SHOWN_PERCENT	2
/* With this many, no share has a standard error above 5 points. */
#define ENOUGH_SAMPLES		100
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

/* A wait was timed, not sampled, so one is enough. */
static bool is_worth_naming(const struct sites *sites, double weight, long samples, bool waits)
{
	return 100 * weight >= MIN_SHOWN_PERCENT * sites->weight &&
	       (waits || samples >= MIN_SITE_SAMPLES);
}

static int compare_functions(const void *left, const void *right)
{
	const struct own_function *a = left, *b = right;

	if (a->weight != b->weight)
		return a->weight > b->weight ? -1 : 1;
	return strcmp(a->frame->function ?: "", b->frame->function ?: "");
}

static void add_up_functions(struct location *location)
{
	const struct sites *sites = &location->sites;
	struct own_function *all = NULL;
	int nr = 0;

	for (int i = 0; i < sites->nr; i++) {
		const struct code_frame *frame = site__frame(&sites->items[i]);
		int at = 0;

		while (at < nr && (all[at].frame->function != frame->function ||
				   all[at].frame->binary != frame->binary))
			at++;
		if (at == nr)
			array__add(all, nr)->frame = frame;
		all[at].weight += sites->items[i].weight;
	}
	qsort(all, nr, sizeof(*all), compare_functions);
	location->functions = all;
	for (int i = 0; i < min(nr, MAX_SHOWN); i++) {
		long samples = lround(sites->samples * all[i].weight / sites->weight);

		if (is_worth_naming(sites, all[i].weight, samples, sites->items->waits))
			location->nr_functions = i + 1;
	}
}

static void note_few_samples(struct location *location)
{
	long samples = location->sites.samples;

	if (samples < ENOUGH_SAMPLES && location->why_few)
		location__note(location, "few-samples", VERDICT__SUSPECT, "%s", location->why_few);
	else if (!samples)
		location__note(location, "few-samples", VERDICT__SUSPECT,
			       "The event is too rare or the run too short: there are no samples. Run it for a second or more.");
	else if (samples < ENOUGH_SAMPLES && !location->sites.items->waits)
		location__note(location, "few-samples", VERDICT__SUSPECT,
			       "%ld %s too few to say where the time goes. Run it %ld times as long, for %d.",
			       samples, samples == 1 ? "sample is" : "samples are",
			       DIV_ROUND_UP(ENOUGH_SAMPLES, samples), ENOUGH_SAMPLES);
}

static void note_packaged(struct location *location, const struct binary *binary, bool has_symbols)
{
	struct strbuf command = STRBUF_INIT;
	struct location_note *note;

	note = location__note(location, has_symbols ? "no-lines" : "no-symbols", VERDICT__OK,
			      "%s has no %s. Install the debug symbols of its package (NAME-dbgsym on Debian and Ubuntu, 'dnf debuginfo-install' on Fedora), or set DEBUGINFOD_URLS to your distribution's debuginfod server and fetch them%s",
			      binary->path, has_symbols ? "line tables" : "symbols",
			      binary->debug_file ? ":" : ".");
	if (!binary->debug_file)
		return;
	strbuf_addstr(&command, "ln -s \"$(debuginfod-find debuginfo");
	format__shell(&command, binary->path);
	strbuf_addstr(&command, ")\"");
	format__shell(&command, binary->debug_file);
	note->command = strbuf_detach(&command, NULL);
}

static void note_lack(struct location *location, const struct site *site)
{
	const struct binary *binary = site->lacking;
	bool has_symbols = site__frame(site)->function;

	if (binary->own && site__frame(site)->binary != binary)
		has_symbols = site->leaf->binary == binary && site->leaf->function;
	if (binary->jit)
		location__note(location, "no-symbols", VERDICT__OK,
			       "A JIT wrote this code and no names for it in %s. Run node with --perf-basic-prof, java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, or .NET with DOTNET_PerfMapEnabled=1.",
			       binary->path);
	else if (binary__is_python(binary))
		location__note(location, "no-symbols", VERDICT__OK,
			       "This is the interpreter, not the script. Python names the script's functions from version 3.12 on, and perf finds the innermost of them.");
	else if (has_symbols && !LINE_TABLES__SUPPORTED)
		location__note(location, "no-lines", VERDICT__OK,
			       "This perf cannot read the line tables of %s. Build it with libdw.",
			       binary->path);
	else if (!binary->own)
		note_packaged(location, binary, has_symbols);
	else if (has_symbols)
		location__note(location, "no-lines", VERDICT__OK,
			       "%s has no line tables for that function. Compile it with -g, or for Rust set debug = true in Cargo's profile; optimisation can stay on.",
			       binary->path);
	else
		location__note(location, "no-symbols", VERDICT__OK,
			       "%s has no symbols. Build it with -g, and without -s or strip. If it is another's, get its debug symbols from its package or from a debuginfod server.",
			       binary->path);
}

static void note_lacks(struct location *location)
{
	const struct site *sites = location->sites.items;

	for (int i = 0; i < location->nr_shown; i++) {
		bool noted = false;

		for (int j = 0; j < i; j++)
			noted |= sites[j].lacking == sites[i].lacking;
		if (sites[i].lacking && !noted)
			note_lack(location, &sites[i]);
	}
}

static void note_changed_source(struct location *location)
{
	for (int i = 0; i < location->nr_shown; i++) {
		const struct site *site = &location->sites.items[i];
		struct stat source, binary;

		if (!site->text || stat(site->own->file, &source) ||
		    stat(site->own->binary->path, &binary) || source.st_mtime <= binary.st_mtime)
			continue;
		location__note(location, "source-changed", VERDICT__SUSPECT,
			       "%s is newer than %s, so the text shown may be that of another line. Build it again.",
			       site->own->file, site->own->binary->name);
		return;
	}
}

void location__finish(struct location *location)
{
	struct sites *sites = &location->sites;

	sites__finish(sites);
	for (int i = 0; i < min(sites->nr, MAX_SHOWN); i++) {
		const struct site *site = &sites->items[i];

		if (!is_worth_naming(sites, site->weight, site->samples, site->waits))
			break;
		location->nr_shown++;
	}
	/* A flat profile still has a largest site. */
	if (!location->nr_shown && sites->samples >= ENOUGH_SAMPLES)
		location->nr_shown = 1;
	if (sites->nr)
		add_up_functions(location);
	note_few_samples(location);
	note_lacks(location);
	note_changed_source(location);
}

void location__exit(struct location *location)
{
	for (int i = 0; i < location->nr_notes; i++) {
		free(location->notes[i].text);
		free(location->notes[i].command);
	}
	free(location->notes);
	free(location->functions);
	free(location->event);
	free(location->heading);
	free(location->file);
	sites__exit(&location->sites);
	memset(location, 0, sizeof(*location));
}

static void add_step(struct strbuf *route, const char *name)
{
	char *shown = symbol_name__shorten(name);

	strbuf_addf(route, "%s%s", route->len ? " > " : "", shown);
	free(shown);
}

char *site__route(const struct site *site)
{
	const struct code_frame *frame = site__frame(site), *leaf = site->leaf;
	const struct route *route = &site->route;
	struct strbuf text = STRBUF_INIT;

	if (!route->callers[0] && !route->callee)
		return NULL;
	for (int i = ROUTE__CALLERS - 1; i >= 0; i--) {
		if (route->callers[i])
			add_step(&text, route->callers[i]);
	}
	add_step(&text, frame->function ?: "...");
	if (!route->callee)
		return strbuf_detach(&text, NULL);
	add_step(&text, route->callee);
	if (route->indirect)
		add_step(&text, "...");
	if (leaf->function && leaf->function != route->callee)
		add_step(&text, leaf->function);
	if (leaf->binary != frame->binary && (leaf->function || *route->callee != '['))
		strbuf_addf(&text, " %s", leaf->binary->label);
	return strbuf_detach(&text, NULL);
}

char *site__evidence(const struct site *site)
{
	static const char * const kinds[INSTRUCTION__NR_KINDS] = {
		[INSTRUCTION__LOAD] = "waited for a load",
		[INSTRUCTION__STORE] = "waited for a store",
		[INSTRUCTION__DIVIDE] = "waited for a divide",
		[INSTRUCTION__ATOMIC] = "waited for an atomic",
		[INSTRUCTION__AFTER_JUMP] = "came first after a jump",
	};
	double cause = 100 * site->cause_weight / site->weight;
	double instruction = 100 * site->instruction_weight / site->weight;

	if (site->waits)
		return must_printf("%s for %s", cause < 90 ? "mostly waits" : "waits", site->cause);
	if (site->cause)
		return must_printf("%s the kernel for %s", cause < 90 ? "mostly in" : "in",
				   site->cause);
	if (site__names_instruction(site))
		return must_printf("%.0f%% of the samples %s", instruction,
				   kinds[site->instruction]);
	return NULL;
}
