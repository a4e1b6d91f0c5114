// SPDX-License-Identifier: GPL-2.0
#include "analysis/print/sites.h"

#include <math.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/base/names.h"
#include "analysis/print/fields.h"
#include "analysis/print/print.h"
#include "analysis/sites/location.h"
#include "analysis/symbols/owner.h"
#include "util/format.h"

#define INDENT		"           "
/* A generated line can be the whole file. */
#define MAX_SOURCE_LEN	160

static void print_function(FILE *out, const struct code_frame *frame)
{
	char *name = symbol_name__shorten(frame->function ?: "(no symbol)");

	format__text(out, name);
	if (frame->own != OWN__LINE) {
		fputc(' ', out);
		format__text(out, frame->binary->label);
	}
	free(name);
}

/* Takes @text over. */
static void print_detail(FILE *out, const char *label, char *text)
{
	if (!text)
		return;
	fprintf(out, INDENT "%s", label);
	format__text(out, text);
	fputc('\n', out);
	free(text);
}

static void print_site(FILE *out, const struct sites *sites, const struct site *site)
{
	const struct code_frame *frame = site__frame(site);

	fprintf(out, " %7.1f%%  ", site__percent(sites, site));
	if (site->own && frame->line) {
		format__text(out, path__below(frame->file, sites->code.cwd));
		fprintf(out, ":%d in ", frame->line);
	}
	print_function(out, frame);
	fprintf(out, " (%ld sample%s)\n", site->samples, site->samples == 1 ? "" : "s");
	if (site->text)
		print_detail(out, "| ",
			     must_printf("%.*s", format__cut(site->text, MAX_SOURCE_LEN),
					 site->text));
	print_detail(out, "", site__route(site));
	print_detail(out, "", site__evidence(site));
}

static void print_note(FILE *out, const struct location_note *note)
{
	char *line = must_printf("%s [%s]: %s",
				 note->verdict ? verdict__name(note->verdict) : "note", note->check,
				 note->text);

	format__wrap(out, " ", "   ", line);
	if (note->command) {
		fputs("     ", out);
		format__text(out, note->command);
		fputc('\n', out);
	}
	fputc('\n', out);
	free(line);
}

static void print_function_list(FILE *out, const struct location *location)
{
	fputs(" Functions:\n", out);
	for (int i = 0; i < location->nr_functions; i++) {
		fprintf(out, " %7.1f%%  ",
			100 * location->functions[i].weight / location->sites.weight);
		print_function(out, location->functions[i].frame);
		fputc('\n', out);
	}
	fputc('\n', out);
}

void print_location(struct printer *p, const struct location *location, const struct view *table)
{
	const struct sites *sites = &location->sites;
	bool has_lines = false, has_instruction = false;

	for (int i = 0; i < location->nr_shown; i++) {
		const struct site *site = &sites->items[i];

		has_lines |= site->own && site->own->line;
		has_instruction |= site__names_instruction(site);
	}
	if (location->heading) {
		format__wrap(p->out, " ", " ", location->heading);
		fputc('\n', p->out);
	}
	if (table && location->nr_shown) {
		fputs(" Functions:\n", p->out);
		print_functions(p, table);
	} else if (has_lines && location->nr_functions) {
		print_function_list(p->out, location);
	}
	if (location->nr_shown)
		fputs(has_lines ? " Lines:\n" : " Sites:\n", p->out);
	for (int i = 0; i < location->nr_shown; i++) {
		print_site(p->out, sites, &sites->items[i]);
		fputc('\n', p->out);
	}
	if (has_instruction) {
		format__wrap(p->out, " ", " ",
			     "The instruction is evidence from a timer, not a count: a load that hit the cache can look like a miss, and mispredictions do not show.");
		fputc('\n', p->out);
	}
	for (int i = 0; i < location->nr_notes; i++)
		print_note(p->out, &location->notes[i]);
	if (location->file)
		fprintf(p->out, " The recording is in %s.\n\n", location->file);
	fflush(p->out);
}

static double line_of(const struct code_frame *frame)
{
	return frame->line ? frame->line : NAN;
}

static void print_names(FILE *out, const char * const *names, int nr)
{
	for (int i = 0; i < nr && names[i]; i++) {
		if (i)
			fputs(", ", out);
		format__json(out, names[i]);
	}
}

static void print_site_json(const struct printer *p, const struct sites *sites,
			    const struct site *site)
{
	const struct code_frame nothing = {}, *own = site->own ?: &nothing;
	const char *instruction = instruction_kind__name(site->instruction);
	const struct field fields[] = {
		FIELD_TEXT("function", site->leaf->function, false),
		FIELD_TEXT("dso", site->leaf->binary->name, false),
		FIELD_TEXT("file", site->leaf->file, false),
		FIELD_NUMBER("line", line_of(site->leaf), 0, false),
		FIELD_NUMBER("percent", site__percent(sites, site), 2, false),
		FIELD_NUMBER("samples", site->samples, 0, false),
		FIELD_TEXT("instruction", instruction, false),
		FIELD_TEXT("own-function", own->function, false),
		FIELD_TEXT("own-file", own->file, false),
		FIELD_NUMBER("own-line", line_of(own), 0, false),
		FIELD_TEXT("source", site->text, false),
		FIELD_NUMBER("instruction-percent",
			     instruction ? 100 * site->instruction_weight / site->weight : NAN, 1,
			     false),
		FIELD_TEXT("symbol", site->symbol, false),
		FIELD_TEXT("cause", site->cause, false),
		FIELD_TEXT("callee", site->route.callee, false),
	};

	fputc('{', p->out);
	printer__fields(p, fields, ARRAY_SIZE(fields), true);
	fputs(", \"callers\": [", p->out);
	print_names(p->out, site->route.callers, ROUTE__CALLERS);
	fputs("]}", p->out);
}

void print_location_json(const struct printer *p, const struct location *location)
{
	const struct field fields[] = {
		FIELD_TEXT("sites-node", location->node, false),
		FIELD_TEXT("sites-event", location->event, false),
		FIELD_TEXT("recording", location->file, false),
	};

	printer__fields(p, fields, ARRAY_SIZE(fields), false);
	fputs(", \"sites\": [", p->out);
	for (int i = 0; i < location->sites.nr; i++) {
		if (i)
			fputs(", ", p->out);
		print_site_json(p, &location->sites, &location->sites.items[i]);
	}
	fputc(']', p->out);
}

void print_location_notes_json(const struct printer *p, const struct location *location, bool first)
{
	for (int i = 0; i < location->nr_notes; i++) {
		const struct location_note *note = &location->notes[i];
		const struct field fields[] = {
			FIELD_TEXT("check", note->check, false),
			FIELD_TEXT("verdict", verdict__name(note->verdict), false),
			FIELD_TEXT("event", NULL, false),
			FIELD_TEXT("scope", "all", false),
			FIELD_TEXT("message", note->text, false),
			FIELD_TEXT("command", note->command, true),
		};

		fputs(first && !i ? "{" : ", {", p->out);
		printer__fields(p, fields, ARRAY_SIZE(fields), true);
		fputc('}', p->out);
	}
}

void print_location_line(const struct printer *p, const struct location *location)
{
	fputs("{\"findings\": [", p->out);
	print_location_notes_json(p, location, /*first=*/true);
	fputc(']', p->out);
	print_location_json(p, location);
	fputs("}\n", p->out);
	fflush(p->out);
}
