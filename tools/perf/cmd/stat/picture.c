// SPDX-License-Identifier: GPL-2.0
/* --svg with --locate or a comparison: the whole story, in chapters. */
#include <stdlib.h>

#include "analysis/base/secrets.h"
#include "analysis/core/call-tree.h"
#include "analysis/profile/recording.h"
#include "analysis/sites/location.h"
#include "cmd/stat/session.h"
#include "util/format.h"

/* Narrower boxes have no room for a name, and their towers would leave most of the graph empty. */
#define MIN_BOX_PERCENT 2

/* One for text, whatever the session prints. It only borrows the command. */
static struct printer start_text(const struct analysis_session *s, struct story *story)
{
	struct printer p = {
		.out = story__start_text(story),
		.layout = LAYOUT__TREE,
		.all = s->printer.all,
		.can_rerun = s->printer.can_rerun,
		.no_precise = s->printer.no_precise,
		.locates = s->printer.locates,
		.command = s->printer.command,
	};

	p.command.masked = true;
	return p;
}

static void tell_change(struct analysis_session *s, struct story *story)
{
	struct printer p = start_text(s, story);
	char *name = secrets__mask_line(s->baseline_name);

	comparison__print(&s->comparison, name, &p);
	free(name);
	story__end_text(story, "The change");
}

static void tell_findings(struct analysis_session *s, struct story *story)
{
	struct printer p = start_text(s, story);
	const struct location *l = s->printer.location;
	bool doubted = false;

	printer__findings(&p, &s->view);
	for (int i = 0; l && i < l->nr_notes; i++)
		doubted |= l->notes[i].verdict != VERDICT__OK;
	if (!ftell(p.out) && !doubted)
		fputs(" Nothing speaks against these numbers.\n", p.out);
	story__end_text(story, "Findings");
}

static void tell_stacks(struct recording *rec, struct story *story)
{
	struct request request = { .wall_clock = true, .lenient = true };
	struct call_tree stacks = {};
	struct view boxes = {};

	if (!recording__stacks(rec, &request, MIN_BOX_PERCENT, &stacks, &boxes))
		story__flame(story, "The flame graph", boxes.topdown, &stacks);
	view__exit(&boxes);
	call_tree__exit(&stacks);
}

static void tell_lines(struct analysis_session *s, struct story *story)
{
	struct printer p = start_text(s, story);

	print_location(&p, s->printer.location);
	story__end_text(story, "The lines");
}

static void tell_advice(struct analysis_session *s, struct story *story)
{
	struct printer p = start_text(s, story);

	printer__advice(&p, &s->view);
	story__end_text(story, "What helps");
}

int analysis_session__tell(struct analysis_session *s, const struct function_diff *changes)
{
	const char *title = s->printer.command.title ?: "saved counts";
	const struct location *l = s->printer.location;
	struct story story;

	story__start(&story, s->baseline.result ? "What changed in %.*s" :
		     "Where the time of %.*s goes", format__cut(title, 80), title);
	if (s->baseline.result)
		tell_change(s, &story);
	if (l)
		tell_lines(s, &story);
	if (changes)
		story__changes(&story, changes);
	else
		tell_advice(s, &story);
	story__trees(&story, "The time", s->view.wall, s->baseline.wall);
	if (l && l->spans)
		story__lanes(&story, "The timeline", l->spans, l->path, &l->regions);
	story__trees(&story, "The top-down tree", view__counted(&s->view),
		     view__counted(&s->baseline));
	tell_findings(s, &story);
	if (l && l->trace)
		tell_stacks(s->recording, &story);
	return story__write(&story, s->options->svg);
}
