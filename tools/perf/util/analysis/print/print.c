// SPDX-License-Identifier: GPL-2.0
/* The choice of a format, and the words around any of them: findings, problems and notes. */
#include "analysis/print/print.h"

#include <stdarg.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/core/checks.h"
#include "analysis/core/result.h"
#include "analysis/tree/topdown.h"
#include "analysis/tree/view.h"
#include "util/format.h"
#include "util/nearest.h"
#include "util/strbuf.h"

#define MAX_NAME 120
#define NO_MODEL "The counts do not say which CPU they are from."

void printer__view(struct printer *p, const struct view *view)
{
	static void (*const formats[][PRINT__JSON + 1])(struct printer *, const struct view *) = {
		[LAYOUT__COUNTS] = { print_counts, print_counts, print_counts },
		[LAYOUT__FLAT] = { print_flat, print_flat, print_flat },
		[LAYOUT__TREE] = { print_tree_text, print_tree_csv, print_tree_json },
		[LAYOUT__FUNCTIONS] = { print_functions, print_tree_csv, print_tree_json },
	};

	formats[p->layout][p->format](p, view);
	fflush(p->out);
}

void printer__beneath(struct printer *p, const struct view *view)
{
	if (p->format == PRINT__TEXT && !readings__is_interval(&view->result->readings))
		print_ladders(p, &view->result->readings);
	printer__findings(p, view);
}

void printer__exit(struct printer *p)
{
	command__exit(&p->command);
	for (int i = 0; i < p->shown.nr; i++)
		free((char *)p->shown.items[i].cgroup);
	findings__exit(&p->shown);
}

/* Without @first, as one line that starts with @rest. */
static __printf(4, 0) void print_clean(FILE *out, const char *first, const char *rest,
				       const char *format, va_list args)
{
	char *text;

	if (vasprintf(&text, format, args) < 0)
		out_of_memory();
	if (first)
		format__wrap(out, first, rest, format__clean(text));
	else
		fprintf(out, "%s%s\n", rest, format__clean(text));
	free(text);
}

void fprint_line(FILE *out, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_clean(out, NULL, "", format, args);
	va_end(args);
}

void fprint_wrapped(FILE *out, const char *first, const char *rest, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_clean(out, first, rest, format, args);
	va_end(args);
}

void printer__note(const struct printer *p, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (p->format == PRINT__TEXT)
		print_clean(p->out, " ", "   ", format, args);
	else
		print_clean(stderr, NULL, "# ", format, args);
	va_end(args);
}

char *name__elide(char *name)
{
	char *end = name + strlen(name);

	if (end - name <= MAX_NAME)
		return name;
	for (end -= MAX_NAME * 2 / 3 - 3; (*end & 0xc0) == 0x80;)
		end++;
	memmove(mempcpy(name + format__cut(name, MAX_NAME / 3), "...", 3), end, strlen(end) + 1);
	return name;
}

void printer__title(const struct printer *p, const struct stat_result *result)
{
	fputs("\n Performance counter stats for ", p->out);
	format__lines(p->out, p->command.title ?: "'saved counts'");
	if (result->readings.runs > 1)
		fprintf(p->out, " (%d runs)", result->readings.runs);
	fputs(":\n\n", p->out);
}

void printer__bar(const struct printer *p, double percent, int width)
{
	for (int i = 0; i < width; i++)
		fputc(percent * width / 100 >= i + 0.5 ? '#' : '.', p->out);
}

void print_model_needed(const char *problem)
{
	struct strbuf names = STRBUF_INIT;

	fprintf(stderr, "%s Give --cpu-model a CPUID, such as GenuineIntel-6-5E-3, or one of:\n",
		problem);
	cpu_model__list(&names);
	format__wrap(stderr, "  ", "  ",
		     names.len ? names.buf + 1 : "(none: perf was built without its tables)");
	strbuf_release(&names);
}

void printer__problem(struct printer *p, const struct view *view)
{
	const struct cpu_model *model;

	if (view->problem == p->problem || !view->result)
		return;
	p->problem = view->problem;
	model = &view->result->readings.model;
	if (view->problem == VIEW__UNKNOWN_METRIC) {
		fprintf(stderr, "Cannot find metric or group `%s'\n", view->unknown_metric);
		if (model->name)
			nearest__print_metrics(view->unknown_metric, model->metrics, stderr);
		else
			print_model_needed(NO_MODEL);
	} else if (view->problem == VIEW__NO_TREE) {
		if (*model->id)
			fprintf(stderr, "perf has no top-down metrics for %s.\n", model->id);
		print_model_needed(*model->id ? "Is it another CPU?" : NO_MODEL);
	} else if (view->problem == VIEW__NO_CAUSES) {
		fprintf(stderr,
			"# --bottlenecks: perf has no tma_bottleneck_* metrics for %s, so there is only the tree\n",
			model->name);
	}
}

char *printer__message(const struct printer *p, const struct finding *finding)
{
	char *message = finding__message(finding, p->can_rerun);
	struct strbuf text = STRBUF_INIT;
	struct command command = p->command;

	/* Text has the command among the advice, where no line break can fall in it. */
	if (finding->check != CHECK__MOSTLY_WAITING || p->format == PRINT__TEXT)
		return message;
	strbuf_addf(&text, "%s The stacks at which it sleeps:", message);
	/* CSV and JSON are kept and collected. */
	command.masked = true;
	command__repeat(&command, &text, PRINT__RECORD_SLEEPS, /*stat=*/false);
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

static void print_finding(struct printer *p, const struct finding *finding, bool interval)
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
				print_finding(p, &findings->items[i], interval);
		}
	}
	/* A screen that is redrawn keeps the latest, a line each. */
	for (int i = max(0, p->shown.nr - PRINT__KEPT_FINDINGS);
	     interval && p->columns && i < p->shown.nr; i++)
		fprintf(p->out, "# %.*s\n", format__cut(p->shown.items[i].text, p->columns - 3),
			p->shown.items[i].text);
	fflush(p->out);
}
