/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SOURCE_H
#define __PERF_ANALYSIS_SOURCE_H

#include "analysis/tree/view.h"

/*
 * Where readings come from: counters, a recording, saved output or samples. All are read by one
 * loop, and nothing after it knows which it was.
 */

enum source_step {
	SOURCE__END,		/* for now: a live source is read again when it has more */
	SOURCE__NEXT,		/* a round with the same events and scopes as the last */
	SOURCE__NEW_RUN,	/* the same, and any intervals so far were of another run */
	SOURCE__WIDER,		/* of the same result in another shape, which the tally allows */
	SOURCE__OTHER,		/* it is of another result; the last, if tallied, is at its total */
};

/**
 * struct source - To be embedded in what has the state.
 * @next: Get a round. Returns an enum source_step, or -1 after printing an error.
 * @describe: Give a new result its model, events and places; and a metric that comes with them.
 *            It may change the request to suit. Returns 0, or -1 after printing an error.
 * @load: Copy the round's numbers, and note any gap in the view.
 */
struct source {
	int (*next)(struct source *source, struct view *view);
	int (*describe)(struct source *source, struct stat_result *result, struct request *request);
	void (*load)(struct source *source, struct view *view);
};

/**
 * struct reader - What to do with the rounds. The callbacks return nonzero to stop the reading.
 * @request: What to compute.
 * @tally: Keep sums and means. Otherwise each round is final.
 * @means: A final round is replaced by the means of the runs that were tallied before it.
 * @round: Optional: takes each evaluated round.
 * @result: Optional: takes the total of a tallied result that another one follows.
 */
struct reader {
	struct request request;
	bool tally, means;
	int (*round)(struct reader *reader, struct view *view);
	int (*result)(struct reader *reader, struct view *view);
};

/* Read all that the source has. Returns 0, a callback's status, or as view__prepare() does. */
int source__read(struct source *source, struct reader *reader, struct view *view);

/* Give the view a new result, with events and metrics and no counts yet. */
int source__shape(struct source *source, const struct request *request, struct view *view);

#endif /* __PERF_ANALYSIS_SOURCE_H */
