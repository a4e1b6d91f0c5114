// SPDX-License-Identifier: GPL-2.0
/* [time] [scope [ctrs]] count [unit] event [cgroup] [# metric] [( +- noise% )] [(running%)] */
#include "analysis/saved/parser.h"

#define MAX_WORDS	24
#define MAX_ROW		2048
/* With no unit, perf puts this many blanks between a count and its event. */
#define UNIT_COLUMN	6

struct words {
	char *at[MAX_WORDS + 2];
	int nr;
};

/* Seconds or a percentage, whose decimal mark is the file's; or NaN. */
static double read_small(struct saved_parser *parser, char *text)
{
	return saved__number(strim(text), NUMBER__SMALL, &parser->decimal);
}

static bool read_title(struct saved_parser *parser, const char *line)
{
	static const char marker[] = "Performance counter stats for ";
	const char *title = strcasestr(line, marker);
	struct saved_facts *facts = &parser->facts;
	char *end;

	if (!strncasecmp(line, "# started on", strlen("# started on"))) {
		saved_parser__break(parser, SAVED__RUN_STARTS);
		facts->started = true;
		return true;
	}
	if (!title)
		return false;
	saved_parser__break(parser, SAVED__TEXT_STARTS);
	parser->in_text = true;
	strlcpy(facts->title, title + strlen(marker), sizeof(facts->title));
	end = strrchr(facts->title, '\'');
	if (end) {
		facts->runs = end[1] && end[2] == '(' ? saved__int(end + 3) : 0;
		end[1] = '\0';
	}
	return true;
}

/* Cut "(66.58%)", or perf 3's "[66.58%]", and "( +- 0.12% )" off the end. The '+' may be lost. */
static void cut_percentages(struct saved_parser *parser, char *line, struct saved_row *row)
{
	for (int i = 0; i < 2; i++) {
		char *end = line + strlen(strim(line)), *open, *number, *percent;

		if (end == line || (end[-1] != ')' && end[-1] != ']'))
			return;
		open = strrchr(line, end[-1] == ')' ? '(' : '[');
		percent = open ? strchr(open, '%') : NULL;
		if (!percent)
			return;
		number = open + 1 + strspn(open + 1, " +-/");
		*percent = '\0';
		if (memchr(open, '-', number - open))
			row->noise = read_small(parser, number);
		else
			row->share = read_small(parser, number);
		*open = '\0';
	}
}

/* Does @word go on the number before it, as in "1 234 567,89"? */
static bool continues_number(const struct words *w, const char *word)
{
	const char *last = w->at[w->nr - 1], *group = strrchr(last, ' ');

	if (strspn(word, DIGITS) != 3 || word != last + strlen(last) + 1 ||
	    last[strspn(last, DIGITS " ")] || (!group && strlen(last) > 3))
		return false;
	return w->nr < 2 || !saved__has_cpu_count(w->at[w->nr - 2]);
}

static bool split(struct words *w, char *line)
{
	char *word;

	w->nr = 0;
	while ((word = strsep(&line, " \t"))) {
		const char *last = w->nr ? w->at[w->nr - 1] : "";

		if (!*word)
			continue;
		if (w->nr && word == last + strlen(last) + 1 &&
		    (!strcasecmp(last, "<not") || strstarts(word, "[cpu_") ||
		     continues_number(w, word)))
			word[-1] = ' ';
		else if (w->nr < MAX_WORDS)
			w->at[w->nr++] = word;
		else
			return false;
	}
	return true;
}

static bool is_timestamp(const char *word)
{
	const char *dot = word + strspn(word, DIGITS);

	return dot > word && (*dot == '.' || *dot == ',') && strlen(dot + 1) == 9 &&
	       saved__is_number(word);
}

/* Returns the index of the first word after the time and the scope. */
static int read_place(struct words *w, struct saved_row *row)
{
	int at = 0, end;

	if (w->nr && is_timestamp(w->at[0]))
		row->timestamp = saved__small(w->at[at++]);
	if (at == w->nr || saved__is_count(w->at[at]))
		return at;
	if (saved__has_cpu_count(w->at[at])) {
		row->scope = w->at[at++];
		if (at + 1 < w->nr ? saved__is_count(w->at[at + 1]) : at < w->nr)
			row->nr_cpus = saved__int(w->at[at++]);
		return at;
	}
	/* CPU3, or a thread as comm-pid, whose comm may have spaces. */
	for (end = at; end < w->nr; end++) {
		const char *word = w->at[end], *number = strrchr(word, '-');

		if (number)
			number++;
		else if (end == at && !strncasecmp(word, "CPU", 3))
			number = word + 3;
		else
			continue;
		if (*number && !number[strspn(number, DIGITS)])
			break;
	}
	if (end == w->nr)
		return at;
	for (int i = at; i < end; i++)
		w->at[i][strlen(w->at[i])] = ' ';
	row->scope = w->at[at];
	return end + 1;
}

/* The lines of times under the counts. @noise is the percentage that was at the end. */
static bool read_seconds(struct saved_parser *parser, char *line, double noise)
{
	struct saved_facts *facts = &parser->facts;
	char *end = strcasestr(line, "seconds time elapsed");
	struct words w;

	if (end) {
		*end = '\0';
		if (split(&w, line) && w.nr) {
			facts->seconds = fmax(read_small(parser, w.at[0]), 0);
			if (w.nr > 1)
				facts->seconds_noise = fmax(read_small(parser, w.at[w.nr - 1]), 0);
		}
		if (!facts->seconds_noise && noise > 0)
			facts->seconds_noise = facts->seconds * noise / 100;
		parser->in_text = false;
		parser->after_run = true;
		return true;
	}
	if (parser->after_run)
		end = strcasestr(line, " seconds user") ?: strcasestr(line, " seconds sys");
	if (!end)
		return false;
	*end = '\0';
	if (strcasestr(end + 1, "user")) {
		facts->user_seconds = fmax(read_small(parser, line), 0);
	} else {
		facts->system_seconds = fmax(read_small(parser, line), 0);
		saved_parser__break(parser, SAVED__RUN_ENDS);
	}
	return true;
}

/* Add each "# 25.1 %  tma_retiring" of what follows a row's first '#'. */
static bool read_shares(struct saved_parser *parser, const struct saved_row *row, char *comment)
{
	bool any = false;
	char *metric;

	while ((metric = strsep(&comment, "#"))) {
		char *name = strim(metric), *value = strsep(&name, " \t");

		if (name)
			any |= saved_parser__share(parser, row, strim(strsep(&name, "(")), value,
						   /*percent=*/false);
	}
	return any;
}

/* A line with a metric and no count: the second of an event, or one of "TopdownL1 (cpu_core)". */
static bool read_metric_line(struct saved_parser *parser, struct words *w, int at,
			     const struct saved_row *row, char *comment)
{
	bool heading = at < w->nr && !saved__is_count(w->at[at]);

	if (heading)
		saved_parser__note_pmu(parser, w->at[w->nr - 1]);
	if (at < w->nr && (!heading || at + 2 < w->nr))
		return false;
	if (heading)
		parser->after_row = false;
	if (read_shares(parser, row, comment))
		parser->after_row = true;
	if (parser->after_row)
		saved_parser__amend(parser, row);
	return parser->after_row;
}

/*
 * If a mailer wrapped the last line inside its metric, write to @line what that was without its
 * count, which has been read: the place, then the whole metric.
 */
static void unwrap(struct saved_parser *parser, const char *rest, char *line)
{
	const char *word_end = rest + strcspn(rest, " \t");

	/* A name has no digit at its end, as the scope that starts a row has. */
	if (*parser->wrapped && (isalpha(*rest) || *rest == '%') && !strchr(rest, '#') &&
	    !isdigit(word_end[-1]))
		scnprintf(line, MAX_ROW, "%s %s", parser->wrapped, rest);
	*parser->wrapped = '\0';
}

static void note_wrapped(struct saved_parser *parser, const struct words *w, int at,
			 const struct saved_row *row, const char *comment)
{
	const char *last = strrchr(comment, ' ');
	size_t len = 0;

	/* The line is whole if it ends in its percentages, or in a name. */
	if (!isnan(row->share) || !isnan(row->noise) || !last || strchr(last, '_') ||
	    !strcmp(last, " retiring"))
		return;
	for (int i = 0; i < at; i++)
		len += scnprintf(parser->wrapped + len, sizeof(parser->wrapped) - len, "%s ",
				 w->at[i]);
	scnprintf(parser->wrapped + len, sizeof(parser->wrapped) - len, "#%s", comment);
}

static bool read_row(struct saved_parser *parser, struct words *w, int at, struct saved_row *row,
		     bool marked)
{
	const char *count = w->at[at++];
	bool known, aligned;

	/* Of two numbers in a row, there is no telling which is the count. */
	if (saved__is_count(w->at[at]))
		return false;
	if (at + 1 < w->nr && (at + 3 == w->nr ? *w->at[at + 1] != '(' :
			       saved_parser__is_unit(parser, w->at[at], w->at[at + 1])))
		row->unit = w->at[at++];
	if (at == w->nr || !saved__is_label(w->at[at]) || !strcasecmp(w->at[at], "seconds"))
		return false;
	row->label = w->at[at++];
	aligned = row->label - (count + strlen(count)) >= UNIT_COLUMN;
	if (at < w->nr && !strcasecmp(w->at[at], "(msec)")) {
		row->unit = "msec";
		at++;
	}
	if (at < w->nr)
		row->cgroup = w->at[at++];
	if (at < w->nr || saved__is_number(row->cgroup))
		return false;

	known = parser->in_text || !isnan(row->timestamp) ||
		saved_parser__knows(parser, row->label);
	if (!known && !marked && (*row->cgroup || !(aligned || strpbrk(row->label, "._:/"))))
		return false;
	/* With nothing after it, a label that we don't know may be the start of one that we do. */
	if (parser->unfinished && !marked && !saved_parser__knows(parser, row->label))
		return false;
	row->certain = known || row->share <= 100;
	parser->unsure_label = !marked && !*row->unit && !strpbrk(row->label, "./:") &&
			       parser->in_text && !saved_parser__knows(parser, row->label);
	if (!saved_parser__count(parser, row, count))
		return false;
	parser->aligned |= aligned || marked;
	return true;
}

bool saved_parser__text(struct saved_parser *parser, const char *original)
{
	struct saved_row row = SAVED_ROW__INIT;
	char line[MAX_ROW], *comment;
	struct words w;
	int at;

	if (!isdigit(*original) && read_title(parser, original))
		return true;
	if (strlcpy(line, original, sizeof(line)) >= sizeof(line))
		return false;
	unwrap(parser, original, line);
	cut_percentages(parser, line, &row);
	if (read_seconds(parser, line, row.noise))
		return true;
	comment = strchr(line, '#');
	if (comment) {
		char *utilized = strstr(comment, " CPUs utilized");

		*comment++ = '\0';
		if (utilized) {
			*utilized = '\0';
			row.utilized = read_small(parser, comment);
		}
	}
	if (!split(&w, line))
		return false;
	at = read_place(&w, &row);
	if (comment)
		note_wrapped(parser, &w, at, &row, comment);
	/* A mailer may have wrapped the end of a row onto a line of its own. */
	if ((comment || !isnan(row.share) || !isnan(row.noise)) &&
	    read_metric_line(parser, &w, at, &row, comment))
		return true;
	parser->after_row = at + 1 < w.nr && saved__is_count(w.at[at]) &&
			    read_row(parser, &w, at, &row, comment || !isnan(row.share));
	if (parser->after_row)
		read_shares(parser, &row, comment);
	return parser->after_row;
}
