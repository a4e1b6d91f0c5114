// SPDX-License-Identifier: GPL-2.0
#include "analysis/source/source.h"

#include "analysis/core/result.h"

int source__shape(struct source *source, const struct request *request, struct view *view)
{
	struct request own = *request;
	int status;

	view__renew(view);
	status = source->describe(source, view->result, &own);
	if (!status)
		status = view__prepare(view, &own);
	if (!status)
		stat_result__prepare(view->result, /*checked=*/true);
	return status;
}

static int end_result(struct reader *reader, struct view *view)
{
	int status = reader->tally && reader->result ? reader->result(reader, view) : 0;

	if (!status)
		view__exit(view);
	return status;
}

int source__read(struct source *source, struct reader *reader, struct view *view)
{
	int step, status = 0;

	while (!status && (step = source->next(source, view)) != SOURCE__END) {
		if (step < 0)
			return step;
		if (step == SOURCE__NEW_RUN)
			view__end_run(view);
		if (step == SOURCE__OTHER && view->result)
			status = end_result(reader, view);
		if (!status && (step == SOURCE__WIDER || !view->result))
			status = source__shape(source, &reader->request, view);
		if (status)
			break;
		source->load(source, view);
		if (reader->tally) {
			view__evaluate(view);
			view__tally(view);
		} else {
			view__finish(view, reader->means);
		}
		status = reader->round ? reader->round(reader, view) : 0;
	}
	return status;
}
