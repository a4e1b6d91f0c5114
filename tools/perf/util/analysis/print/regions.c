// SPDX-License-Identifier: GPL-2.0
#include "analysis/print/regions.h"

#include <math.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/print/fields.h"
#include "analysis/print/print.h"
#include "analysis/print/sites.h"
#include "analysis/sites/location.h"
#include "analysis/trace/trace.h"
#include "util/format.h"

#define MAX_ROWS	10
#define MAX_SITES	3
#define MAX_UNREAD	10
#define SLOWEST_HEADING	"In '%s', the slowest %.2g %% (%d) took %.*f ms more than a typical one. Of that:"

static void print_ms(FILE *out, u64 ns)
{
	double ms = (double)ns / NSEC_PER_MSEC;

	fprintf(out, " %10.*f", format__decimals(ms, 0), ms);
}

/* Takes @text over. */
static void print_paragraph(FILE *out, char *text)
{
	format__wrap(out, " ", " ", format__clean(text));
	free(text);
}

static void print_table_of(FILE *out, const struct regions *regions)
{
	fputs(" Regions, in milliseconds:\n     count     median        p99        max\n", out);
	for (int i = 0; i < min(regions->nr, MAX_ROWS); i++) {
		const struct region *region = &regions->items[i];

		fprintf(out, " %9d", region->count);
		print_ms(out, region->median);
		print_ms(out, region->p99);
		print_ms(out, region->max);
		fputs("  ", out);
		format__text(out, region->name);
		fputc('\n', out);
	}
	if (regions->nr > MAX_ROWS)
		fprintf(out, " and %d more, which JSON has\n", regions->nr - MAX_ROWS);
	if (regions->nr_requests)
		format__wrap(out, " ", " ",
			     "A request is a thread's time between two waits for work. An event loop may serve several in one.");
	if (regions->nr_requests && regions->trace->thinned)
		format__wrap(out, " ", " ",
			     "Most short ones were thinned away, so the count is too low and p99 too high.");
	fputc('\n', out);
}

static void print_slowest(FILE *out, const struct location *l, const struct region *region)
{
	const struct slowest *slowest = region->slowest;
	double ms = slowest->extra / NSEC_PER_MSEC;
	char *text;

	text = must_printf(SLOWEST_HEADING, region->name, 100.0 * slowest->nr / region->count,
			   slowest->nr, ms < 10, ms);
	print_paragraph(out, text);
	for (int i = 0; i < min(slowest->nr_named, MAX_SITES); i++) {
		const struct slow_site *slow = &slowest->named[i];

		/* The site's weight includes what a typical instance has there too. */
		print_site(out, l, slow->site, slow->site->weight * slowest->extra / slow->extra,
			   /*with_cure=*/!i);
		fputc('\n', out);
	}
}

static bool is_unread(const struct trace_object *object)
{
	return object->kind == OBJECT__BAD_MARK && object->name;
}

void print_regions(const struct printer *p, const struct location *l)
{
	const struct regions *regions = &l->regions;
	int nr_unread = 0;

	if (regions->nr)
		print_table_of(p->out, regions);
	for (int i = 0; i < min(regions->nr, MAX_ROWS); i++) {
		if (regions->items[i].slowest)
			print_slowest(p->out, l, &regions->items[i]);
	}
	for (int i = 0; l->trace && i < l->trace->nr_objects; i++) {
		if (is_unread(&l->trace->objects[i]) && nr_unread++ < MAX_UNREAD)
			print_paragraph(p->out, must_printf("%s.", l->trace->objects[i].name));
	}
	if (nr_unread > MAX_UNREAD)
		fprintf(p->out, " JSON has %d more such messages.\n", nr_unread - MAX_UNREAD);
	if (nr_unread)
		fputc('\n', p->out);
}

static void print_region_json(const struct printer *p, const struct location *l,
			      const struct region *region)
{
	static const struct slowest none = { .extra = NAN };
	const struct slowest *slowest = region->slowest ?: &none;
	const struct field fields[] = {
		FIELD_TEXT("name", region->name, false),
		FIELD_NUMBER("count", region->count, 0, false),
		FIELD_NUMBER("total-seconds", region->total / 1e9, 9, false),
		FIELD_NUMBER("median-seconds", region->median / 1e9, 9, false),
		FIELD_NUMBER("p99-seconds", region->p99 / 1e9, 9, false),
		FIELD_NUMBER("max-seconds", region->max / 1e9, 9, false),
		FIELD_NUMBER("slow-count", slowest->nr, 0, false),
		FIELD_NUMBER("slow-extra-seconds", slowest->extra / 1e9, 6, false),
	};

	printer__fields(p, fields, ARRAY_SIZE(fields), true);
	fputs(", \"slow-sites\": [", p->out);
	for (int i = 0; i < slowest->nr_named; i++) {
		const struct slow_site *slow = &slowest->named[i];
		const struct field extras[] = {
			FIELD_NUMBER("extra-seconds", slow->extra / 1e9, 6, false),
			FIELD_NUMBER("extra-percent", 100 * slow->extra / slowest->extra, 2, false),
		};

		fputs(i ? ", {" : "{", p->out);
		print_site_fields(p, l, &slowest->sites, slow->site, /*share=*/NULL, 0);
		printer__fields(p, extras, ARRAY_SIZE(extras), false);
		fputc('}', p->out);
	}
	fputc(']', p->out);
}

void print_regions_json(const struct printer *p, const struct location *l)
{
	const char *comma = "";

	fputs(", \"regions\": [", p->out);
	for (int i = 0; i < l->regions.nr; i++) {
		fputs(i ? ", {" : "{", p->out);
		print_region_json(p, l, &l->regions.items[i]);
		fputc('}', p->out);
	}
	fputs("], \"unread-marks\": [", p->out);
	for (int i = 0; l->trace && i < l->trace->nr_objects; i++) {
		if (!is_unread(&l->trace->objects[i]))
			continue;
		fputs(comma, p->out);
		format__json(p->out, l->trace->objects[i].name);
		comma = ", ";
	}
	fputc(']', p->out);
}
