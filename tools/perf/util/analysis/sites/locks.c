// SPDX-License-Identifier: GPL-2.0
#include "analysis/sites/locks.h"

#include <stdlib.h>

#include "analysis/base/alloc.h"
#include "analysis/path/path.h"
#include "analysis/path/spans.h"
#include "analysis/profile/profile.h"
#include "analysis/trace/trace.h"

#define MAX_LOCKS	3
/* Of the elapsed time. */
#define MIN_HELD	0.05

static void add_waits(struct contended_lock *lock, const struct spans *spans)
{
	struct profile profile = { .stacks = spans->trace->stacks };

	for (int i = 0; i < spans->trace->nr_threads; i++) {
		for (int j = 0; j < spans->threads[i].nr; j++) {
			const struct span *span = &spans->threads[i].items[j];

			if (span->state != SPAN__BLOCKED || span->object != lock->object)
				continue;
			profile__add_parts(&profile, spans->trace, &(struct part){
				.start = span->start, .end = span->end,
				.ns = span->end - span->start, .thread = i,
				.stack = span->stack, .object = span->object,
				.waits = 1, .node = WALL__LOCK, .flags = PART__IN_CALL,
			}, 1);
		}
	}
	profile__for_each_entry(&profile)
		sites__add(&lock->taken, &profile, entry);
	sites__finish(&lock->taken, /*trace=*/NULL);
	profile__exit(&profile);
}

int contended_locks__find(struct contended_lock **locks, const struct spans *spans,
			  const struct profile *profile)
{
	double *held = must_alloc(spans->trace->nr_objects, sizeof(*held)), elapsed = 0;
	int nr = 0;

	*locks = NULL;
	profile__for_each_entry(profile) {
		elapsed += entry->weight;
		if (entry->flags & PART__HOLDING && entry->object &&
		    spans->trace->objects[entry->object].kind == OBJECT__LOCK)
			held[entry->object] += entry->weight;
	}

	while (nr < MAX_LOCKS) {
		struct contended_lock *lock;
		int worst = 0;

		for (int i = 1; i < spans->trace->nr_objects; i++) {
			if (held[i] > held[worst])
				worst = i;
		}
		if (!worst || held[worst] < MIN_HELD * elapsed)
			break;
		held[worst] = 0;

		lock = array__add(*locks, nr);
		lock->object = worst;
		add_waits(lock, spans);
		profile__for_each_entry(profile) {
			if (entry->flags & PART__HOLDING && entry->object == worst)
				sites__add(&lock->held, profile, entry);
		}
		sites__finish(&lock->held, /*trace=*/NULL);
	}
	free(held);
	return nr;
}

void contended_locks__delete(struct contended_lock *locks, int nr)
{
	for (int i = 0; i < nr; i++) {
		sites__exit(&locks[i].taken);
		sites__exit(&locks[i].held);
	}
	free(locks);
}
