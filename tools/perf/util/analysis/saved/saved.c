// SPDX-License-Identifier: GPL-2.0
#include "analysis/saved/saved.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "analysis/base/alloc.h"
#include "analysis/saved/diff.h"
#include "analysis/saved/names.h"
#include "strbuf.h"
#include "util/debug.h"

#define READ_SIZE (64 * 1024)
#define MAX_UNUSED_SHOWN 10
#define MAX_LABELS_TRIED 16
/* With no earlier interval to compare its length with, one is over when the rows pause. */
#define FIRST_INTERVAL_WAIT_MS 500

struct saved_file {
	struct saved_parser parser;
	const char *name;
	int fd;
	char *buffer;
	size_t start, end;
	bool at_eof;
	long line, rounds;

	struct saved_names events, places;
	struct saved_count *counts;
	int nr, capacity;	/* rows held */
	int ready, taken;	/* of those, how many are whole rounds, and have been handed out */
	int period;		/* the rows in each of those rounds */
	bool certain, aligned, has_shares;	/* of the rows after @ready */
	int unamended;		/* the last rows, whose percentages may be on a later line */
	double timestamp;
	struct saved_round finished;

	struct saved_diff diff;
	struct strbuf common;	/* the lines since the last round, which a diff's sides share */
	char *after;		/* the '+' side of a diff, while the '-' side is read */
	long after_line;
	char side;
	long row_line, mark_line, nr_unused;
	char gap[160];
};

static bool same_row(const struct saved_count *a, const struct saved_count *b)
{
	return a->event == b->event && a->place == b->place;
}

/* Runs appended with -j have nothing between them, but their rows repeat. */
static int find_period(const struct saved_count *counts, int nr)
{
	for (int period = 2, tries = 0; period <= nr / 2 && tries < 64; period++) {
		int i = period;

		if (!same_row(&counts[0], &counts[period]) ||
		    same_row(&counts[0], &counts[period - 1]))
			continue;
		while (i < nr && same_row(&counts[i], &counts[i - period]))
			i++;
		if (i == nr && nr % period == 0)
			return period;
		tries++;
	}
	return nr;
}

static __printf(3, 4) void leave_out(struct saved_file *file, long line, const char *format, ...)
{
	char text[128];
	va_list args;

	va_start(args, format);
	vscnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (!file->nr_unused++)
		scnprintf(file->gap, sizeof(file->gap), "line %ld: %s", line, text);
	if (file->nr_unused <= MAX_UNUSED_SHOWN)
		pr_warning("# %s:%ld: %s%s\n", file->name, line, text,
			   file->nr_unused < MAX_UNUSED_SHOWN ? "" : "; any more are not listed");
}

const char *saved_file__gap(const struct saved_file *file)
{
	return *file->gap ? file->gap : NULL;
}

/* Now that the whole round has had its say on the decimal mark, settle what "1,234" was. */
static void settle_marks(struct saved_file *file)
{
	struct saved_parser *parser = &file->parser;

	for (int i = file->ready; file->mark_line && i < file->nr; i++) {
		struct saved_count *count = &file->counts[i];

		if (count->mark && !parser->style.decimal) {
			file->line = file->mark_line;
			scnprintf(parser->error, sizeof(parser->error),
				  "'%.0f%c%03.0f' for %.80s can be read two ways: with a decimal mark or a thousands separator. Write it without the separator, or with more decimals",
				  floor(count->value / 1000), count->mark, fmod(count->value, 1000),
				  file->events.items[count->event].text);
			break;
		}
		if (count->mark && count->mark == parser->style.decimal) {
			count->value /= 1000;
			count->has_fraction = true;
		}
	}
	file->mark_line = 0;
}

static void end_round(struct saved_file *file)
{
	struct saved_facts *facts = &file->parser.facts;

	/* Rows of unknown events are perf's if its elapsed time follows them. */
	if (!(file->certain || file->parser.after_run) || file->ready)
		file->nr = file->ready;
	settle_marks(file);
	if (file->nr > file->ready) {
		file->ready = file->nr;
		file->period = isnan(file->timestamp) && !*facts->title ?
			       find_period(file->counts, file->nr) : file->nr;
		file->finished.timestamp = file->timestamp;
		file->finished.facts = *facts;
		file->finished.side = file->side;
		facts->started = false;
	}
	file->certain = false;
	file->aligned = false;
}

/* The text stops before its elapsed time. Its counts are used, but the result is marked as cut. */
static void note_cut_run(struct saved_file *file)
{
	if (file->parser.unsure_label)
		leave_out(file, file->row_line,
			  "the text ends here, perhaps inside an event's name");
	else if (!*file->gap)
		scnprintf(file->gap, sizeof(file->gap),
			  "line %ld: the run is cut short of its elapsed time", file->row_line);
}

static void take_boundary(struct saved_parser *parser, enum saved_break what)
{
	struct saved_file *file = container_of(parser, struct saved_file, parser);
	bool started = parser->facts.started && file->nr == file->ready;

	if (what == SAVED__TABLE_STARTS && (!isnan(file->timestamp) || !file->certain))
		return;
	if (what == SAVED__TEXT_STARTS && !*parser->sep && !parser->in_text && !parser->after_run &&
	    !parser->table && !parser->json && isnan(file->timestamp) && !file->has_shares)
		file->certain = false;
	if (what < SAVED__RUN_ENDS && parser->in_text && file->certain && !file->has_shares)
		note_cut_run(file);
	end_round(file);
	parser->facts = (struct saved_facts){ .started = started };
	parser->after_run = false;
	parser->in_text = false;
	file->has_shares = false;
}

static void take_row(struct saved_parser *parser, const struct saved_row *row)
{
	struct saved_file *file = container_of(parser, struct saved_file, parser);

	/* A run's CPU times follow its elapsed time, so it ends only with what comes next. */
	if (parser->after_run) {
		if (!row->certain)
			return;
		take_boundary(parser, SAVED__RUN_ENDS);
	}
	if (row->timestamp != file->timestamp &&
	    !(isnan(row->timestamp) && isnan(file->timestamp))) {
		/* A workload's line between two intervals is not their summary. */
		if (!row->certain && isnan(row->timestamp))
			return;
		end_round(file);
		file->timestamp = row->timestamp;
	}
	if (file->nr == SAVED__MAX_ROWS ||
	    max(file->events.nr, file->places.nr) > SAVED__MAX_NAMES) {
		scnprintf(parser->error, sizeof(parser->error),
			  "more than %d counts in one run or interval, or %d events or scopes",
			  SAVED__MAX_ROWS, SAVED__MAX_NAMES);
		return;
	}
	file->certain |= row->certain;
	file->aligned |= row->aligned;
	file->has_shares |= *row->label == SAVED__SHARE_PREFIX;
	if (*row->label != SAVED__SHARE_PREFIX || !parser->after_row)
		file->unamended = 0;
	file->unamended++;
	file->row_line = file->line;
	if (row->mark && !file->mark_line)
		file->mark_line = file->line;
	if (file->nr == file->capacity) {
		file->counts = array__make_room(file->counts, file->nr, sizeof(*file->counts));
		file->capacity = 2 * file->nr ?: 1;
	}
	file->counts[file->nr++] = (struct saved_count){
		saved_names__find(&file->events, row->label, row->unit, row->cgroup),
		saved_names__find(&file->places, row->scope, "", ""),
		row->nr_cpus, row->has_fraction, row->unsupported, row->invalid, row->mark,
		row->value, row->noise, row->running, row->share, row->utilized,
	};
}

static bool is_share(const struct saved_file *file, const struct saved_count *count)
{
	return *file->events.items[count->event].text == SAVED__SHARE_PREFIX;
}

/* perf prints an event's percentages after the last of its metrics. They hold for all of those. */
static void take_amendment(struct saved_parser *parser, double noise, double share)
{
	struct saved_file *file = container_of(parser, struct saved_file, parser);

	for (int i = file->nr - 1; i >= max(file->ready, file->nr - file->unamended); i--) {
		struct saved_count *count = &file->counts[i];

		if (isnan(count->share))
			count->share = share;
		if (isnan(count->noise) && !is_share(file, count))
			count->noise = noise;
	}
	if (!isnan(share))
		file->unamended = 0;
}

struct saved_file *saved_file__new(int fd, const char *name, const struct cpu_model *model)
{
	struct saved_file *file = must_alloc(1, sizeof(*file));

	file->parser.row = take_row;
	file->parser.amend = take_amendment;
	file->parser.boundary = take_boundary;
	file->parser.model = model;
	file->diff.model = model;
	file->fd = fd;
	file->name = name;
	file->timestamp = NAN;
	file->buffer = must_alloc(SAVED__MAX_LINE + READ_SIZE + 1, 1);
	saved_names__init(&file->events);
	saved_names__init(&file->places);
	return file;
}

void saved_file__delete(struct saved_file *file)
{
	saved_parser__exit(&file->parser);
	saved_names__exit(&file->events);
	saved_names__exit(&file->places);
	free(file->counts);
	free(file->buffer);
	free(file->after);
	strbuf_release(&file->common);
	free(file);
}

static int fail(struct saved_file *file, const char *why)
{
	pr_err("%s:%ld: %s\n", file->name, file->line ?: 1, why);
	return -1;
}

static int fill_buffer(struct saved_file *file)
{
	char *fresh;
	ssize_t len;

	memmove(file->buffer, file->buffer + file->start, file->end - file->start);
	file->end -= file->start;
	file->start = 0;
	fresh = file->buffer + file->end;
	do {
		len = read(file->fd, fresh, READ_SIZE);
	} while (len < 0 && errno == EINTR);
	if (len < 0)
		return fail(file, strerror(errno));
	file->at_eof = !len;
	file->end += len;
	fresh[len] = '\0';
	/* A progress bar ends its lines with a bare CR. */
	for (char *cr = fresh; (cr = memchr(cr, '\r', fresh + len - cr)); cr++)
		*cr = cr[1] == '\n' || !cr[1] ? ' ' : '\n';
	return 0;
}

static void keep_common(struct saved_file *file, const char *line, size_t len)
{
	/* What comes before the first count and its title is of no use to either side. */
	if (!file->nr && !file->parser.in_text && !file->parser.table)
		file->common.len = 0;
	if (file->common.len <= SAVED__MAX_LINE) {
		strbuf_add(&file->common, line, len);
		strbuf_addch(&file->common, '\n');
	}
}

/* Keep only the last line: the one that ended a round is the start of the next. */
static void forget_common(struct saved_file *file)
{
	struct strbuf *common = &file->common;
	char *end = memrchr(common->buf, '\n', common->len - 1);

	if (end) {
		common->len -= end + 1 - common->buf;
		memmove(common->buf, end + 1, common->len + 1);
	}
}

static bool is_new_side(struct saved_file *file, const char *line)
{
	struct saved_diff before = file->diff;

	return saved_diff__look(&file->diff, line) &&
	       memcmp(before.seen, file->diff.seen, sizeof(before.seen));
}

static bool has_both_sides(struct saved_file *file, const char *text)
{
	char *plain = must_strdup(text);
	bool both;

	saved__to_plain(plain, strlen(plain));
	both = saved_diff__scan(&file->diff, plain);
	free(plain);
	return both;
}

static void split_diff(struct saved_file *file)
{
	char *before = saved_diff__side(&file->diff, file->buffer, /*after=*/false);
	char *after = saved_diff__side(&file->diff, file->buffer, /*after=*/true);

	file->after = must_printf("%.*s%s", (int)file->common.len, file->common.buf ?: "", after);
	file->after_line = file->line;
	for (size_t i = 0; i < file->common.len; i++)
		file->after_line -= file->common.buf[i] == '\n';
	strcpy(file->buffer, before);
	file->side = '-';
	free(before);
	free(after);
}

/*
 * @line is the first with its sign. Only the rest of the file can tell whether this is a diff,
 * so put the line back and read on. A diff is then read twice, for one side each time.
 */
static int start_diff(struct saved_file *file, char *line, bool has_newline)
{
	size_t len = strlen(line);
	bool too_late = file->diff.seen[0] && file->diff.seen[1];
	char *text;

	if (has_newline)
		line[len++] = '\n';
	file->start -= len;
	memmove(file->buffer + file->start, line, len);
	while (!file->at_eof && file->end - file->start <= SAVED__MAX_LINE) {
		if (fill_buffer(file))
			return -1;
	}
	text = file->buffer + file->start;
	len = file->end - file->start;
	if (memchr(text, '\0', len) || !has_both_sides(file, text)) {
		file->line--;
		return 0;
	}
	if (too_late || !file->at_eof || file->common.len + len > SAVED__MAX_LINE)
		return fail(file, "a diff of more than 1 MiB; save before and after as two files");
	file->line--;
	memmove(file->buffer, text, len + 1);
	file->start = 0;
	file->end = saved__to_plain(file->buffer, len);
	split_diff(file);
	return 0;
}

static void turn_to_after(struct saved_file *file)
{
	take_boundary(&file->parser, SAVED__RUN_ENDS);
	file->end = strlen(strcpy(file->buffer, file->after));
	file->start = 0;
	file->line = file->after_line;
	file->side = '+';
	zfree(&file->after);
}

void saved_file__peek(const struct saved_file *file, double ends[2])
{
	ends[0] = file->nr > file->ready ? file->timestamp : NAN;
	ends[1] = NAN;
	for (const char *line = file->buffer + file->start; line && isnan(ends[1]);
	     line = strchr(line + !!*line, '\n')) {
		const char *digit = strpbrk(line, "0123456789");
		char number[32] = "";

		if (digit && sscanf(digit, "%31[0-9.]", number) == 1 && strchr(number, '.') &&
		    strlen(strchr(number, '.')) == sizeof("123456789") &&
		    !saved_number__parse(number, NUMBER__SMALL, &(struct number_style){}, &ends[1]))
			ends[1] = ends[1] > ends[0] ? ends[1] : NAN;
	}
}

/* The producer is between intervals if this one has all the rows of the last, and no more come. */
static bool interval_is_whole(struct saved_file *file)
{
	struct pollfd input = { .fd = file->fd, .events = POLLIN };

	return !isnan(file->timestamp) && file->nr && file->start == file->end &&
	       !poll(&input, 1,
		     file->nr >= file->period && file->rounds ? 0 : FIRST_INTERVAL_WAIT_MS);
}

static int read_line(struct saved_file *file)
{
	char *line = file->buffer + file->start;
	char *end = memchr(line, '\n', file->end - file->start);
	size_t len = end ? (size_t)(end - line) : file->end - file->start;
	bool binary = memchr(line, '\0', len), was_perfs, had_digits;

	if (!end && !file->at_eof && !binary && len <= SAVED__MAX_LINE) {
		if (!interval_is_whole(file))
			return fill_buffer(file);
		end_round(file);
		return 0;
	}
	file->line++;
	if (binary)
		return fail(file, "a NUL byte: this is binary data or UTF-16, not perf's output");
	if (len > SAVED__MAX_LINE)
		return fail(file, "the line is longer than 1 MiB, which no line of perf's is");
	file->start += len + !!end;
	line[len] = '\0';
	len = saved__to_plain(line, len);
	if (!file->side && is_new_side(file, line))
		return start_diff(file, line, end);
	keep_common(file, line, len);
	while (len && line[len - 1] == ' ' && *file->parser.sep != ' ')
		len--;
	line[len] = '\0';
	file->parser.unfinished = !end;
	had_digits = !end && strpbrk(line, "0123456789{") && !strpbrk(line, "$");
	file->parser.saw_metrics |= !file->nr && strstr(line, "tma_");
	was_perfs = saved_parser__line(&file->parser, line, len);
	if (*file->parser.error)
		return fail(file, file->parser.error);
	if (file->ready)
		forget_common(file);
	if (had_digits && !was_perfs && file->nr && !strstr(line, " seconds "))
		leave_out(file, file->line, "the last line is truncated, and is left out");
	else if (file->parser.unused && (file->nr || file->rounds || file->parser.in_text))
		leave_out(file, file->line,
			  "this looks like a count but cannot be read, and is left out");
	else if (!end && was_perfs && !file->parser.in_text && !file->parser.json &&
		 !*file->parser.sep && !isnan(file->timestamp) && !*file->gap)
		scnprintf(file->gap, sizeof(file->gap), "line %ld has no end", file->line);
	if (!file->rounds && !file->certain && !file->ready && file->line > SAVED__MAX_PREAMBLE)
		return fail(file, "no counts in the first million lines");
	return 0;
}

/* With no title and no event that every CPU has, are the rows perf's all the same? */
static bool is_excerpt(const struct saved_file *file)
{
	struct cpu_model *models;
	struct event_id id;
	bool known = false;
	int nr;

	if (!file->nr || file->aligned)
		return file->aligned;
	nr = cpu_model__all(&models);
	for (int i = 0; i < nr && !known; i++) {
		for (int event = 0; event < min(file->events.nr, MAX_LABELS_TRIED); event++)
			known |= event_id__parse(&id, file->events.items[event].text, &models[i],
						 "") != LABEL__UNKNOWN;
	}
	free(models);
	return known;
}

int saved_file__next(struct saved_file *file, struct saved_round *round)
{
	if (file->ready && file->taken == file->ready) {
		file->nr -= file->ready;
		memmove(file->counts, file->counts + file->ready, file->nr * sizeof(*file->counts));
		file->ready = 0;
		file->taken = 0;
	}
	while (!file->ready && !(file->at_eof && file->start == file->end)) {
		if (read_line(file))
			return -1;
	}
	if (!file->ready && file->parser.in_text && file->certain && !file->has_shares)
		note_cut_run(file);
	if (!file->ready && file->after) {
		turn_to_after(file);
		if (!file->ready)
			return saved_file__next(file, round);
	}
	if (!file->ready && !file->rounds && !file->certain)
		file->certain = is_excerpt(file);
	if (!file->ready)
		end_round(file);
	if (*file->parser.error)
		return fail(file, file->parser.error);
	if (!file->ready && file->rounds)
		return 0;
	if (!file->ready && file->parser.saw_metrics)
		return fail(file,
			    "metrics but no counts: save without --metric-only, or with -j --td-format tree");
	if (!file->ready)
		return fail(file,
			    "no counts: expected the text, -x or -j output of perf stat, which it writes to standard error");

	*round = file->finished;
	round->counts = file->counts + file->taken;
	round->nr = file->period;
	round->events = file->events.items;
	round->nr_events = file->events.nr;
	round->places = file->places.items;
	round->nr_places = file->places.nr;
	file->taken += file->period;
	file->rounds++;
	return 1;
}
