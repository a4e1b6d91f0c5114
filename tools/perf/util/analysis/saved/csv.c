// SPDX-License-Identifier: GPL-2.0
/*
 * [time] [scope [ctrs]] count [unit] event [cgroup] [noise%] [runtime percent] [metric unit]
 *
 * perf quotes nothing, so with -x, the commas of "cpu/a=1,b=2/" and of a locale's decimals look
 * like separators. Fields that were one are joined again.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/saved/line.h"

#define MAX_FIELDS	40
#define MAX_ROW		2048

struct fields {
	char text[MAX_ROW];
	char *at[MAX_FIELDS];
	u64 counts, unsure;	/* by field: it is a count; that has to be found out */
	int nr, next;
	const char *sep;
};

static bool split(struct fields *f, const char *line, size_t len)
{
	size_t sep_len = strlen(f->sep);
	char *to = f->text, sep = *f->sep;

	if (len >= sizeof(f->text))
		return false;
	f->counts = 0;
	f->unsure = 0;
	for (f->nr = 0; f->nr < MAX_FIELDS; line += sep_len) {
		char *start = to;
		bool plain = true;

		while (*line == ' ' && sep != ' ')
			line++;
		if (*line == '"') {
			line += 1 + strspn(line + 1, " ");
			while (*line && (*line != '"' || *++line == '"'))
				*to++ = *line++;
			plain = false;
		}
		/* Nearly every count is only digits and a point, which is seen on the way. */
		while (isdigit(*line) ||
		       (*line == '.' && sep != '.' && isdigit(line[1]) && to > start))
			*to++ = *line++;
		while (*line && (*line != sep || (sep_len > 1 && strncmp(line, f->sep, sep_len)))) {
			*to++ = *line++;
			plain = false;
		}
		if (to > start && (isdigit(*start) || *start == '<'))
			*(plain ? &f->counts : &f->unsure) |= 1ULL << f->nr;
		while (to > start && to[-1] == ' ')
			to--;
		*to++ = '\0';
		f->at[f->nr++] = start;
		if (!*line)
			break;
	}
	f->next = 0;
	return f->nr > 1;
}

static const char *peek(const struct fields *f, int ahead)
{
	return f->next + ahead < f->nr ? f->at[f->next + ahead] : "";
}

static bool is_count(const struct fields *f, int ahead)
{
	u64 bit = 1ULL << (f->next + ahead);

	return f->counts & bit || (f->unsure & bit && saved__is_count(peek(f, ahead)));
}

static const char *take(struct fields *f)
{
	return f->next < f->nr ? f->at[f->next++] : "";
}

/* Make the next field and the one after it one. A spreadsheet may have changed the separator. */
static void join(struct fields *f)
{
	f->at[f->next + 1][-1] = *f->sep == ':' ? ':' : ',';
	f->nr--;
	f->counts = 0;
	f->unsure = ~0ULL;
	memmove(&f->at[f->next + 1], &f->at[f->next + 2], (f->nr - f->next - 1) * sizeof(*f->at));
}

static bool is_digits(const char *text, size_t nr, const char *suffix)
{
	size_t len = strspn(text, "0123456789");

	return len && (!nr || len == nr) && !strcmp(text + len, suffix);
}

static inline bool has_decimal_comma(const struct fields *f, size_t decimals, const char *suffix)
{
	return *f->sep == ',' && isdigit(*peek(f, 1)) && is_digits(peek(f, 0), 0, "") &&
	       is_digits(peek(f, 1), decimals, suffix);
}

static bool is_percent(const char *text)
{
	return isdigit(*text) && text[strlen(text) - 1] == '%';
}

/* CPU3, S0-D0-C1 or comm-pid, as against a unit or a label. */
static bool is_scope(const char *text)
{
	size_t len = strlen(text);

	if (len < 2 || !isdigit(text[len - 1]))
		return false;
	if (!strncasecmp(text, "CPU", 3))
		return isdigit(text[3]) || strchr(text, '-');
	return saved__has_cpu_count(text) || (strchr(text, '-') && !strchr(text, '='));
}

static void read_place(struct saved_parser *parser, struct fields *f, struct saved_row *row)
{
	bool scaled_count = (has_decimal_comma(f, 2, "") || has_decimal_comma(f, 6, "")) &&
			    (*peek(f, 2) ? !is_count(f, 2) : !!strcasestr(peek(f, 3), "clock"));

	if (!is_count(f, 0)) {
		if (!strcasecmp(peek(f, 0), "summary"))
			take(f);
	} else if (!scaled_count && (is_count(f, 1) || (is_count(f, 2) && is_scope(peek(f, 1))))) {
		row->timestamp = saved_parser__small(parser, take(f), false);
	}
	if (is_count(f, 0) || !is_count(f, 1))
		return;
	row->scope = take(f);
	if (saved__has_cpu_count(row->scope))
		row->nr_cpus = min(strtoul(take(f), NULL, 10), 1UL << 20);
}

static void read_label(struct saved_parser *parser, struct fields *f, struct saved_row *row)
{
	if (!*peek(f, 0) || saved_parser__is_unit(parser, peek(f, 0), peek(f, 1)))
		row->unit = take(f);
	while (f->next + 1 < f->nr) {
		const char *slash = strchr(peek(f, 0), '/'), *next = peek(f, 1);
		bool is_term = slash && !strchr(slash + 1, '/') && *next && !saved_number__is(next);
		bool is_modifier = *f->sep == ':' && isalpha(*next) && strlen(next) <= 3;

		if (!is_term && !is_modifier)
			break;
		join(f);
	}
	row->label = take(f);
}

static double read_noise(struct saved_parser *parser, struct fields *f)
{
	char number[32];

	if (has_decimal_comma(f, 2, "%"))
		join(f);
	if (is_count(f, 0) || !is_percent(peek(f, 0)))
		return NAN;
	strlcpy(number, take(f), sizeof(number));
	number[strlen(number) - 1] = '\0';
	return saved_parser__small(parser, strim(number), true);
}

static void read_times(struct saved_parser *parser, struct fields *f, struct saved_row *row)
{
	const char *running;

	if (!is_count(f, 0) && !is_percent(peek(f, 0)) && (*peek(f, 0) || isdigit(*peek(f, 1))))
		row->cgroup = take(f);
	row->noise = read_noise(parser, f);
	/* Early perf printed no times. With just one of the two, the other is damaged. */
	if (is_count(f, 0) && !is_count(f, 1) && f->next + 2 < f->nr && *f->sep != ' ' &&
	    saved_parser__knows(parser, row->label))
		scnprintf(parser->error, sizeof(parser->error),
			  "the running time or the percentage of %.60s is not a number",
			  row->label);
	if (!is_count(f, 0) || !is_count(f, 1))
		return;
	running = take(f);
	if (!saved_number__digits(running, &row->running) &&
	    saved_number__parse(running, NUMBER__WHOLE, &parser->style, &row->running))
		row->running = NAN;
	if (has_decimal_comma(f, 2, "") && (f->nr - f->next != 3 || parser->style.decimal == ','))
		join(f);
	row->share = saved_parser__small(parser, take(f), true);
	/* For a while, perf put it here. */
	if (isnan(row->noise) && *peek(f, 0))
		row->noise = read_noise(parser, f);
	if (*peek(f, 1) == 'C' && !strcmp(peek(f, 1), "CPUs utilized"))
		row->utilized = saved_parser__small(parser, peek(f, 0), false);
}

/* A row ends in a metric's value and unit. One with no count has only empty fields before them. */
static bool read_metric(struct saved_parser *parser, struct fields *f, struct saved_row *row)
{
	const char *unit = f->at[f->nr - 1];

	if (!row->label) {
		f->next = 0;
		if (is_count(f, 0) && strchr(peek(f, 0), '.'))
			row->timestamp = saved_parser__small(parser, take(f), false);
		row->scope = is_scope(peek(f, 0)) ? take(f) : "";
		if (f->nr - f->next < 4 || *peek(f, 1))
			return false;
		if (strstarts(unit, "Topdown"))
			saved_parser__note_pmu(parser, unit);
	}
	return *unit &&
	       saved_parser__share(parser, row, unit, f->at[f->nr - 2], !strchr(unit, '_'));
}

/* A line with an event, a running time and a percentage is perf's, whatever became of the rest. */
static bool report_damage(struct saved_parser *parser, const char *sep, const char *line,
			  size_t len)
{
	struct fields f = { .sep = sep };
	bool like_the_others;

	if (parser->unfinished || !split(&f, line, len))
		return false;
	like_the_others = !strcmp(sep, parser->sep) && f.nr == parser->nr_fields;
	for (; f.next + 2 < f.nr; f.next++) {
		if (!is_count(&f, 1) || !is_count(&f, 2) || !isalpha(*peek(&f, 0)) ||
		    is_scope(peek(&f, 0)))
			continue;
		if (!like_the_others && !saved_parser__knows(parser, peek(&f, 0)))
			continue;
		scnprintf(parser->error, sizeof(parser->error),
			  "the count or the time of %.60s is not a number: %.100s", peek(&f, 0),
			  line);
		return true;
	}
	return false;
}

static bool read_row(struct saved_parser *parser, const char *sep, const char *line, size_t len)
{
	struct saved_row row = SAVED_ROW__INIT;
	const char *count;
	struct fields f;

	f.sep = sep;
	if (!split(&f, line, len))
		return false;
	read_place(parser, &f, &row);
	if (has_decimal_comma(&f, 0, ""))
		join(&f);
	count = is_count(&f, 0) ? take(&f) : NULL;
	if (count)
		read_label(parser, &f, &row);
	if (!count || !saved__is_label(row.label))
		return read_metric(parser, &f, &(struct saved_row)SAVED_ROW__INIT);
	read_times(parser, &f, &row);
	row.certain = row.share <= 100 || saved_parser__knows(parser, row.label);
	/* With no count, the time and the CPU look like a count and its event. */
	if (is_scope(row.label) && isnan(row.share) && report_damage(parser, sep, line, len))
		return true;
	if (!row.certain && (sep != parser->sep || f.nr != parser->nr_fields))
		return false;
	if (parser->unfinished && f.nr < parser->nr_fields)
		return false;
	parser->nr_fields = f.nr;
	if (!saved_parser__finish(parser, &row, count))
		return false;
	if (f.next + 2 == f.nr)
		read_metric(parser, &f, &row);
	return true;
}

bool saved_parser__csv(struct saved_parser *parser, const char *line, size_t len)
{
	return read_row(parser, parser->sep, line, len);
}

bool saved_parser__find_separator(struct saved_parser *parser, const char *line, size_t len)
{
	/* Any other separator is the first thing after the first field, or part of that thing. */
	const char *start = line + (*line == '<' ? strcspn(line, ">") : 0), *sep;
	char candidates[4 + sizeof(parser->sep)][sizeof(parser->sep)] = { ";", "\t", "|", "," };

	for (sep = start + (*start == '>'); isalnum(*sep) || (*sep && strchr(".-_\"", *sep)); sep++)
		;
	for (size_t n = 1; n < sizeof(parser->sep) && sep[n - 1] && !isalnum(sep[n - 1]); n++)
		memcpy(candidates[3 + n], sep, n);
	for (size_t i = 0; i < ARRAY_SIZE(candidates); i++) {
		const char *candidate = candidates[i];

		if (!*candidate || !strcmp(candidate, parser->sep) || !strstr(line, candidate) ||
		    !read_row(parser, candidate, line, len))
			continue;
		strcpy(parser->sep, candidate);
		return true;
	}
	for (size_t i = 0; i < 4; i++) {
		if (report_damage(parser, candidates[i], line, len))
			return true;
	}
	return false;
}
