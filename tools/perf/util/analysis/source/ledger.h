/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_LEDGER_H
#define __PERF_ANALYSIS_LEDGER_H

#include "analysis/base/index.h"
#include "analysis/core/wall-times.h"
#include "util/synthetic-events.h"

struct evsel;
struct wall_call;
struct wall_event;
struct wall_stretch;

/*
 * What 'perf record --wall-clock' adds to a recording of cpu-clock: the elapsed time as the engine
 * divided it, and the stacks at which threads waited. Both are samples of dummy events, whose raw
 * data is a struct ledger_entry, so any perf can read the file.
 *
 *   wall_times  A thread's share of the elapsed time, in one state during LEDGER__WINDOW. That is
 *               the period. Those of thread -1 are the totals, one for each enum wall_time.
 *   wall_waits  A stack, with the registers that an unwinder starts from. Its period is the sum of
 *               the waits in it, and it comes before the times that refer to it.
 *
 * Whose wait it was is known only at the end, so they are written then, each with the time at which
 * it happened. The recording therefore has no PERF_RECORD_FINISHED_ROUND.
 */

#define LEDGER__TIMES	"wall_times"
#define LEDGER__WAITS	"wall_waits"
/* In nanoseconds. */
#define LEDGER__WINDOW	20000000

/**
 * struct ledger_entry - The raw data of a sample.
 * @state: An enum wall_time, as in struct wall_stretch. For a stack, that of its longest wait.
 * @stack: The number of the stack, from 1; or 0 for none.
 * @length: For how many nanoseconds the thread was in that state.
 */
struct ledger_entry {
	u32 state, stack, length;
};

/* Is it one of the two events? */
bool evsel__is_ledger(struct evsel *evsel, const char *name);

/* Give such an event its sample type, whatever the options made of it. */
void evsel__config_ledger(struct evsel *evsel);

/**
 * struct ledger - Set @stack_size, and zero the rest.
 * @stack_size: How much of a stack to copy.
 * @items: Private, as are all that follow.
 * @nr_items: Private.
 * @item_index: Private.
 * @stacks: Private.
 * @nr_stacks: Private.
 * @stack_index: Private.
 * @stack_bytes: Private.
 * @code: Private.
 */
struct ledger {
	u32 stack_size;
	struct ledger_item *items;
	int nr_items;
	struct index item_index;
	struct ledger_stack *stacks;
	int nr_stacks;
	struct index stack_index;
	size_t stack_bytes;
	struct code_ranges *code;
};

/* The callbacks of a struct wall_target, whose data is the ledger. */
void ledger__polled(void *ledger, struct wall_event *poll, const struct wall_call *call);
void ledger__charge(void *ledger, const struct wall_stretch *stretch);

/* Write the samples of the two events in @evlist. Returns 0, or the first error of @write. */
int ledger__write(struct ledger *ledger, const struct wall_times *totals, struct evlist *evlist,
		  const struct perf_tool *tool, perf_event__handler_t write);
void ledger__exit(struct ledger *ledger);

#endif /* __PERF_ANALYSIS_LEDGER_H */
