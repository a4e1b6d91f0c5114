// SPDX-License-Identifier: GPL-2.0
/* The columns of the list: one for each node of level 1, and one for the bottleneck. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/print/print.h"
#include "cmd/browse/state.h"
#include "color.h"
#include "hist.h"
#include "ui/ui.h"

#define WIDE_SHARE	10	/* "82.0 +-1.2" */
#define NARROW_SHARE	6	/* "82+-12" */
#define WALL_SHARE	8	/* "runnable" */

/**
 * struct column - One of them.
 * @fmt: For perf.
 * @node: The name of its node, or empty for the bottleneck. The trees of a hybrid CPU have the
 *        same names, in any order.
 * @title: Its heading.
 */
struct column {
	struct perf_hpp_fmt fmt;
	char node[64], title[32];
};

static int share_width(void)
{
	if (browse__is_time())
		return WALL_SHARE;
	return browse.narrow ? NARROW_SHARE : WIDE_SHARE;
}

int browse__format_title(const struct topdown_tree *tree, int node, char *buf, size_t size)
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
	return scnprintf(buf, size, "%*.*s", share_width(), share_width(), title);
}

int browse__format_share(const struct topdown_row *row, int node, char *buf, size_t size)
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
	return scnprintf(buf, size, "%*.*s", share_width(), share_width(), text);
}

static int find_node(const struct topdown_tree *tree, const char *name)
{
	for (int node = 0; node < tree->nr_nodes; node++) {
		if (!strcmp(topdown__metric(tree, node)->name, name))
			return node;
	}
	return -1;
}

/* Returns the colour that the table gives the text. */
static const char *format_cell(struct perf_hpp_fmt *fmt, struct hist_entry *he, char *buf,
			       size_t size)
{
	struct column *column = container_of(fmt, struct column, fmt);
	struct topdown_row row;
	int node;

	row = topdown__row_of(browse.view.topdown, he->scope);
	node = row__outcome(&row)->bottleneck;
	if (*column->node)
		node = find_node(row.tree, column->node);
	if (!*column->node)
		scnprintf(buf, size, "%-*s", fmt->user_len, row__bottleneck(&row));
	else if (node < 0)
		scnprintf(buf, size, "%*s", fmt->user_len, "-");
	else
		browse__format_share(&row, node, buf, size);
	if (node < 0 || row__outcome(&row)->undecided)
		return "";
	return row__color(&row, node);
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

static int column__width(struct perf_hpp_fmt *fmt, struct perf_hpp *hpp __maybe_unused,
			 struct hists *hists __maybe_unused)
{
	return fmt->user_len;
}

static int column__header(struct perf_hpp_fmt *fmt, struct perf_hpp *hpp, struct hists *hists,
			  int line, int *span __maybe_unused)
{
	bool last = line == hists->hpp_list->nr_header_lines - 1;

	return scnprintf(hpp->buf, hpp->size, "%-*s", fmt->user_len, last ? fmt->name : "");
}

static void column__free(struct perf_hpp_fmt *fmt)
{
	free(container_of(fmt, struct column, fmt));
}

static struct column *add_column(struct list_head *before, int width)
{
	struct column *column = must_alloc(1, sizeof(*column));

	column->fmt = (struct perf_hpp_fmt){
		.name = column->title, .header = column__header, .width = column__width,
		.color = column__color, .entry = column__entry, .free = column__free,
		.user_len = width,
	};
	INIT_LIST_HEAD(&column->fmt.sort_list);
	list_add_tail(&column->fmt.list, before);
	return column;
}

void browse__add_columns(const struct topdown_tree *tree)
{
	struct list_head *before = &perf_hpp_list.fields;
	size_t longest = strlen("bottleneck");
	struct perf_hpp_fmt *fmt;
	struct column *column;

	perf_hpp_list__for_each_format(&perf_hpp_list, fmt) {
		if (fmt->entry == column__entry)
			return;
		if (perf_hpp__is_sort_entry(fmt)) {
			before = &fmt->list;
			break;
		}
	}
	for (int node = 0; node < tree->nr_nodes; node++) {
		const char *name = topdown__metric(tree, node)->name;

		longest = max(longest, strlen(node_name__bare(name)));
		if (tree->nodes[node].parent >= 0)
			continue;
		column = add_column(before, share_width());
		strlcpy(column->node, name, sizeof(column->node));
		browse__format_title(tree, node, column->title, sizeof(column->title));
	}
	column = add_column(before, longest);
	strlcpy(column->title, "bottleneck", sizeof(column->title));
}
