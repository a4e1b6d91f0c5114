// SPDX-License-Identifier: GPL-2.0
#include "cmd/samples/report-locate.h"

#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/print/print.h"
#include "analysis/profile/recording.h"
#include "analysis/sites/location.h"
#include "cmd/samples/report-advice.h"
#include "cmd/stat/locate.h"
#include "cmd/stat/picture.h"
#include "cmd/stat/session.h"

static int make_tree(struct view *view, const struct wall_times *times)
{
	struct request request = { .wall_clock = true, .by_scope = true };
	struct readings *r = view__renew(view);

	readings__add_wall_times(r);
	*array__add(r->scopes, r->nr_scopes) = place__whole();
	readings__alloc(r);
	readings__set_wall_times(r, /*scope=*/0, times);
	r->seconds = wall_times__elapsed(times) / NSEC_PER_SEC;
	if (view__prepare(view, &request))
		return -1;
	view__finish(view, /*means=*/false);
	return 0;
}

int report_locate__print(struct analysis_session *s, const struct recording *rec)
{
	struct printer *p = &s->printer;
	struct locate locate = { .rec = *rec };
	struct location *location = &locate.location;
	int status = 0;

	if (!rec->trace) {
		advise_on_waits(&p->command, "The recording has no trace to find the sites in.");
		return -1;
	}
	if (rec->spans && make_tree(&s->view, &rec->path.times))
		return -1;

	location__init(location, rec);
	p->layout = LAYOUT__TREE;
	p->location = location;
	p->locates = true;
	if (rec->spans) {
		location__explain(location, &s->view.result->findings);
		printer__view(p, &s->view);
	}
	if (p->format == PRINT__TEXT)
		print_location(p, location);
	else if (!p->location_printed)
		print_location_line(p, location);
	s->locate = &locate;
	if (s->options->svg)
		status = analysis_session__tell(s, /*changes=*/NULL);
	s->locate = NULL;
	location__exit(location);
	return status;
}
