// SPDX-License-Identifier: GPL-2.0
/* Keeps a trace small. */
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/trace/trace.h"

/* The type of an event that is on its way out. */
#define DROPPED		0xff
/* A thread with fewer short waits than this is no part of a flood. */
#define MIN_FLOOD	32
/* With fewer cells than this, their starts say too little of the run. */
#define MIN_CELLS	8

struct switcher {
	struct trace_entry *out, *in;	/* its last switches */
	struct trace_entry *fold;	/* if @in has ended one, which may yet grow */
	int nr_short;
	bool is_folded, has_delay;
};

static bool is_sample(const struct trace_entry *event)
{
	return event->type == TRACE__SAMPLE || event->type == TRACE__COUNTER ||
	       event->type == TRACE__FAULT || event->type == TRACE__IN_KERNEL;
}

/* Returns how many samples are left. */
static int compact(struct trace *trace)
{
	int nr = 0, nr_samples = 0;

	for (int i = 0; i < trace->nr_events; i++) {
		nr_samples += is_sample(&trace->events[i]);
		if (trace->events[i].type != DROPPED)
			trace->events[nr++] = trace->events[i];
	}
	trace->nr_events = nr;
	return nr_samples;
}

/* schedstat's sums mean nothing once waits are missing, so each wait gets its own part first. */
static void store_wakes(struct trace *trace)
{
	struct switcher *threads = must_alloc(trace->nr_threads, sizeof(*threads));
	u64 *queued = trace__date_wakes(trace);

	for (int i = trace->nr_events - 1; i >= 0; i--) {
		struct trace_entry *event = &trace->events[i];

		if (event->type == TRACE__SWITCH_IN && threads[event->thread].has_delay)
			event->value = queued[i] ?: 1;
		if (event->type != TRACE__DELAY)
			continue;
		/* The last is what later ones are compared with. */
		if (threads[event->thread].has_delay)
			event->type = DROPPED;
		threads[event->thread].has_delay = true;
	}
	free(queued);
	free(threads);
}

/* Returns whether it is kept only because the start of a cell shows it. */
static bool end_switch(struct switcher *s, struct trace_entry *in, u8 kind)
{
	struct trace_entry *out = s->out;
	bool was_folded = out->type == TRACE__FOLDED;
	bool floods = was_folded ||
		      (!thin__is_long(kind, in->time - out->time) && ++s->nr_short >= MIN_FLOOD);

	if (!floods || (!was_folded && thin__shows(kind, out->time))) {
		s->fold = NULL;
		return floods;
	}
	s->nr_short = MIN_FLOOD;
	if (s->fold && !thin__is_long(kind, out->time - s->in->time)) {
		s->fold->value += out->time - s->in->time + out->value;
		s->in->type = DROPPED;
		out->type = DROPPED;
	} else {
		s->fold = out;
		out->type = TRACE__FOLDED;
		out->kind = kind;
	}
	return false;
}

/* Returns how many short waits are left, that longer cells would halve. */
static int fold_switches(struct trace *trace, u8 kind)
{
	struct switcher *threads = must_alloc(trace->nr_threads, sizeof(*threads));
	struct trace_entry *end = trace->events + trace->nr_events;
	int nr_shown = 0;

	for (struct trace_entry *event = trace->events; event < end; event++) {
		struct switcher *s = &threads[max(event->thread, 0)];

		if (event->type == TRACE__SWITCH_IN) {
			if (s->out)
				nr_shown += end_switch(s, event, kind);
			else
				s->fold = NULL;
			s->in = event;
			s->out = NULL;
		} else if (event->type == TRACE__BLOCKED || event->type == TRACE__PREEMPTED ||
			   event->type == TRACE__FOLDED) {
			s->out = event;
		} else if (event->type == TRACE__EXEC || event->type == TRACE__PROBED) {
			s->fold = NULL;
		}
	}
	for (struct trace_entry *event = trace->events; event < end; event++) {
		struct switcher *s = &threads[max(event->thread, 0)];

		if (event->type == TRACE__FOLDED || event->type == TRACE__SWITCH_IN)
			s->is_folded = event->type == TRACE__FOLDED;
		else if (event->thread >= 0 && s->is_folded && event->type != TRACE__COUNTER &&
			 (is_sample(event) || event->type == TRACE__POLL ||
			  event->type == TRACE__WAKE))
			event->type = DROPPED;
	}
	free(threads);
	return nr_shown;
}

/*
 * Keep one sample in @factor, of each thread and event. It is the one that fills that many periods,
 * so none is favoured.
 */
static void merge_samples(struct trace *trace, int factor)
{
	struct stream {
		int thread, type, counter;
		int nr, passed;
		u64 total, owed;
		struct trace_entry *kept;
	} *streams = NULL;
	struct index index = {};
	int nr = 0;

	for (int pass = 0; pass < 2; pass++) {
		for (int i = 0; i < trace->nr_events; i++) {
			struct trace_entry *event = &trace->events[i];
			struct stream key = {
				.thread = event->thread, .type = event->type,
				.counter = event->object,
			};
			struct stream *s;
			int found;

			if (!is_sample(event))
				continue;
			found = index__findnew(&index, streams, nr, &key, nr);
			s = &streams[found];
			if (!pass) {
				s->total += event->value;
				s->nr++;
				continue;
			}
			s->owed += event->value;
			/* Faults and calls have no period, and are just counted. */
			if (s->kept && (s->total ? s->owed < s->total / s->nr * factor :
						   ++s->passed % factor)) {
				event->type = DROPPED;
				continue;
			}
			event->value = s->owed;
			s->owed = 0;
			s->kept = event;
		}
	}
	for (int i = 0; i < nr; i++)
		streams[i].kept->value += streams[i].owed;
	free(streams);
	index__exit(&index);
}

void trace__thin(struct trace *trace, int limit)
{
	int nr_samples, kind = 1;
	u64 elapsed;

	if (trace->nr_events <= limit)
		return;
	trace->thinned = true;
	elapsed = trace->events[trace->nr_events - 1].time - trace->events->time;
	for (int i = 0; i < trace->nr_events; i++) {
		if (trace->events[i].type == TRACE__FOLDED)
			kind = max_t(int, kind, trace->events[i].kind);
	}
	store_wakes(trace);
	nr_samples = compact(trace);
	/* The samples may have a quarter of the room, however many switches there are. */
	while (trace->nr_events - nr_samples + min(nr_samples, limit / 4) > limit) {
		int nr_shown = fold_switches(trace, kind);

		nr_samples = compact(trace);
		/* Longer cells help only if the short waits are much of what is left. */
		if (elapsed >> thin__cell_bits(kind + 1) >= MIN_CELLS &&
		    nr_shown > (trace->nr_events - nr_samples) / 8)
			kind++;
		else if (kind / THIN__LONGER < THIN__MAX_LONGER)
			kind += THIN__LONGER;
		else
			break;
	}
	if (trace->nr_events > limit) {
		int room = max(limit - (trace->nr_events - nr_samples), limit / 4) ?: 1;

		merge_samples(trace, nr_samples / room + 1);
		compact(trace);
	}
}
