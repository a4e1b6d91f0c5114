// SPDX-License-Identifier: GPL-2.0
/*
 * Top-down percentages with no counts at all: a column for each node, as --topdown has printed
 * since 4.8; or a line for each, as toplev, Arm's topdown-tool and our own trees have.
 */
#include <stdio.h>

#include "analysis/saved/parser.h"

#define MAX_ROW		4096
/* Titles of the columns that are no node's. */
#define PLACE_TITLES \
	"time;scope;cpu;cpus;ctrs;core;socket;die;node;cache;cluster;thread;cgroup;bottleneck"

/* The columns of our tree's CSV. */
enum { TREE_INTERVAL, TREE_SCOPE, TREE_PMU, TREE_CGROUP, TREE_MODEL, TREE_SECONDS,
	TREE_NAME = 8, TREE_VALUE = 11, TREE_MIN_FIELDS };

struct words {
	char text[MAX_ROW], *at[SAVED__MAX_COLUMNS];
	int nr;
};

static bool split(struct words *w, const char *line, const char *seps, bool keep_empty)
{
	char *rest = w->text, *word;

	if (strlcpy(w->text, line, sizeof(w->text)) >= sizeof(w->text))
		return false;
	for (w->nr = 0; w->nr < SAVED__MAX_COLUMNS && (word = strsep(&rest, seps));) {
		word = strim(word + (*word == '"'));
		word[strcspn(word, "\"")] = '\0';
		if (*word || keep_empty)
			w->at[w->nr++] = word;
	}
	return w->nr && !rest;
}

static bool read_header(struct saved_parser *parser, const char *line)
{
	const char *sep = strpbrk(line, ",;|");
	struct saved_table found;
	struct words w;

	if (!strcasestr(line, "bound") && !strstr(line, "frontend") && !strstr(line, "tma_"))
		return false;
	if (!split(&w, line, " \t,;|%#", false))
		return false;
	found = (struct saved_table){
		.layout = TABLE__COLUMNS, .sep = { sep ? *sep : 0 }, .percent = strchr(line, '%'),
	};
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
	saved_parser__break(parser, SAVED__TABLE_STARTS);
	parser->table = found;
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

	if (dot && saved__is_number(w->at[0]) && strlen(dot + 1) >= 3 && !strpbrk(dot, "eE"))
		row->timestamp = saved__small(w->at[at++]);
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
			    !w->at[at][strspn(w->at[at], DIGITS)])
				row->nr_cpus = saved__int(w->at[at++]);
		}
	}
	return at;
}

/* A column with no title has no key. If the row has a word for each key, those are their values. */
static void drop_empty_columns(struct words *w, int first, int nr_keys)
{
	char *words[SAVED__MAX_COLUMNS];
	int nr = 0;

	for (int i = first; i < w->nr; i++) {
		if (*w->at[i])
			words[nr++] = w->at[i];
	}
	if (nr == nr_keys) {
		memcpy(w->at + first, words, nr * sizeof(*words));
		w->nr = first + nr;
	}
}

static bool read_columns(struct saved_parser *parser, const char *line)
{
	const struct saved_table *t = &parser->table;
	struct saved_row row = SAVED_ROW__INIT;
	double values[SAVED__MAX_COLUMNS], most = 0;
	struct words w;
	int at, numbers = 0;

	if (!split(&w, line, *t->sep ? t->sep : " \t", *t->sep) || strstr(line, "seconds"))
		return false;
	at = read_place(parser, &w, &row);
	drop_empty_columns(&w, at, t->nr);
	/* Our own table ends in the bottleneck and its value. */
	for (int i = at; i < w.nr && (i < at + t->nr || !isalpha(*w.at[i])); i++) {
		values[i - at] = saved__percentage(w.at[i]);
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
			saved_parser__add_share(parser, &row, t->keys[i], values[i] * scale);
	}
	return true;
}

static bool read_tree_row(struct saved_parser *parser, const char *line)
{
	struct saved_row row = SAVED_ROW__INIT;
	struct words w;

	if (!split(&w, line, parser->table.sep, true) || w.nr < TREE_MIN_FIELDS)
		return false;
	row.timestamp = saved__small(w.at[TREE_INTERVAL]);
	row.scope = strcmp(w.at[TREE_SCOPE], scope_kind__name(SCOPE__ALL)) ? w.at[TREE_SCOPE] : "";
	row.cgroup = w.at[TREE_CGROUP];
	saved_parser__note_pmu(parser, w.at[TREE_PMU]);
	if (saved_parser__share(parser, &row, w.at[TREE_NAME], w.at[TREE_VALUE], true)) {
		strlcpy(parser->facts.model, w.at[TREE_MODEL], sizeof(parser->facts.model));
		parser->facts.seconds = fmax(saved__small(w.at[TREE_SECONDS]), 0);
	}
	return true;
}

/* "Top-down of [CPU3] [cpu_core] [on] skylake[, user space only][, at 1.000 s]" */
static void read_tree_title(struct saved_parser *parser, const char *title)
{
	struct saved_table *t = &parser->table;
	const char *time = strstr(title, ", at ");
	struct saved_row row = SAVED_ROW__INIT;
	char head[256];
	struct words w;

	*t = (struct saved_table){ .layout = TABLE__TREE_TEXT, .timestamp = NAN };
	*parser->pmu = '\0';
	scnprintf(head, sizeof(head), "%.*s", (int)strcspn(title, ","), title);
	if (!split(&w, head, " ", false))
		return;
	if (w.nr > 2 && !strcmp(w.at[w.nr - 2], "on"))
		read_place(parser, &w, &row);
	if (!*row.scope && !*parser->pmu && !time)
		saved_parser__break(parser, SAVED__TABLE_STARTS);
	parser->in_text = false;
	strlcpy(t->scope, row.scope, sizeof(t->scope));
	if (strcmp(w.at[w.nr - 1], "CPU"))
		strlcpy(parser->facts.model, w.at[w.nr - 1], sizeof(parser->facts.model));
	if (time && split(&w, time + strlen(", at "), " ", false))
		t->timestamp = saved__small(w.at[0]);
}

/* The lines above the nodes of our own tree. Its instructions are not needed, and are no count. */
static bool read_tree_heading(struct saved_parser *parser, const char *line)
{
	struct words w;

	if (!isdigit(*line) || !split(&w, line, " ", false) || w.nr < 2)
		return false;
	if (strstarts(w.at[1], "seconds"))
		parser->facts.seconds = fmax(saved__small(w.at[0]), 0);
	return !strchr(line, '#');
}

bool saved_parser__table(struct saved_parser *parser, const char *line)
{
	if (strstarts(line, "Top-down of ")) {
		read_tree_title(parser, line + strlen("Top-down of "));
		return true;
	}
	if (strstarts(line, "interval") && strstr(line, "over-threshold")) {
		saved_parser__break(parser, SAVED__TABLE_STARTS);
		parser->table.sep[0] = line[strlen("interval")];
		parser->table.layout = TABLE__TREE_CSV;
		return true;
	}
	if (read_header(parser, line))
		return true;
	if (strstr(line, "Performance counter stats") || strstr(line, "# started on"))
		parser->table.layout = TABLE__NONE;
	if (parser->table.layout == TABLE__TREE_TEXT)
		return read_tree_heading(parser, line);
	if (parser->table.layout == TABLE__TREE_CSV)
		return read_tree_row(parser, line);
	return parser->table.layout == TABLE__COLUMNS && read_columns(parser, line);
}

/*
 * Arm's topdown-tool has had two layouts. The second has a heading, and is drawn with box
 * characters, which saved__to_plain() has made bars:
 *
 *   Backend Bound.... 54.92% slots
 *   | Backend Bound | 54.92 | % |
 */
static bool read_arm_tool(struct saved_parser *parser, const char *line)
{
	char title[SAVED__NODE_LEN], key[SAVED__NODE_LEN], number[16], unit[2];
	struct cpu_model model;
	int end = 0;

	if (sscanf(line, "CPU Neoverse %7s metrics%n", title, &end) == 1 && end) {
		saved_parser__break(parser, SAVED__TABLE_STARTS);
		scnprintf(key, sizeof(key), "neoverse-%s", title);
		if (cpu_model__init(&model, key))
			strcpy(parser->facts.model, key);
		return true;
	}
	if (sscanf(line, "%63[A-Za-z ]%*[.| ]%15[-0-9.,]%*[| ]%1[%]", title, number, unit) != 3 &&
	    sscanf(line, "%63[A-Za-z ]%*[.| ]%15[-0-9.,]%1[%]", title, number, unit) != 3)
		return false;
	if (!saved_parser__share(parser, &SAVED_ROW__INIT, title, number, /*percent=*/true))
		return false;
	parser->facts.arm = true;
	return true;
}

bool saved_parser__node(struct saved_parser *parser, const char *line)
{
	const char *sep = strchr(line, ';') ? ";" : strstr(line, ",%") ? "," : " \t";
	struct saved_row row = SAVED_ROW__INIT;
	char key[SAVED__NODE_LEN];
	struct words w;
	int at;

	if (read_arm_tool(parser, line))
		return true;
	if (!strchr(line, '%') || !split(&w, line, sep, false))
		return false;
	if (parser->table.layout == TABLE__TREE_TEXT) {
		row.scope = parser->table.scope;
		row.timestamp = parser->table.timestamp;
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
	return at < w.nr && saved_parser__share(parser, &row, key, w.at[at], /*percent=*/true);
}
