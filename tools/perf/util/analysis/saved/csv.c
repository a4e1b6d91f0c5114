// SPDX-License-Identifier: GPL-2.0
/*
 * [time] [scope [ctrs]] count [unit] event [cgroup] [noise%] [runtime percent] [metric unit]
 *
 * perf quotes nothing, so with -x, the commas of "cpu/a=1,b=2/" and of a locale's decimals look
 * like separators. Fields that were one are joined again.
 */
#include "analysis/saved/parser.h"

#define MAX_FIELDS	40
#define MAX_ROW		2048

struct fields {
	char text[MAX_ROW];
	struct field {
		char *text;
		bool is_count;
	} at[MAX_FIELDS];
	int nr, next;
	const char *sep;
};

static bool split(struct fields *f, const char *sep, const char *line)
{
	size_t sep_len = strlen(sep);
	char *to = f->text;

	if (strlen(line) >= sizeof(f->text))
		return false;
	f->sep = sep;
	f->next = 0;
	for (f->nr = 0; f->nr < MAX_FIELDS; line += sep_len) {
		char *start = to;

		while (*line == ' ' && *sep != ' ')
			line++;
		if (*line == '"') {
			line += 1 + strspn(line + 1, " ");
			while (*line && (*line != '"' || *++line == '"'))
				*to++ = *line++;
		}
		while (*line && (*line != *sep || (sep_len > 1 && strncmp(line, sep, sep_len))))
			*to++ = *line++;
		while (to > start && to[-1] == ' ')
			to--;
		*to++ = '\0';
		f->at[f->nr++] = (struct field){ start, saved__is_count(start) };
		if (!*line)
			break;
	}
	return f->nr > 1;
}

static const char *peek(const struct fields *f, int ahead)
{
	return f->next + ahead < f->nr ? f->at[f->next + ahead].text : "";
}

static bool is_count(const struct fields *f, int ahead)
{
	return f->next + ahead < f->nr && f->at[f->next + ahead].is_count;
}

static const char *take(struct fields *f)
{
	return f->next < f->nr ? f->at[f->next++].text : "";
}

/* Make the next field and the one after it one. A spreadsheet may have changed the separator. */
static void join(struct fields *f)
{
	struct field *first = &f->at[f->next];

	first[1].text[-1] = *f->sep == ':' ? ':' : ',';
	first->is_count = saved__is_count(first->text);
	f->nr--;
	memmove(first + 1, first + 2, (f->nr - f->next - 1) * sizeof(*first));
}

static bool is_digits(const char *text, size_t nr, const char *suffix)
{
	size_t len = strspn(text, DIGITS);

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

/* All the rows of an interval have the same time, so read it once. */
static double read_timestamp(struct saved_parser *parser, const char *text)
{
	if (strcmp(text, parser->last_time)) {
		strlcpy(parser->last_time, text, sizeof(parser->last_time));
		parser->last_seconds = saved__small(text);
	}
	return parser->last_seconds;
}

static void read_place(struct saved_parser *parser, struct fields *f, struct saved_row *row)
{
	bool scaled_count = (has_decimal_comma(f, 2, "") || has_decimal_comma(f, 6, "")) &&
			    (*peek(f, 2) ? !is_count(f, 2) : !!strcasestr(peek(f, 3), "clock"));

	if (!is_count(f, 0)) {
		if (!strcasecmp(peek(f, 0), "summary"))
			take(f);
	} else if (!scaled_count && (is_count(f, 1) || (is_count(f, 2) && is_scope(peek(f, 1))))) {
		row->timestamp = read_timestamp(parser, take(f));
	}
	if (is_count(f, 0) || !is_count(f, 1))
		return;
	row->scope = take(f);
	if (saved__has_cpu_count(row->scope))
		row->nr_cpus = saved__int(take(f));
}

static void read_label(struct saved_parser *parser, struct fields *f, struct saved_row *row)
{
	if (!*peek(f, 0) || saved_parser__is_unit(parser, peek(f, 0), peek(f, 1)))
		row->unit = take(f);
	while (f->next + 1 < f->nr) {
		const char *slash = strchr(peek(f, 0), '/'), *next = peek(f, 1);
		bool is_term = slash && !strchr(slash + 1, '/') && *next && !saved__is_number(next);
		bool is_modifier = *f->sep == ':' && isalpha(*next) && strlen(next) <= 3;

		if (!is_term && !is_modifier)
			break;
		join(f);
	}
	row->label = take(f);
}

static double read_noise(struct saved_parser *parser, struct fields *f)
{
	char *number;

	if (has_decimal_comma(f, 2, "%"))
		join(f);
	if (!is_percent(peek(f, 0)))
		return NAN;
	number = f->at[f->next++].text;
	number[strlen(number) - 1] = '\0';
	return saved__number(strim(number), NUMBER__SMALL, &parser->decimal);
}

static void read_times(struct saved_parser *parser, struct fields *f, struct saved_row *row)
{
	if (!is_count(f, 0) && !is_percent(peek(f, 0)) && (*peek(f, 0) || isdigit(*peek(f, 1))))
		row->cgroup = take(f);
	row->noise = read_noise(parser, f);
	/* Early perf printed no times. With just one of the two, the other is damaged. */
	if (is_count(f, 0) && !is_count(f, 1) && f->next + 2 < f->nr && *f->sep != ' ' &&
	    saved_parser__knows(parser, row->label))
		saved_parser__fail(parser,
				   "the running time or the percentage of %.60s is not a number",
				   row->label);
	if (!is_count(f, 0) || !is_count(f, 1))
		return;
	row->running = saved__number(take(f), NUMBER__WHOLE, &parser->decimal);
	if (row->running == NUMBER__AMBIGUOUS)
		row->running = NAN;
	if (has_decimal_comma(f, 2, "") && (f->nr - f->next != 3 || parser->decimal == ','))
		join(f);
	row->share = saved__number(take(f), NUMBER__SMALL, &parser->decimal);
	/* For a while, perf put it here. */
	if (isnan(row->noise) && *peek(f, 0))
		row->noise = read_noise(parser, f);
	if (*peek(f, 1) == 'C' && !strcmp(peek(f, 1), "CPUs utilized"))
		row->utilized = saved__small(peek(f, 0));
}

/* A row ends in a metric's value and unit. One with no count has only empty fields before them. */
static bool read_metric(struct saved_parser *parser, struct fields *f, struct saved_row *row)
{
	const char *unit = f->at[f->nr - 1].text;

	if (!row->label) {
		f->next = 0;
		if (is_count(f, 0) && strchr(peek(f, 0), '.'))
			row->timestamp = saved__small(take(f));
		row->scope = is_scope(peek(f, 0)) ? take(f) : "";
		if (f->nr - f->next < 4 || *peek(f, 1))
			return false;
		if (strstarts(unit, "Topdown"))
			saved_parser__note_pmu(parser, unit);
	}
	return *unit &&
	       saved_parser__share(parser, row, unit, f->at[f->nr - 2].text, !strchr(unit, '_'));
}

/* A line with an event, a running time and a percentage is perf's, whatever became of the rest. */
static bool report_damage(struct saved_parser *parser, const char *sep, const char *line)
{
	struct fields f;
	bool like_the_others;

	if (parser->unfinished || !split(&f, sep, line))
		return false;
	like_the_others = !strcmp(sep, parser->sep) && f.nr == parser->nr_fields;
	for (; f.next + 2 < f.nr; f.next++) {
		if (!is_count(&f, 1) || !is_count(&f, 2) || !isalpha(*peek(&f, 0)) ||
		    is_scope(peek(&f, 0)))
			continue;
		if (!like_the_others && !saved_parser__knows(parser, peek(&f, 0)))
			continue;
		saved_parser__fail(parser, "the count or the time of %.60s is not a number: %.100s",
				   peek(&f, 0), line);
		return true;
	}
	return false;
}

bool saved_parser__csv(struct saved_parser *parser, const char *sep, const char *line)
{
	struct saved_row row = SAVED_ROW__INIT;
	const char *count;
	struct fields f;
	bool is_row;

	if (!split(&f, sep, line))
		return false;
	read_place(parser, &f, &row);
	if (has_decimal_comma(&f, 0, ""))
		join(&f);
	count = is_count(&f, 0) ? take(&f) : NULL;
	if (count)
		read_label(parser, &f, &row);
	/* After a time with nine decimals, a count is perf's, even if the rest is cut off. */
	is_row = count && sep == parser->sep && !isnan(row.timestamp) &&
		 strlen(strchrnul(parser->last_time, '.')) == strlen(".000000000");
	if (!count || !saved__is_label(row.label)) {
		parser->unused |= is_row && f.next == f.nr;
		return read_metric(parser, &f, &SAVED_ROW__INIT);
	}
	read_times(parser, &f, &row);
	row.certain = row.share <= 100 || saved_parser__knows(parser, row.label);
	/* With no count, the time and the CPU look like a count and its event. */
	if (is_scope(row.label) && isnan(row.share) && report_damage(parser, sep, line))
		return true;
	if (!row.certain && (sep != parser->sep || f.nr != parser->nr_fields)) {
		parser->unused |= is_row;
		return false;
	}
	if (parser->unfinished && f.nr < parser->nr_fields)
		return false;
	parser->nr_fields = f.nr;
	if (!saved_parser__count(parser, &row, count))
		return false;
	if (f.next + 2 == f.nr)
		read_metric(parser, &f, &row);
	return true;
}

bool saved_parser__find_separator(struct saved_parser *parser, const char *line)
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
		    !saved_parser__csv(parser, candidate, line))
			continue;
		strcpy(parser->sep, candidate);
		return true;
	}
	for (size_t i = 0; i < 4; i++) {
		if (report_damage(parser, candidates[i], line))
			return true;
	}
	return false;
}
