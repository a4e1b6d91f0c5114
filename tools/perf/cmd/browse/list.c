// SPDX-License-Identifier: GPL-2.0
/* The one list: adding samples to it, what its entries come to, and its columns. */
#include <math.h>
#include <string.h>

#include "addr_location.h"
#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/print/print.h"
#include "analysis/profile/samples.h"
#include "cmd/browse/state.h"
#include "color.h"
#include "evsel.h"
#include "hist.h"
#include "map.h"
#include "sample.h"
#include "sort.h"
#include "stat.h"
#include "symbol.h"
#include "ui/ui.h"
#include "util/session.h"

#define WIDE_SHARE	10	/* "82.0 +-1.2" */
#define NARROW_SHARE	6	/* "82+-12" */
#define WALL_SHARE	8	/* "runnable" */

struct browse browse;

/* A sample on its way into the list. @iter is a copy of @caller, for it as the list sees it. */
struct addition {
	struct hist_entry_iter iter;
	const struct hist_entry_iter *caller;
	int kind;
	double period;
	const struct frame *frame;
};

static void add_to(struct hist_weights **weights, const struct addition *a)
{
	if (hist_weights__add_sample(weights, browse.nr_kinds, a->kind, a->period))
		out_of_memory();
}

static int add_weight(struct hist_entry_iter *iter, struct addr_location *al, bool single,
		      void *arg)
{
	struct addition *a = container_of(iter, struct addition, iter);
	struct symbol *sym = iter->he->ms.sym;

	mutex_lock(&browse.lock);
	add_to(&iter->he->weights, a);
	if (single)
		add_to(&browse.whole, a);
	if (single && sym && perf_hpp_list.sym) {
		struct sampled_address key = { .sym = sym, .offset = al->addr - sym->start }, *at;
		int found = index__findnew(&browse.address_index, browse.addresses,
					   browse.nr_addresses, &key, map);

		at = &browse.addresses[found];
		at->map = at->map ?: map__get(al->map);
		at->frame = a->frame;
		add_to(&at->weights, a);
	}
	mutex_unlock(&browse.lock);
	if (browse.roles[a->kind] != ROLE__SIZE)
		return 0;
	return a->caller->add_entry_cb(iter, al, single, arg);
}

int browse__add_as(struct hist_entry_iter *iter, struct addr_location *al, int max_stack, void *arg,
		   int kind, double period, const struct frame *frame)
{
	struct addition a = { *iter, iter, kind, period, frame };
	struct perf_sample sample = *iter->sample;

	if (browse.roles[kind] == ROLE__NONE)
		return 0;
	sample.evsel = browse.list;
	sample.period = browse.roles[kind] == ROLE__SIZE ? period + 0.5 : 0;
	/* A chain is slow to resolve, and one of no weight would not show. */
	if (!sample.period && !symbol_conf.cumulate_callchain && !perf_hpp_list.parent)
		sample.callchain = NULL;
	a.iter.sample = &sample;
	a.iter.add_entry_cb = add_weight;
	return hist_entry_iter__add(&a.iter, al, max_stack, arg);
}

static void add_to_table(struct sample_table *t, int scope, const struct hist_weights *weights)
{
	for (int kind = 0; weights && kind < weights->nr; kind++) {
		const struct hist_weight *weight = &weights->of[kind];
		struct profile_entry entry = {
			.weight = weight->period, .squares = weight->squares,
			.samples = hist_weight__samples(weight),
		};

		if (browse__is_time())
			entry.node = kind;
		else
			entry.measure = kind;
		sample_table__add(t, scope, &entry);
	}
}

int browse__evaluate(struct hist_weights *const *parts, int nr, struct view *view)
{
	struct request request = {
		.topdown = !browse__is_time(), .wall_clock = browse__is_time(),
		.level = stat_config.topdown_level, .lenient = true,
	};
	struct sample_table t;

	sample_table__init(&t, &browse.rec, view);
	for (int i = 0; i < nr; i++)
		*array__add(t.r->scopes, t.r->nr_scopes) = (struct place){
			.name = must_strdup("a function"), .kind = SCOPE__FUNCTION,
		};
	sample_table__alloc(&t);
	add_to_table(&t, 0, browse.whole);
	for (int i = 0; i < nr; i++)
		add_to_table(&t, i + 1, parts[i]);
	return sample_table__evaluate(&t, &request);
}

bool browse__format_doubt(const struct view *view, char *buf, size_t size)
{
	const struct findings *findings = &view->result->findings;

	for (int i = 0; i < findings->nr; i++) {
		const struct finding *f = &findings->items[i];

		if (f->metric < 0 && f->verdict != VERDICT__OK)
			return scnprintf(buf, size, "%s [%s]: %s", verdict__name(f->verdict),
					 check__name(f->check), f->text);
	}
	return false;
}

static int share_width(void)
{
	if (browse__is_time())
		return WALL_SHARE;
	return browse.narrow ? NARROW_SHARE : WIDE_SHARE;
}

void browse__format_title(const struct topdown_tree *tree, int node, char *buf, size_t size)
{
	static const char * const cut[][2] = {
		{ "frontend", "front" }, { "bad-spec", "spec" }, { "backend", "back" },
		{ "retiring", "retire" },
	};
	const char *title = node_name__title(topdown__metric(tree, node)->name);

	for (size_t i = 0; browse.narrow && i < ARRAY_SIZE(cut); i++) {
		if (!strcmp(title, cut[i][0]))
			title = cut[i][1];
	}
	scnprintf(buf, size, "%*.*s", share_width(), share_width(), title);
}

void browse__format_share(const struct topdown_row *row, int node, char *buf, size_t size)
{
	const struct metric_value *value = topdown__value(row->tree, node, row->scope);
	int metric = row->tree->nodes[node].metric;
	double error = metrics__noise(row->tree->binder.m, metric, row->scope);
	bool suspect = value->verdict == VERDICT__SUSPECT;
	char text[32];

	if (isnan(value->value))
		scnprintf(text, sizeof(text), "-");
	else if (isnan(error))
		scnprintf(text, sizeof(text), "%.1f%s", value->value, suspect ? "?" : "");
	else if (!browse.narrow)
		scnprintf(text, sizeof(text), "%.*f%c+-%-3.*f", value->value < 99.95, value->value,
			  suspect ? '?' : ' ', error < 9.95, fmin(error, 99));
	else if (suspect || error > 9)
		scnprintf(text, sizeof(text), "%.0f?  ", value->value);
	else
		scnprintf(text, sizeof(text), "%.0f+-%.0f", value->value, ceil(error));
	scnprintf(buf, size, "%*.*s", share_width(), share_width(), text);
}

/* One for a @node of level 1 in the first tree, or with -1 for the bottleneck. */
struct column {
	struct perf_hpp_fmt fmt;
	int node;
	char title[64];
};

/* Returns the colour that the table gives the text. */
static const char *format_cell(struct perf_hpp_fmt *fmt, struct hist_entry *he, char *buf,
			       size_t size)
{
	const struct topdown_tree *first = browse.view.topdown->trees;
	struct topdown_row row = topdown__row_of(browse.view.topdown, he->scope);
	int own = container_of(fmt, struct column, fmt)->node, node = row.tree->nr_nodes - 1;

	if (own < 0) {
		node = row__outcome(&row)->bottleneck;
		scnprintf(buf, size, "%-*s", fmt->user_len, row__bottleneck(&row));
	} else {
		/* The trees of a hybrid CPU have the same names, in any order. */
		while (node >= 0 && strcmp(topdown__metric(row.tree, node)->name,
					   topdown__metric(first, own)->name))
			node--;
		if (node < 0)
			scnprintf(buf, size, "%*s", fmt->user_len, "-");
		else
			browse__format_share(&row, node, buf, size);
	}
	return node < 0 || row__outcome(&row)->undecided ? "" : row__color(&row, node);
}

static int column__entry(struct perf_hpp_fmt *fmt, struct perf_hpp *hpp, struct hist_entry *he)
{
	format_cell(fmt, he, hpp->buf, hpp->size);
	return strlen(hpp->buf);
}

static int column__color(struct perf_hpp_fmt *fmt, struct perf_hpp *hpp, struct hist_entry *he)
{
	char text[80];
	const char *color = format_cell(fmt, he, text, sizeof(text));

#ifdef HAVE_SLANG_SUPPORT
	/* The browser chooses a colour by a percentage. The text has no '%'. */
	if (use_browser == 1) {
		double percent = *color ? MIN_GREEN : 0;

		if (!strcmp(color, PERF_COLOR_RED))
			percent = MIN_RED;
		return __hpp__slsmg_color_printf(hpp, text, 0, percent);
	}
#endif
	return color_snprintf(hpp->buf, hpp->size, color, "%s", text);
}

static void column__free(struct perf_hpp_fmt *fmt)
{
	free(container_of(fmt, struct column, fmt));
}

/* It is as wide as its title, which perf lays out as it does that of the overhead. */
static void add_column(struct list_head *before, int node, const char *title, int width)
{
	const struct perf_hpp_fmt *overhead = &perf_hpp__format[PERF_HPP__OVERHEAD];
	struct column *column = must_alloc(1, sizeof(*column));

	column->node = node;
	column->fmt = (struct perf_hpp_fmt){
		.name = column->title, .header = overhead->header, .width = overhead->width,
		.color = column__color, .entry = column__entry, .free = column__free,
		.user_len = scnprintf(column->title, sizeof(column->title), "%-*s", width, title),
	};
	INIT_LIST_HEAD(&column->fmt.sort_list);
	list_add_tail(&column->fmt.list, before);
}

/* Before the sort keys, unless they are there already. */
static void add_columns(const struct topdown_tree *tree)
{
	struct list_head *before = &perf_hpp_list.fields;
	struct perf_hpp_fmt *fmt;
	size_t longest = 0;
	char title[32];

	perf_hpp_list__for_each_format(&perf_hpp_list, fmt) {
		if (fmt->entry == column__entry)
			return;
		if (perf_hpp__is_sort_entry(fmt)) {
			before = &fmt->list;
			break;
		}
	}
	for (int node = 0; node < tree->nr_nodes; node++) {
		longest = max(longest, strlen(node_name__bare(topdown__metric(tree, node)->name)));
		browse__format_title(tree, node, title, sizeof(title));
		if (tree->nodes[node].parent < 0)
			add_column(before, node, title, 0);
	}
	add_column(before, -1, "bottleneck", longest);
}

/* A doubt about all the numbers goes before what they mean. */
static void write_help(void)
{
	if (browse__format_doubt(&browse.view, browse.help, sizeof(browse.help)))
		return;
	if (!browse__is_time())
		scnprintf(browse.help, sizeof(browse.help),
			  "Shares in %% of %s +- a standard error; '?' marks a doubt. Press '?' for keys",
			  topdown__metric(browse.view.topdown->trees, 0)->domain);
	else if (browse.rec.has_waits)
		scnprintf(browse.help, sizeof(browse.help),
			  "Overhead is of the elapsed time, and states in %% of that. Press '?' for keys");
	else
		scnprintf(browse.help, sizeof(browse.help), "Running time only. Waits need %s",
			  browse.rec.session->data ? "'perf record --wall-clock'" : "-p or -t");
}

int browse__update(void)
{
	struct hist_weights **parts = NULL;
	int nr = 0, err;

	if (!browse.list)
		return 0;
	for (struct rb_node *node = rb_first_cached(&evsel__hists(browse.list)->entries); node;
	     node = rb_next(node)) {
		struct hist_entry *he = rb_entry(node, struct hist_entry, rb_node);

		*array__add(parts, nr) = he->weights;
		he->scope = nr;
	}
	view__exit(&browse.view);
	mutex_lock(&browse.lock);
	err = browse__evaluate(parts, nr, &browse.view);
	mutex_unlock(&browse.lock);
	free(parts);
	if (err)
		return err;
	write_help();
	add_columns(browse.view.topdown->trees);
	return 0;
}
