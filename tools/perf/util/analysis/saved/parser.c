// SPDX-License-Identifier: GPL-2.0
/* From rows to rounds: where one ends, and whether its rows are perf's at all. */
#include "analysis/saved/parser.h"

#include <stdarg.h>

#include "analysis/base/alloc.h"
#include "util/debug.h"
#include "util/hashmap.h"

#define MAX_NAMES		(64 * 1024)		/* different events, and different scopes */
#define MAX_ROWS		(4 * 1024 * 1024)	/* in one round */
#define MAX_LEFT_OUT_SHOWN	10
#define MAX_LABELS_TRIED	16

void saved_parser__fail(struct saved_parser *parser, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vscnprintf(parser->error, sizeof(parser->error), format, args);
	va_end(args);
}

static void fail_ambiguous(struct saved_parser *parser, const struct saved_row *row)
{
	saved_parser__fail(parser,
			   "'%.0f%c%03.0f' for %.80s can be read two ways: with a decimal mark or a thousands separator. Write it without the separator, or with more decimals",
			   floor(row->value / 1000), row->mark, fmod(row->value, 1000), row->label);
}

void saved_parser__leave_out(struct saved_parser *parser, long line, const char *why)
{
	if (!parser->nr_left_out++)
		scnprintf(parser->gap, sizeof(parser->gap), "line %ld: %s", line, why);
	if (parser->nr_left_out <= MAX_LEFT_OUT_SHOWN)
		pr_warning("# %s:%ld: %s%s\n", parser->name, line, why,
			   parser->nr_left_out < MAX_LEFT_OUT_SHOWN ? "" :
			   "; any more are not listed");
}

/* Runs appended with -j have nothing between them, but their rows repeat. */
static int find_period(const struct saved_row *rows, int nr)
{
	for (int period = 2, tries = 0; period <= nr / 2 && tries < 64; period++) {
		int i = period;

		if (!saved_row__same(rows, &rows[period]) ||
		    saved_row__same(rows, &rows[period - 1]))
			continue;
		while (i < nr && saved_row__same(&rows[i], &rows[i - period]))
			i++;
		if (i == nr && nr % period == 0)
			return period;
		tries++;
	}
	return nr;
}

/* Now that the whole round has had its say on the decimal mark, settle what "1,234" was. */
static void settle_marks(struct saved_parser *parser)
{
	for (int i = parser->ready; parser->mark_line && i < parser->nr; i++) {
		struct saved_row *row = &parser->rows[i];

		if (row->mark && !parser->decimal) {
			parser->line = parser->mark_line;
			fail_ambiguous(parser, row);
			break;
		}
		if (row->mark && row->mark == parser->decimal) {
			row->value /= 1000;
			row->has_fraction = true;
		}
	}
	parser->mark_line = 0;
}

void saved_parser__end_round(struct saved_parser *parser)
{
	/* Rows of unknown events are perf's if its elapsed time follows them. */
	if (!(parser->certain || parser->after_run) || parser->ready)
		parser->nr = parser->ready;
	settle_marks(parser);
	if (parser->nr > parser->ready) {
		parser->ready = parser->nr;
		parser->finished = (struct saved_round){
			.nr = parser->nr, .timestamp = parser->timestamp, .facts = parser->facts,
		};
		if (isnan(parser->timestamp) && !*parser->facts.title)
			parser->finished.nr = find_period(parser->rows, parser->nr);
		parser->facts.started = false;
	}
	parser->certain = false;
	parser->aligned = false;
}

/* If text stops before its elapsed time, its counts are used, but the result is marked as cut. */
static void check_run_is_whole(struct saved_parser *parser)
{
	if (!parser->in_text || !parser->certain || parser->has_shares)
		return;
	if (parser->unsure_label)
		saved_parser__leave_out(parser, parser->row_line,
					"the text ends here, perhaps inside an event's name");
	else if (!*parser->gap)
		scnprintf(parser->gap, sizeof(parser->gap),
			  "line %ld: the run is cut short of its elapsed time", parser->row_line);
}

void saved_parser__break(struct saved_parser *parser, enum saved_break what)
{
	bool started = parser->facts.started && parser->nr == parser->ready;

	if (what == SAVED__TABLE_STARTS && (!isnan(parser->timestamp) || !parser->certain))
		return;
	if (what == SAVED__TEXT_STARTS && !*parser->sep && !parser->in_text && !parser->after_run &&
	    !parser->table.layout && !parser->json.seen && isnan(parser->timestamp) &&
	    !parser->has_shares)
		parser->certain = false;
	if (what < SAVED__RUN_ENDS)
		check_run_is_whole(parser);
	saved_parser__end_round(parser);
	parser->facts = (struct saved_facts){ .started = started };
	parser->after_run = false;
	parser->in_text = false;
	parser->has_shares = false;
}

/* With no title and no event that every CPU has, has some CPU one of the events? */
static bool is_excerpt(const struct saved_parser *parser)
{
	struct cpu_model *models;
	int nr = cpu_model__all(&models), tried = 0;
	bool known = false;

	for (int i = 0; i < parser->nr && tried < MAX_LABELS_TRIED; i++) {
		const char *label = parser->rows[i].label;
		struct event_id id;

		if (i && label == parser->rows[i - 1].label)
			continue;
		tried++;
		for (int m = 0; m < nr && !known; m++)
			known = event_id__parse(&id, label, &models[m], "") != LABEL__UNKNOWN;
	}
	free(models);
	return known;
}

void saved_parser__end(struct saved_parser *parser)
{
	check_run_is_whole(parser);
	if (parser->nr && !parser->finished.nr && !parser->certain)
		parser->certain = parser->aligned || is_excerpt(parser);
	saved_parser__end_round(parser);
}

/* Rows come in the same order each time, so what the last round left in a row's place is likely. */
static const char *intern(struct strings *strings, const char *likely, const char *text)
{
	return likely && !strcmp(likely, text) ? likely : strings__add(strings, text);
}

void saved_parser__add(struct saved_parser *parser, const struct saved_row *row)
{
	struct saved_row kept = *row, *place;

	/* A run's CPU times follow its elapsed time, so it ends only with what comes next. */
	if (parser->after_run) {
		if (!row->certain)
			return;
		saved_parser__break(parser, SAVED__RUN_ENDS);
	}
	if (row->timestamp != parser->timestamp &&
	    !(isnan(row->timestamp) && isnan(parser->timestamp))) {
		/* A workload's line between two intervals is not their summary. */
		if (!row->certain && isnan(row->timestamp))
			return;
		saved_parser__end_round(parser);
		parser->timestamp = row->timestamp;
	}
	parser->certain |= row->certain;
	parser->has_shares |= saved_row__is_share(row);
	if (!saved_row__is_share(row) || !parser->after_row)
		parser->unamended = 0;
	parser->unamended++;
	parser->row_line = parser->line;
	if (row->mark && !parser->mark_line)
		parser->mark_line = parser->line;

	if (parser->nr == parser->room)
		array__add(parser->rows, parser->room);
	place = &parser->rows[parser->nr++];
	kept.label = intern(&parser->labels, place->label, row->label);
	kept.unit = intern(&parser->labels, place->unit, row->unit);
	kept.cgroup = intern(&parser->labels, place->cgroup, row->cgroup);
	kept.scope = intern(&parser->scopes, place->scope, row->scope);
	*place = kept;
	if (parser->nr > MAX_ROWS ||
	    max(parser->labels.all->sz, parser->scopes.all->sz) > MAX_NAMES)
		saved_parser__fail(parser,
				   "more than %d counts in one run or interval, or %d events or scopes",
				   MAX_ROWS, MAX_NAMES);
}

static void read_value(struct saved_parser *parser, struct saved_row *row, const char *count)
{
	bool whole = strpbrk(count, ".,-") && (!*row->unit || !strcmp(row->unit, "ns")) &&
		     !strcasestr(row->label, "-clock");

	row->value = saved__number(count, whole ? NUMBER__WHOLE : NUMBER__ANY, &parser->decimal);
	row->has_fraction = parser->decimal && strchr(count, parser->decimal);
	if (row->value == NUMBER__AMBIGUOUS) {
		row->mark = *strpbrk(count, ".,");
		row->value = round(1000 * saved__small(count));
	}
	if (whole && row->value != floor(row->value) && !parser->json.seen &&
	    saved_parser__knows(parser, row->label))
		row->value = NAN;
}

bool saved_parser__count(struct saved_parser *parser, struct saved_row *row, const char *count)
{
	bool malformed = false;

	if (*count == '<') {
		row->value = NAN;
		row->unsupported = !strcasecmp(count, "<not supported>");
		row->certain = true;
	} else {
		read_value(parser, row, count);
		malformed = isnan(row->value);
	}
	/* While the decimal mark is unknown, a later line of the same run may show it. */
	if (!malformed && !(row->mark && parser->decimal))
		saved_parser__add(parser, row);
	else if (!row->certain)
		return false;
	else if (!malformed)
		fail_ambiguous(parser, row);
	else
		saved_parser__fail(parser,
				   "'%.40s' is not a count of %.80s: its digits are not grouped as in any locale",
				   count, row->label);
	saved_parser__note_pmu(parser, row->label);
	return true;
}

/* perf prints an event's percentages after the last of its metrics. They hold for all of those. */
void saved_parser__amend(struct saved_parser *parser, const struct saved_row *later)
{
	for (int i = max(parser->ready, parser->nr - parser->unamended); i < parser->nr; i++) {
		struct saved_row *row = &parser->rows[i];

		if (isnan(row->share))
			row->share = later->share;
		if (isnan(row->noise) && !saved_row__is_share(row))
			row->noise = later->noise;
	}
	if (!isnan(later->share))
		parser->unamended = 0;
}

void saved_parser__exit(struct saved_parser *parser)
{
	strings__exit(&parser->labels);
	strings__exit(&parser->scopes);
	free(parser->rows);
}
