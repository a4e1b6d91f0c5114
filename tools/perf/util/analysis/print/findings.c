// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/core/checks.h"
#include "analysis/core/result.h"
#include "analysis/print/print.h"
#include "analysis/tree/topdown.h"
#include "analysis/tree/view.h"
#include "strbuf.h"
#include "util/format.h"

char *printer__message(const struct printer *p, const struct finding *finding)
{
	char *message = finding__message(finding, p->can_rerun);
	struct strbuf text = STRBUF_INIT;

	/* Text has the command among the advice, where no line break can fall in it. */
	if (finding->check != CHECK__MOSTLY_WAITING || p->format == PRINT__TEXT)
		return message;
	strbuf_addf(&text, "%s The stacks at which it sleeps:", message);
	command__repeat(&p->command, &text, PRINT__RECORD_SLEEPS, /*stat=*/false);
	free(message);
	return strbuf_detach(&text, NULL);
}

/* The order of printing: notes, invalid counts, what they withhold, and then suspect values. */
static int rank(const struct finding *finding)
{
	if (finding->verdict == VERDICT__OK)
		return 0;
	if (finding->check == CHECK__WITHHELD)
		return 2;
	return finding->verdict == VERDICT__SUSPECT ? 3 : 1;
}

/* A doubt about a node or a scope that the text does not show would only puzzle. */
static bool is_out_of_sight(const struct printer *p, const struct topdown *topdown,
			    const struct finding *finding)
{
	if (!topdown || p->all || p->format != PRINT__TEXT || p->layout == LAYOUT__FLAT ||
	    p->layout == LAYOUT__COUNTS)
		return false;
	if (finding->check == CHECK__SHORT_RUN) {
		struct topdown_row busiest = topdown__busiest(topdown);

		return row__outcome(&busiest)->cycles >= CHECKS__MIN_CYCLES;
	}
	if (finding->more ||
	    (finding->check != CHECK__NODE_RANGE && finding->check != CHECK__OVERSHOOT))
		return false;
	for (const struct topdown_tree *tree = topdown->trees;
	     tree < topdown->trees + topdown->nr_trees; tree++) {
		for (int node = 0; node < tree->nr_nodes; node++) {
			if (tree->nodes[node].metric == finding->metric)
				return tree->nodes[node].skipped ||
				       !topdown__is_shown(tree, node, finding->scope);
		}
	}
	return false;
}

/* Remember a finding of an interval. False if one like it was there before. */
static bool remember(struct printer *p, const struct finding *finding, const char *line)
{
	struct finding *copy = findings__add(&p->shown, *finding);

	if (!copy)
		return false;
	copy->cgroup = must_strdup(finding->cgroup ?: "");
	copy->text = must_strdup(line);
	return true;
}

static void print_one(struct printer *p, const struct finding *finding, bool interval)
{
	char *message = printer__message(p, finding);
	char *line = must_printf("%s [%s]: %s",
				 finding->verdict ? verdict__name(finding->verdict) : "note",
				 check__name(finding->check), message);

	format__clean(line);
	if (interval && p->columns) {
		remember(p, finding, line);
	} else if (!interval && p->format == PRINT__TEXT) {
		format__wrap(p->out, " ", "   ", line);
		fputc('\n', p->out);
	} else if (!interval || finding->verdict == VERDICT__INVALID ||
		   remember(p, finding, line)) {
		fprintf(p->format == PRINT__TEXT ? p->out : stderr, "# %s\n", line);
	}
	free(line);
	free(message);
}

void printer__findings(struct printer *p, const struct view *view)
{
	const struct findings *findings = &view->result->findings;
	bool interval = readings__is_interval(&view->result->readings);

	if (p->format != PRINT__TEXT && findings->nr)
		fflush(p->out);
	for (int pass = 0; pass < 4; pass++) {
		for (int i = 0; i < findings->nr; i++) {
			if (rank(&findings->items[i]) == pass &&
			    !is_out_of_sight(p, view->topdown, &findings->items[i]))
				print_one(p, &findings->items[i], interval);
		}
	}
	/* A screen that is redrawn keeps the latest, a line each. */
	for (int i = max(0, p->shown.nr - PRINT__KEPT_FINDINGS);
	     interval && p->columns && i < p->shown.nr; i++)
		fprintf(p->out, "# %.*s\n", format__cut(p->shown.items[i].text, p->columns - 3),
			p->shown.items[i].text);
	fflush(p->out);
}
