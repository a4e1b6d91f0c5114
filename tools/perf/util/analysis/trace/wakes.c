// SPDX-License-Identifier: GPL-2.0
/*
 * As a rule no record says when a thread was woken, so its wait for a CPU would pass for blocking.
 * schedstat has the sum of those waits, a little later.
 */
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/trace/trace.h"

/* A switch-in that has no wake-up yet: the most that it can have waited, and if it timed out. */
struct undated {
	u64 *result, room, since_deadline;
};

struct sleeper {
	const struct trace_entry *change;	/* of its state, the last */
	u64 earliest, deadline, woken;		/* for the end of its wait */
	bool sleeps;
	bool has_delay;
	double delay;		/* how much of schedstat's is accounted for */
	double traced;		/* what the scheduler's wake-ups add to that */
	struct undated *undated;
	int nr_undated;
};

/* Without schedstat, a wait that timed out is still known to have ended then. */
static void date_by_deadlines(struct sleeper *s)
{
	for (int i = 0; i < s->nr_undated; i++)
		*s->undated[i].result = s->undated[i].since_deadline;
	s->nr_undated = 0;
}

/* Share out the delay that no preemption explains, among the waits since the last reading. */
static void take_delay(struct sleeper *s, double total)
{
	double excess = max(total - s->delay - s->traced, 0.0), room = 0, part;

	s->delay = max(s->delay, min(s->delay + s->traced, total));
	s->traced = 0;
	if (!s->has_delay) {
		date_by_deadlines(s);
		s->has_delay = true;
		s->delay = total;
		return;
	}
	for (int i = 0; i < s->nr_undated; i++)
		room += min_t(double, s->undated[i].room, excess);
	part = room > excess ? excess / room : 1;
	for (int i = 0; i < s->nr_undated; i++)
		*s->undated[i].result = 1 + (u64)(min_t(double, s->undated[i].room, excess) * part);
	s->nr_undated = 0;
	/* A thread that is moved while it waits has a part of that wait counted early. */
	s->delay += s->change->type == TRACE__SWITCH_IN ? excess : room * part;
}

static void switch_in(struct sleeper *s, const struct trace_entry *in, u64 *result)
{
	const struct trace_entry *last = s->change;
	struct undated *wait;

	if (last->type == TRACE__FOLDED || in->value) {
		*result = in->value;
		s->has_delay = false;
	} else if (last->type != TRACE__BLOCKED && (last->type != TRACE__FOUND || last->value)) {
		s->delay += last->type == TRACE__SWITCH_IN ? 0 : in->time - last->time;
	} else if (s->woken) {
		*result = 1 + in->time - s->woken;
		s->traced += in->time - s->woken;
	} else {
		wait = array__add(s->undated, s->nr_undated);
		wait->result = result;
		wait->room = in->time - s->earliest;
		if (s->deadline >= s->earliest && s->deadline < in->time)
			wait->since_deadline = 1 + in->time - s->deadline;
		if (s->sleeps && wait->since_deadline)
			wait->room = in->time - s->deadline;
	}
}

static void take_event(struct sleeper *s, const struct trace_entry *event, u64 *result)
{
	switch (event->type) {
	case TRACE__POLL:
		s->earliest = event->time;
		s->deadline = event->value;
		s->sleeps = event->kind == WAIT__SLEEP;
		return;
	case TRACE__WAKE:
		s->woken = s->woken ?: event->time;
		return;
	case TRACE__DELAY:
		if (s->change)
			take_delay(s, event->value);
		return;
	case TRACE__SWITCH_IN:
		if (s->change)
			switch_in(s, event, result);
		break;
	case TRACE__FORK:
		s->has_delay = true;
		break;
	case TRACE__FOUND:
	case TRACE__PREEMPTED:
	case TRACE__BLOCKED:
	case TRACE__FOLDED:
		break;
	default:
		return;
	}
	s->change = event;
	s->earliest = event->time;
	s->deadline = 0;
	s->woken = 0;
}

u64 *trace__date_wakes(const struct trace *trace)
{
	struct sleeper *sleepers = must_alloc(trace->nr_threads, sizeof(*sleepers));
	u64 *results = must_alloc(trace->nr_events, sizeof(*results));

	/* Switches that are made up from /proc have the waits for a CPU already. */
	for (int i = 0; i < trace->nr_events && !trace->polled; i++) {
		const struct trace_entry *event = &trace->events[i];

		if (event->thread >= 0)
			take_event(&sleepers[event->thread], event, &results[i]);
	}
	for (int i = 0; i < trace->nr_threads; i++) {
		date_by_deadlines(&sleepers[i]);
		free(sleepers[i].undated);
	}
	free(sleepers);
	return results;
}
