// SPDX-License-Identifier: GPL-2.0
/* The answer of --locate, for a program. */
#include <math.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/print/fields.h"
#include "analysis/print/print.h"
#include "analysis/print/regions.h"
#include "analysis/print/sites.h"
#include "analysis/sites/location.h"
#include "analysis/tree/wall-clock.h"
#include "format.h"

static const char * const instructions[INSTRUCTION__NR_KINDS] = {
	[INSTRUCTION__LOAD] = "load",
	[INSTRUCTION__STORE] = "store",
	[INSTRUCTION__DIVIDE] = "divide",
	[INSTRUCTION__ATOMIC] = "atomic",
	[INSTRUCTION__AFTER_JUMP] = "after-jump",
};

static double line_of(const struct frame *frame)
{
	return frame->line ? frame->line : NAN;
}

void print_site_fields(const struct printer *p, const struct location *l, const struct sites *sites,
		       const struct site *site, const char *share, double whole)
{
	static const struct module no_module;
	static const struct frame nothing = { .module = &no_module };
	const struct frame *own = site->own ?: &nothing, *leaf = site->leaf ?: &nothing;
	const char *instruction = instructions[site->instruction];
	const char *node = sites == &l->counted.all ? l->node : wall_clock__name(site->node);
	char *object = location__object(l, site->object);
	bool waits = site__waits(site);
	const struct field fields[] = {
		FIELD_TEXT("function", leaf->function, false),
		FIELD_TEXT("dso", leaf->module->name, false),
		FIELD_TEXT("file", leaf->file, false),
		FIELD_NUMBER("line", line_of(leaf), 0, false),
		FIELD_NUMBER("percent", 100 * site->weight / sites->node_weights[site->node], 2,
			     false),
		FIELD_NUMBER("samples", site->samples, 0, false),
		FIELD_TEXT("instruction", instruction, false),
		FIELD_TEXT("own-function", own->function, false),
		FIELD_TEXT("own-file", own->file, false),
		FIELD_NUMBER("own-line", line_of(own), 0, false),
		FIELD_TEXT("source", site->text, false),
		FIELD_NUMBER("instruction-percent",
			     instruction ? 100 * site->instruction_weight / site->weight : NAN, 1,
			     false),
		FIELD_TEXT("symbol", leaf->symbol, false),
		FIELD_TEXT("cause", site->cause, false),
		FIELD_TEXT("callee", site->callee, false),
		FIELD_NUMBER(share, share ? 100 * site->weight / whole : NAN, 2, true),
		FIELD_TEXT("node", node, false),
		FIELD_TEXT("why", why__name(site->why), false),
		FIELD_TEXT("evidence", site->evidence, false),
		FIELD_NUMBER("waits", waits ? site->waits : NAN, 0, true),
		FIELD_NUMBER("longest-seconds", waits ? site->longest / 1e9 : NAN, 6, true),
		FIELD_TEXT("object", object, !waits),
		FIELD_TEXT("command", run_commands__text(&l->commands, site->command), true),
	};

	printer__fields(p, fields, ARRAY_SIZE(fields), true);
	fputs(", \"callers\": [", p->out);
	for (int i = 0; i < SITE__CALLERS && site->callers[i]; i++) {
		if (i)
			fputs(", ", p->out);
		format__json(p->out, site->callers[i]);
	}
	fputc(']', p->out);
	free(object);
}

static void print_sites(const struct printer *p, const struct location *l, const char *key,
			const struct sites *sites, const char *share, double whole)
{
	fprintf(p->out, ", \"%s\": [", key);
	for (int i = 0; i < sites->nr; i++) {
		fputs(i ? ", {" : "{", p->out);
		print_site_fields(p, l, sites, &sites->items[i], share, whole);
		fputc('}', p->out);
	}
	fputc(']', p->out);
}

static void print_commands(const struct printer *p, const struct location *l)
{
	fputs(", \"commands\": [", p->out);
	for (int i = 0; i < l->commands.nr; i++) {
		const struct run_command *command = &l->commands.items[i];
		const struct field fields[] = {
			FIELD_TEXT("command", command->text, false),
			FIELD_NUMBER("elapsed-percent", 100 * command->ns / location__elapsed(l), 2,
				     false),
			FIELD_NUMBER("count", command->count, 0, false),
			FIELD_NUMBER("cpu-seconds", command->cpu_ns / 1e9, 6, false),
		};

		fputs(i ? ", {" : "{", p->out);
		printer__fields(p, fields, ARRAY_SIZE(fields), true);
		fputc('}', p->out);
	}
	fputc(']', p->out);
}

static void print_locks(const struct printer *p, const struct location *l)
{
	fputs(", \"locks\": [", p->out);
	for (int i = 0; i < l->nr_locks; i++) {
		char *object = location__object(l, l->locks[i].object);

		fputs(i ? ", {\"object\": " : "{\"object\": ", p->out);
		format__json(p->out, object);
		print_sites(p, l, "taken", &l->locks[i].taken, /*share=*/NULL, 0);
		print_sites(p, l, "held", &l->locks[i].held, "elapsed-percent",
			    location__elapsed(l));
		fputc('}', p->out);
		free(object);
	}
	fputc(']', p->out);
}

void print_location_json(const struct printer *p, const struct location *l)
{
	const struct sites *sites = &l->sites.all;
	const char *node = sites->nr ? wall_clock__name(sites->items->node) : NULL;
	const struct field fields[] = {
		FIELD_TEXT("sites-node", l->event ? l->node : node, false),
		FIELD_TEXT("sites-event", l->event ?: (l->trace ? "wall-clock" : NULL), false),
		FIELD_TEXT("recording", l->file, false),
		FIELD_TEXT("likely-category", why__category(l->likely), true),
	};

	printer__fields(p, fields, ARRAY_SIZE(fields), false);
	print_sites(p, l, "sites", sites, "elapsed-percent", location__elapsed(l));
	print_sites(p, l, "off-path", &l->off_path.all, "cpu-percent", l->cpu_ns);
	if (l->event)
		print_sites(p, l, "event-sites", &l->counted.all, /*share=*/NULL, 0);
	print_commands(p, l);
	print_locks(p, l);
	print_regions_json(p, l);
}

void print_location_notes_json(const struct printer *p, const struct location *l, bool first)
{
	for (int i = 0; i < l->nr_notes; i++) {
		const struct location_note *note = &l->notes[i];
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

void print_location_line(const struct printer *p, const struct location *l)
{
	fputs("{\"findings\": [", p->out);
	print_location_notes_json(p, l, /*first=*/true);
	fputc(']', p->out);
	print_location_json(p, l);
	fputs("}\n", p->out);
	fflush(p->out);
}
