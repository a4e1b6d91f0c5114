// SPDX-License-Identifier: GPL-2.0
/* Merges the threads' spans by time, with a heap that has the next change of each. */
#include "analysis/path/timeline.h"

/* Put @change where a heap of @nr has a hole. */
static void sink(struct change *heap, int nr, int hole, struct change change)
{
	for (int child = 2 * hole + 1; child < nr; child = 2 * hole + 1) {
		if (child + 1 < nr && heap[child + 1].time < heap[child].time)
			child++;
		if (change.time <= heap[child].time)
			break;
		heap[hole] = heap[child];
		hole = child;
	}
	heap[hole] = change;
}

void timeline__sweep(const struct timeline *tl, u64 start, u64 end,
		     void (*take)(void *data, const struct change *change), void *data)
{
	struct change *heap = must_alloc(tl->nr_threads, sizeof(*heap));
	int nr = 0;

	for (int thread = 0; thread < tl->nr_threads; thread++) {
		struct span *span = spans__before(&tl->spans, thread, start) ?:
				    tl->spans.threads[thread].items;

		if (span && span->end >= start)
			heap[nr++] = (struct change){ max(span->start, start), NULL, span, thread };
	}
	for (int i = nr / 2 - 1; i >= 0; i--)
		sink(heap, nr, i, heap[i]);
	while (nr && heap->time <= end) {
		struct change change = *heap;
		struct change next = { .left = change.entered, .thread = change.thread };

		if (!next.left) {
			next = heap[--nr];
		} else {
			next.time = next.left->end;
			if (next.left != timeline__last(tl, next.thread))
				next.entered = next.left + 1;
		}
		sink(heap, nr, 0, next);
		take(data, &change);
	}
	free(heap);
}
