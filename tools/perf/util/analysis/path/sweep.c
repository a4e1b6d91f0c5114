// SPDX-License-Identifier: GPL-2.0
/* Merges the threads' spans by time, with a heap that has the next change of each. */
#include "analysis/path/timeline.h"

/* Put @change where the heap has a hole. */
static void sink(struct sweep *sweep, int hole, struct change change)
{
	struct change *heap = sweep->heap;

	for (int child = 2 * hole + 1; child < sweep->nr; child = 2 * hole + 1) {
		if (child + 1 < sweep->nr && heap[child + 1].time < heap[child].time)
			child++;
		if (change.time <= heap[child].time)
			break;
		heap[hole] = heap[child];
		hole = child;
	}
	heap[hole] = change;
}

void sweep__init(struct sweep *sweep, const struct timeline *tl, u64 start)
{
	int nr_threads = tl->spans.trace->nr_threads;

	*sweep = (struct sweep){ .tl = tl, .heap = must_alloc(nr_threads, sizeof(*sweep->heap)) };
	for (int thread = 0; thread < nr_threads; thread++) {
		struct span *span = spans__before(&tl->spans, thread, start);

		span = span ?: tl->spans.threads[thread].items;
		if (span && span->end >= start)
			sweep->heap[sweep->nr++] = (struct change){
				.time = max(span->start, start), .entered = span, .thread = thread,
			};
	}
	for (int i = sweep->nr / 2 - 1; i >= 0; i--)
		sink(sweep, i, sweep->heap[i]);
}

bool sweep__next(struct sweep *sweep, struct change *change)
{
	struct change next;

	if (!sweep->nr)
		return false;
	*change = *sweep->heap;
	if (change->entered) {
		next = (struct change){
			.time = change->entered->end, .left = change->entered,
			.thread = change->thread,
		};
		if (next.left != timeline__last(sweep->tl, next.thread))
			next.entered = next.left + 1;
	} else {
		next = sweep->heap[--sweep->nr];
	}
	sink(sweep, 0, next);
	return true;
}

void sweep__exit(struct sweep *sweep)
{
	free(sweep->heap);
}
