// SPDX-License-Identifier: GPL-2.0
/* Reading a file line by line. A diff is read twice, for one side each time. */
#include <errno.h>
#include <poll.h>
#include <unistd.h>
#include <linux/zalloc.h>

#include "analysis/base/alloc.h"
#include "analysis/saved/parser.h"
#include "util/debug.h"

#define MAX_LINE	(1024 * 1024)
#define MAX_PREAMBLE	1000000		/* lines before the first count */
#define READ_SIZE	(64 * 1024)
/* With no earlier interval to compare its length with, one is over when the rows pause. */
#define FIRST_INTERVAL_WAIT_MS 500

struct saved_file {
	struct saved_parser parser;
	int fd;
	char buffer[MAX_LINE + READ_SIZE + 1];
	size_t start, end;
	bool at_eof, has_rounds;
	int taken;		/* how many of the parser's rows have been handed out */

	bool plain;		/* a diff's signs are '<' and '>', not '-' and '+' */
	int quotes;		/* how many '>' of a mail's quoting come before those */
	bool seen[2];		/* the sides, before and after, that have had a line of perf's */
	char side;
	char *diff;		/* while its '-' side is read, the text from its first sign on */
	struct saved_parser fork;	/* and the parser as it was there */
};

struct saved_file *saved_file__new(int fd, const char *name, const struct cpu_model *model)
{
	struct saved_file *file = must_alloc(1, sizeof(*file));

	file->parser = (struct saved_parser){ .name = name, .model = model, .timestamp = NAN };
	file->fd = fd;
	return file;
}

void saved_file__delete(struct saved_file *file)
{
	saved_parser__exit(&file->parser);
	free(file->fork.rows);
	free(file->diff);
	free(file);
}

const char *saved_file__gap(const struct saved_file *file)
{
	return file->parser.gap;
}

static int fail(struct saved_file *file, const char *why)
{
	pr_err("%s:%ld: %s\n", file->parser.name, file->parser.line ?: 1, why);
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
	len = TEMP_FAILURE_RETRY(read(file->fd, fresh, READ_SIZE));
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

static char *next_line(char *line)
{
	line = strchrnul(line, '\n');
	return *line ? line + 1 : line;
}

/* Where the line's sign is, or NULL. A rule of dashes and "<not counted>" start with none. */
static char *find_sign(const struct saved_file *file, char *line)
{
	int quotes = 0;

	for (; *line == ' ' || *line == '\t' || *line == '>' || *line == '|'; line++) {
		if (*line == '>' && file->plain && quotes++ == file->quotes)
			return line;
	}
	if (*line == '<')
		return line[1] == ' ' ? line : NULL;
	return (*line == '-' || *line == '+') && line[1] != *line && !file->plain ? line : NULL;
}

static bool is_after(const char *sign)
{
	return *sign == '+' || *sign == '>';
}

/* A list in prose has dashes too, so ask a parser what it makes of the line. */
static bool is_perfs(const struct saved_file *file, const char *text)
{
	struct saved_parser parser = { .model = file->parser.model, .timestamp = NAN };
	char *line = must_printf("%.*s", (int)strcspn(text, "\n"), text);
	size_t indent = strspn(line, " \t");
	/* A row of a table means nothing without its header, but it is indented as no list is. */
	bool perfs = (indent > 1 && isdigit(line[indent])) ||
		     saved_parser__line(&parser, line, strlen(line));

	saved_parser__exit(&parser);
	free(line);
	return perfs;
}

/* Is it the first line of perf's on its side of a diff? */
static bool starts_side(struct saved_file *file, char *line)
{
	const char *sign = find_sign(file, line);

	if (!sign || file->seen[is_after(sign)] || !is_perfs(file, sign + 1))
		return false;
	file->plain |= *sign == '<';
	for (; *sign == '<' && line < sign; line++)
		file->quotes += *line == '>';
	file->seen[is_after(sign)] = true;
	return true;
}

/* Such as "3,5c3,6", which plain diff puts above each change. */
static bool is_range(const char *line)
{
	size_t len;

	line += strspn(line, " >|");
	len = strspn(line, DIGITS ",");
	return len && line[len] && strchr("acd", line[len]) && isdigit(line[len + 1]);
}

/* Fill the buffer with one side's own lines and the common ones, and leave the other's blank. */
static void load_side(struct saved_file *file, char side)
{
	file->side = side;
	file->start = 0;
	file->end = strlen(strcpy(file->buffer, file->diff));
	for (char *line = file->buffer; *line; line = next_line(line)) {
		const char *sign = find_sign(file, line);

		if (sign && is_after(sign) == is_after(&side))
			memset(line, ' ', sign - line + 1);
		else if (sign || (file->plain && is_range(line)))
			memset(line, ' ', strcspn(line, "\n"));
	}
}

/* Only the rest of the file can tell whether this is a diff, so put @line back and read on. */
static int start_diff(struct saved_file *file, char *line, bool has_newline)
{
	bool too_late = file->seen[0] && file->seen[1];
	size_t len = strlen(line);

	if (has_newline)
		line[len++] = '\n';
	file->start -= len;
	memmove(file->buffer + file->start, line, len);
	while (!file->at_eof && file->end - file->start <= MAX_LINE) {
		if (fill_buffer(file))
			return -1;
	}
	file->diff = must_strdup(file->buffer + file->start);
	len = strlen(file->diff);
	saved__to_plain(file->diff, len);
	for (line = file->diff; *line; line = next_line(line))
		starts_side(file, line);
	/* A NUL byte is refused when its line is read. */
	if (!file->seen[0] || !file->seen[1] || len < file->end - file->start) {
		zfree(&file->diff);
		file->parser.line--;
		return 0;
	}
	if (too_late || !file->at_eof || len > MAX_LINE)
		return fail(file, "a diff of more than 1 MiB; save before and after as two files");
	file->parser.line--;
	file->fork = file->parser;
	file->fork.rows = NULL;
	file->fork.room = 0;
	for (int i = 0; i < file->parser.nr; i++)
		*array__add(file->fork.rows, file->fork.room) = file->parser.rows[i];
	load_side(file, '-');
	return 0;
}

/* Go back to the first sign, with what has been learnt since then of the whole file. */
static void turn_to_after(struct saved_file *file)
{
	struct saved_parser *parser = &file->parser, *fork = &file->fork;

	fork->labels = parser->labels;
	fork->scopes = parser->scopes;
	fork->decimal = parser->decimal;
	fork->nr_left_out = parser->nr_left_out;
	strcpy(fork->gap, parser->gap);
	free(parser->rows);
	*parser = *fork;
	fork->rows = NULL;
	load_side(file, '+');
	zfree(&file->diff);
}

void saved_file__peek(const struct saved_file *file, double ends[2])
{
	ends[0] = file->parser.nr > file->parser.ready ? file->parser.timestamp : NAN;
	ends[1] = NAN;
	for (const char *line = file->buffer + file->start; line && isnan(ends[1]);
	     line = strchr(line + !!*line, '\n')) {
		const char *digit = strpbrk(line, DIGITS);
		char number[32] = "";

		if (digit && sscanf(digit, "%31[0-9.]", number) == 1 && strchr(number, '.') &&
		    strlen(strchr(number, '.')) == sizeof("123456789") &&
		    saved__small(number) > ends[0])
			ends[1] = saved__small(number);
	}
}

/* The producer is between intervals if this one has all the rows of the last, and no more come. */
static bool interval_is_whole(struct saved_file *file)
{
	const struct saved_parser *parser = &file->parser;
	struct pollfd input = { .fd = file->fd, .events = POLLIN };
	bool has_all = file->has_rounds && parser->nr >= parser->finished.nr;

	return !isnan(parser->timestamp) && parser->nr && file->start == file->end &&
	       !poll(&input, 1, has_all ? 0 : FIRST_INTERVAL_WAIT_MS);
}

static void parse_line(struct saved_file *file, char *line, size_t len)
{
	struct saved_parser *parser = &file->parser;
	bool may_be_cut = parser->unfinished && strpbrk(line, DIGITS "{") && !strchr(line, '$');
	bool was_perfs;

	while (len && line[len - 1] == ' ' && *parser->sep != ' ')
		line[--len] = '\0';
	parser->saw_metrics |= !parser->nr && strstr(line, "tma_");
	was_perfs = saved_parser__line(parser, line, len);
	if (*parser->error)
		return;
	if (may_be_cut && !was_perfs && parser->nr && !strstr(line, " seconds "))
		saved_parser__leave_out(parser, parser->line,
					"the last line is truncated, and is left out");
	else if (parser->unused && (parser->nr || file->has_rounds || parser->in_text))
		saved_parser__leave_out(parser, parser->line,
					"this looks like a count but cannot be read, and is left out");
	else if (parser->unfinished && was_perfs && !parser->in_text && !parser->json.seen &&
		 !*parser->sep && !isnan(parser->timestamp) && !*parser->gap)
		scnprintf(parser->gap, sizeof(parser->gap), "line %ld has no end", parser->line);
	if (!file->has_rounds && !parser->certain && !parser->ready && parser->line > MAX_PREAMBLE)
		saved_parser__fail(parser, "no counts in the first million lines");
}

static int read_line(struct saved_file *file)
{
	char *line = file->buffer + file->start;
	char *end = memchr(line, '\n', file->end - file->start);
	size_t len = end ? (size_t)(end - line) : file->end - file->start;
	bool binary = memchr(line, '\0', len);

	if (!end && !file->at_eof && !binary && len <= MAX_LINE) {
		if (!interval_is_whole(file))
			return fill_buffer(file);
		saved_parser__end_round(&file->parser);
		return 0;
	}
	file->parser.line++;
	if (binary)
		return fail(file, "a NUL byte: this is binary data or UTF-16, not perf's output");
	if (len > MAX_LINE)
		return fail(file, "the line is longer than 1 MiB, which no line of perf's is");
	file->start += len + !!end;
	line[len] = '\0';
	len = saved__to_plain(line, len);
	if (!file->side && starts_side(file, line))
		return start_diff(file, line, end);
	file->parser.unfinished = !end;
	parse_line(file, line, len);
	return 0;
}

int saved_file__next(struct saved_file *file, struct saved_round *round)
{
	struct saved_parser *parser = &file->parser;

	if (parser->ready && file->taken == parser->ready) {
		parser->nr -= parser->ready;
		memmove(parser->rows, parser->rows + parser->ready,
			parser->nr * sizeof(*parser->rows));
		parser->ready = 0;
		file->taken = 0;
	}
	while (!parser->ready && !*parser->error && !(file->at_eof && file->start == file->end)) {
		if (read_line(file))
			return -1;
	}
	if (!parser->ready && !*parser->error)
		saved_parser__end(parser);
	if (*parser->error)
		return fail(file, parser->error);
	if (parser->ready) {
		*round = parser->finished;
		round->rows = parser->rows + file->taken;
		round->side = file->side;
		file->taken += round->nr;
		file->has_rounds = true;
		return 1;
	}
	if (file->diff) {
		turn_to_after(file);
		return saved_file__next(file, round);
	}
	if (file->has_rounds)
		return 0;
	if (parser->saw_metrics)
		return fail(file,
			    "metrics but no counts: save without --metric-only, or with -j --td-format tree");
	return fail(file,
		    "no counts: expected the text, -x or -j output of perf stat, which it writes to standard error");
}
