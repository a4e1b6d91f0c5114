// SPDX-License-Identifier: GPL-2.0
/*
 * Top-down percentages with no counts at all: a column for each node, as --topdown has printed
 * since 4.8; or a line for each, as toplev and our own trees have.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "analysis/base/alloc.h"
#include "analysis/saved/line.h"
#include "analysis/saved/shares.h"

#define MAX_WORDS	160
#define MAX_ROW		4096
/* Titles of the columns that are no node's. */
#define PLACE_TITLES \
	"time;scope;cpu;cpus;ctrs;core;socket;die;node;cache;cluster;thread;cgroup;bottleneck"

/* The columns of our tree's CSV. */
enum { TREE_INTERVAL, TREE_SCOPE, TREE_PMU, TREE_CGROUP, TREE_MODEL, TREE_SECONDS,
	TREE_NAME = 8, TREE_VALUE = 11, TREE_MIN_FIELDS };

struct saved_table {
	enum { TABLE__COLUMNS, TABLE__TREE_CSV, TABLE__TREE_TEXT } layout;
	char sep[2], scope[128];
	bool percent;
	double timestamp;
	int nr;
	char keys[MAX_WORDS][SAVED__NODE_LEN];
};

struct words {
	char text[MAX_ROW], *at[MAX_WORDS];
	int nr;
};

static bool split(struct words *w, const char *line, const char *seps, bool keep_empty)
{
	char *rest = w->text, *word;

	if (strlcpy(w->text, line, sizeof(w->text)) >= sizeof(w->text))
		return false;
	for (w->nr = 0; w->nr < MAX_WORDS && (word = strsep(&rest, seps));) {
		word = strim(word + (*word == '"'));
		word[strcspn(word, "\"")] = '\0';
		if (*word || keep_empty)
			w->at[w->nr++] = word;
	}
	return w->nr && !rest;
}

static struct saved_table *start_table(struct saved_parser *parser, const char *line)
{
	const char *sep = strpbrk(line, ",;|");

	parser->table = parser->table ?: must_alloc(1, sizeof(*parser->table));
	*parser->table = (struct saved_table){
		.sep = { sep ? *sep : 0 }, .percent = strchr(line, '%'), .timestamp = NAN,
	};
	return parser->table;
}

static bool read_header(struct saved_parser *parser, const char *line)
{
	struct saved_table found = {};
	struct words w;

	if (!strcasestr(line, "bound") && !strstr(line, "frontend") && !strstr(line, "tma_"))
		return false;
	if (!split(&w, line, " \t,;|%#", false))
		return false;
	for (int i = 0; i < w.nr; i++) {
		char pair[2 * SAVED__NODE_LEN];

		scnprintf(pair, sizeof(pair), "%s %s", w.at[i], i + 1 < w.nr ? w.at[i + 1] : "?x");
		if (saved__node_name(found.keys[found.nr], pair, false))
			i++;
		else if (name_list__has(PLACE_TITLES, w.at[i]))
			continue;
		else if (!saved__node_name(found.keys[found.nr], w.at[i], true))
			return false;
		found.nr++;
	}
	if (found.nr < 2)
		return false;
	parser->boundary(parser, SAVED__TABLE_STARTS);
	memcpy(start_table(parser, line)->keys, found.keys, sizeof(found.keys));
	parser->table->nr = found.nr;
	return true;
}

/* CPU3, S0-D0-C1, toplev's C1-T0, or comm-pid. */
static bool is_scope(const char *word)
{
	return isalpha(*word) && isdigit(word[strlen(word) - 1]) && !strpbrk(word, "%=");
}

/* Returns the index of the first word after the time and the place. */
static int read_place(struct saved_parser *parser, const struct words *w, struct saved_row *row)
{
	const char *dot = strchr(w->at[0], '.');
	int at = 0;

	if (dot && saved_number__is(w->at[0]) && strlen(dot + 1) >= 3 && !strpbrk(dot, "eE"))
		row->timestamp = saved_parser__small(parser, w->at[at++], false);
	else if (!strcmp(w->at[0], "summary"))
		at++;
	for (int i = 0; i < 2 && at < w->nr; i++) {
		if (name_list__has("cpu_core;cpu_atom;core;atom", w->at[at])) {
			scnprintf(parser->pmu, sizeof(parser->pmu), "cpu_%s",
				  w->at[at] + strlen(w->at[at]) - 4);
			at++;
		} else if (!*row->scope && is_scope(w->at[at])) {
			row->scope = w->at[at++];
			if (at < w->nr && saved__has_cpu_count(row->scope) && *w->at[at] &&
			    !w->at[at][strspn(w->at[at], "0123456789")])
				row->nr_cpus = min(strtoul(w->at[at++], NULL, 10), 1UL << 20);
		}
	}
	return at;
}

/* A column with no title has no key. If the row has a word for each key, those are their values. */
static void drop_empty_columns(struct words *w, int first, int nr_keys)
{
	int nr = first;

	for (int i = first; i < w->nr; i++)
		nr += !!*w->at[i];
	if (nr - first != nr_keys)
		return;
	for (int from = first, to = first; to < nr; from++) {
		w->at[to] = w->at[from];
		to += !!*w->at[from];
	}
	w->nr = nr;
}

static bool read_columns(struct saved_parser *parser, const char *line)
{
	const struct saved_table *t = parser->table;
	struct saved_row row = SAVED_ROW__INIT;
	double values[MAX_WORDS], most = 0;
	struct words w;
	int at, numbers = 0;

	if (!split(&w, line, *t->sep ? t->sep : " \t", *t->sep) || strstr(line, "seconds"))
		return false;
	at = read_place(parser, &w, &row);
	drop_empty_columns(&w, at, t->nr);
	/* Our own table ends in the bottleneck and its value. */
	for (int i = at; i < w.nr && (i < at + t->nr || !isalpha(*w.at[i])); i++) {
		values[i - at] = saved__percentage(parser, w.at[i]);
		numbers += !isnan(values[i - at]);
		most = fmax(most, values[i - at]);
	}
	/* In text, a blank column cannot be told from its neighbours. */
	if (!numbers || w.nr - at < t->nr || numbers > t->nr || isalpha(*w.at[at])) {
		parser->unused = numbers > 1 && !isalpha(*w.at[at]);
		return parser->unused;
	}
	for (int i = 0; i < t->nr; i++) {
		int scale = t->percent || most > 1 || strchr(line, '%') ? 1 : 100;

		if (!isnan(values[i]))
			saved_parser__emit_share(parser, &row, t->keys[i], values[i] * scale);
	}
	return true;
}

static bool read_tree_row(struct saved_parser *parser, const char *line)
{
	struct saved_row row = SAVED_ROW__INIT;
	struct words w;

	if (!split(&w, line, parser->table->sep, true) || w.nr < TREE_MIN_FIELDS)
		return false;
	row.timestamp = saved_parser__small(parser, w.at[TREE_INTERVAL], false);
	row.scope = strcmp(w.at[TREE_SCOPE], scope_kind__name(SCOPE__ALL)) ? w.at[TREE_SCOPE] : "";
	row.cgroup = w.at[TREE_CGROUP];
	saved_parser__note_pmu(parser, w.at[TREE_PMU]);
	if (saved_parser__share(parser, &row, w.at[TREE_NAME], w.at[TREE_VALUE], true)) {
		strlcpy(parser->facts.model, w.at[TREE_MODEL], sizeof(parser->facts.model));
		parser->facts.seconds =
			fmax(saved_parser__small(parser, w.at[TREE_SECONDS], false), 0);
	}
	return true;
}

/* "Top-down of [CPU3] [cpu_core] [on] skylake[, user space only][, at 1.000 s]" */
static void read_tree_title(struct saved_parser *parser, const char *title)
{
	struct saved_table *t = start_table(parser, "");
	const char *time = strstr(title, ", at ");
	struct saved_row row = SAVED_ROW__INIT;
	char head[256];
	struct words w;

	t->layout = TABLE__TREE_TEXT;
	*parser->pmu = '\0';
	scnprintf(head, sizeof(head), "%.*s", (int)strcspn(title, ","), title);
	if (!split(&w, head, " ", false))
		return;
	if (w.nr > 2 && !strcmp(w.at[w.nr - 2], "on"))
		read_place(parser, &w, &row);
	if (!*row.scope && !*parser->pmu && !time)
		parser->boundary(parser, SAVED__TABLE_STARTS);
	parser->in_text = false;
	strlcpy(t->scope, row.scope, sizeof(t->scope));
	if (strcmp(w.at[w.nr - 1], "CPU"))
		strlcpy(parser->facts.model, w.at[w.nr - 1], sizeof(parser->facts.model));
	if (time && split(&w, time + strlen(", at "), " ", false))
		t->timestamp = saved_parser__small(parser, w.at[0], false);
}

/* The lines above the nodes of our own tree. Its instructions are not needed, and are no count. */
static bool read_tree_heading(struct saved_parser *parser, const char *line)
{
	struct words w;

	if (!isdigit(*line) || !split(&w, line, " ", false) || w.nr < 2)
		return false;
	if (strstarts(w.at[1], "seconds"))
		parser->facts.seconds = fmax(saved_parser__small(parser, w.at[0], true), 0);
	return !strchr(line, '#');
}

bool saved_parser__table(struct saved_parser *parser, const char *line)
{
	if (strstarts(line, "Top-down of ")) {
		read_tree_title(parser, line + strlen("Top-down of "));
		return true;
	}
	if (strstarts(line, "interval") && strstr(line, "over-threshold")) {
		parser->boundary(parser, SAVED__TABLE_STARTS);
		*start_table(parser, "")->sep = line[strlen("interval")];
		parser->table->layout = TABLE__TREE_CSV;
		return true;
	}
	if (read_header(parser, line))
		return true;
	if (!parser->table)
		return false;
	if (strstr(line, "Performance counter stats") || strstr(line, "# started on")) {
		zfree(&parser->table);
		return false;
	}
	if (parser->table->layout == TABLE__TREE_TEXT)
		return read_tree_heading(parser, line);
	return parser->table->layout == TABLE__TREE_CSV ? read_tree_row(parser, line) :
							  read_columns(parser, line);
}

bool saved_parser__node(struct saved_parser *parser, const char *line)
{
	const char *sep = strchr(line, ';') ? ";" : strstr(line, ",%") ? "," : " \t";
	struct saved_row row = SAVED_ROW__INIT;
	char key[SAVED__NODE_LEN];
	struct words w;
	int at;

	if (!strchr(line, '%') || !split(&w, line, sep, false))
		return false;
	if (parser->table && parser->table->layout == TABLE__TREE_TEXT) {
		row.scope = parser->table->scope;
		row.timestamp = parser->table->timestamp;
	}
	/* A row of -M that lost its count and its '#'. */
	if (w.nr == 3 && !strcmp(w.at[1], "%"))
		return saved_parser__share(parser, &row, w.at[2], w.at[0], true);
	at = saved__node_name(key, w.at[0], false) ? 0 : read_place(parser, &w, &row);
	if (at < w.nr && name_list__has("FE;BAD;BE;RET;BE/Mem;BE/Core", w.at[at]))
		at++;
	if (at >= w.nr || !saved__node_name(key, w.at[at], false))
		return false;
	/* toplev may put the unit first: "% Slots". */
	while (++at < w.nr && (*w.at[at] == '%' || (isupper(*w.at[at]) && *w.at[at - 1] == '%')))
		;
	if (at >= w.nr || isnan(saved__percentage(parser, w.at[at])))
		return false;
	saved_parser__emit_share(parser, &row, key, saved__percentage(parser, w.at[at]));
	return true;
}
