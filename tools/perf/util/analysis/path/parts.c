// SPDX-License-Identifier: GPL-2.0
/*
 * From the time of spans to parts with stacks. A thread may be on the path only for moments, such
 * as while it holds a lock. So its time there is divided among just the samples that fell in them.
 */
#include <limits.h>
#include <math.h>

#include "analysis/path/timeline.h"

/* Folded time is like the shown time of 16 cells: one alone may have no wait of a rare kind. */
#define POOL_BITS	4
/* A flag of a group. */
#define OFF_PATH	0x100

static const u8 nodes[WAIT__MAX] = {
	[WAIT__SLEEP] = WALL__SLEEP,		[WAIT__TIMEOUT] = WALL__SLEEP,
	[WAIT__DISK] = WALL__DISK,		[WAIT__FILE_LOCK] = WALL__LOCK,
	[WAIT__MUTEX] = WALL__LOCK,		[WAIT__FUTEX] = WALL__LOCK,
	[WAIT__GIL] = WALL__LOCK,		[WAIT__OWN_PIPE] = WALL__PEER,
	[WAIT__OUTSIDE] = WALL__PEER,		[WAIT__PEER] = WALL__PEER,
	[WAIT__POLL] = WALL__PEER,		[WAIT__ACCEPT] = WALL__PEER,
};

/* Running time that shares its samples. */
struct group {
	int thread, command, object, flags;
	double ns, weight;
	struct part first;
};

struct divider {
	const struct timeline *tl;
	struct group *groups;
	int nr_groups;
	struct index index;
	/* A part for each tick, whose @ns is its weight and whose @waits is its group, for now. */
	struct part *ticks;
	int nr_ticks;
	/* The ticks that the path has. */
	const struct tick **taken;
	int nr_taken;
	struct index taken_index;
};

static struct part *add_part(struct draft *draft, int thread, const struct span *span, u64 start,
			     u64 end, int node)
{
	struct part *part = array__add(draft->path->parts, draft->path->nr_parts);

	*part = (struct part){
		.start = start, .end = end, .ns = end - start, .thread = thread,
		.stack = span->stack, .object = span->object, .command = span->command,
		.cpu = span->cpu, .node = node, .flags = span->stack ? PART__IN_CALL : 0,
	};
	return part;
}

static void take_stack(const struct timeline *tl, struct part *part)
{
	const struct tick *tick = ticks__nearest(&tl->lives[part->thread].ticks, part->start, 0,
						 UINT64_MAX);

	if (!tick || tick->command != part->command)
		return;
	part->stack = tick->stack;
	part->flags |= tick->kernel ? PART__IN_CALL : 0;
	if (part->node == WALL__RUNNING)
		part->node = tick->kernel ? WALL__KERNEL : WALL__USER;
}

struct part *draft__add(struct draft *draft, int thread, const struct span *span, u64 start,
			u64 end)
{
	struct part *part;

	if (span->probed)
		return NULL;
	if (span->state == SPAN__RUNNING)
		return add_part(draft, thread, span, start, end,
				span->folded ? FOLDED : WALL__RUNNING);
	if (span->state == SPAN__RUNNABLE) {
		part = add_part(draft, thread, span, start, end, WALL__RUNNABLE);
		if (span != draft->tl->spans.threads[thread].items &&
		    span[-1].state == SPAN__RUNNING)
			take_stack(draft->tl, part);
		return part;
	}
	part = add_part(draft, thread, span, start, end, nodes[span->kind] ?: WALL__BLOCKED);
	part->flags = PART__IN_CALL | (span->kind == WAIT__ACCEPT ? PART__IDLE : 0);
	part->samples = span->polled;
	/* Of the pieces of a wait, the one that has its middle counts it. */
	part->waits = 2 * start <= span->start + span->end && 2 * end > span->start + span->end;
	/* Until draft__divide(), this tells it from other waits of no known cause. */
	if (span->kind == WAIT__HIDDEN)
		part->node = WALL__HIDDEN;
	return part;
}

void draft__add_teardown(struct draft *draft, int thread, u64 start, u64 end)
{
	const struct span *last = timeline__last(draft->tl, thread);
	const struct life *life = &draft->tl->lives[thread];
	/*
	 * To take a process apart takes less than it took to build, but a loaded machine stretches
	 * that. A longer silence is a set-user-ID program, which gets an exit record too.
	 */
	bool hidden = end - last->end > 4 * FAR + 4 * life->ran;
	struct part *part = add_part(draft, thread, last, start, end,
				     hidden ? WALL__HIDDEN : WALL__KERNEL);

	part->stack = life->fork;
	part->flags = PART__IN_CALL;
}

void draft__add_gap(struct draft *draft, int thread, const struct span *wait, u64 start, u64 end)
{
	const struct timeline *tl = draft->tl;

	if (wait_kind__is_timer(wait->kind) || wait->outlasts)
		draft__add(draft, thread, wait, start, end)->waits = 1;
	else if (tl->lives[wait->waker].exited && timeline__last(tl, wait->waker)->end <= start)
		draft__add_teardown(draft, wait->waker, start, end);
	else
		add_part(draft, thread, wait, start, end, WALL__RUNNABLE);
}

/* Where time was folded, the short parts at the starts of the cells stand for all short ones. */
static void unfold(struct draft *draft)
{
	const u8 folds = draft->tl->folds;
	const int bits = thin__cell_bits(folds) + POOL_BITS;
	struct path *path = draft->path;
	struct pool {
		u64 number;
		double shown, rest, waits;
		bool folded;
	} *pools = NULL;
	struct index index = {};
	int nr = 0;

	for (int pass = 0; pass < 2; pass++) {
		for (int i = 0; i < path->nr_parts; i++) {
			struct part *part = &path->parts[i];
			struct pool key = { .number = part->start >> bits }, *pool;
			bool shown = part->node != FOLDED && thin__shows(folds, part->start);
			int found;

			if (part->node != FOLDED && thin__is_long(folds, part->end - part->start))
				continue;
			found = index__findnew(&index, pools, nr, &key, shown);
			pool = &pools[found];
			if (!pass) {
				*(shown ? &pool->shown : &pool->rest) += part->ns;
				pool->folded |= part->node == FOLDED;
			} else if (pool->folded && pool->shown) {
				double factor = shown ? 1 + pool->rest / pool->shown : 0;

				part->ns *= factor;
				pool->waits += part->waits * factor;
				part->waits = part->waits ? fmin(pool->waits, INT_MAX) : 0;
				pool->waits -= part->waits;
			}
			if (pass && part->node == FOLDED)
				part->node = WALL__RUNNING;
		}
	}
	index__exit(&index);
	free(pools);
}

static struct group *find_group(struct divider *d, const struct part *run, bool off_path)
{
	struct group key = {
		.thread = run->thread, .command = run->command,
		.object = off_path ? 0 : run->object,
		.flags = off_path ? OFF_PATH : run->flags & ~PART__GUESSED, .first = *run,
	};
	int found = index__findnew(&d->index, d->groups, d->nr_groups, &key, ns);

	return &d->groups[found];
}

/* Add running time with its ticks: first all on the path, and then the rest with those left. */
static void add_run(struct divider *d, const struct part *run, bool off_path)
{
	const struct ticks *ticks = &d->tl->lives[run->thread].ticks;
	struct group *group = find_group(d, run, off_path);
	int first = count_below(ticks->items, ticks->nr, time, run->start + 1);

	group->ns += run->ns;
	for (int i = first; i < ticks->nr && ticks->items[i].time <= run->end; i++) {
		const struct tick *tick = &ticks->items[i];
		int known = d->nr_taken;
		struct part *part;

		if ((tick->spins && run->flags & PART__SPUN_FOR) ||
		    index__intern(&d->taken_index, d->taken, d->nr_taken, &tick) < known)
			continue;
		part = array__add(d->ticks, d->nr_ticks);
		*part = *run;
		if (i > first)
			part->start = tick->time - (tick->time - tick[-1].time) / 2;
		if (i + 1 < ticks->nr && tick[1].time <= run->end)
			part->end = tick[1].time - (tick[1].time - tick->time) / 2;
		part->ns = tick->ns * run->ns / (run->end - run->start);
		part->stack = tick->stack;
		part->samples = 1;
		part->waits = group - d->groups;
		part->node = tick->kernel ? WALL__KERNEL : WALL__USER;
		part->flags |= tick->kernel ? PART__IN_CALL : 0;
		group->weight += part->ns;
	}
}

/* All that ran in an interval is off the path, until what is on it is taken away. */
static void add_all_runs(struct divider *d, struct path *path, const struct lane_run *run,
			 const struct trace_mark *interval)
{
	const struct spans *spans = &d->tl->spans;
	u64 start = max(run->start, interval->start), end = min(run->end, interval->end);
	const struct span *span = spans__before(spans, run->thread, start + 1);

	for (; span <= timeline__last(d->tl, run->thread) && span->start < end; span++) {
		struct part part = {
			.start = max(span->start, start), .end = min(span->end, end),
			.thread = run->thread, .command = span->command, .cpu = span->cpu,
			.node = WALL__RUNNING,
		};

		if (part.end <= part.start)
			continue;
		part.ns = part.end - part.start;
		if (span->folded || span->probed)
			part.ns *= fmin(span__ran(span) / (double)(span->end - span->start), 1);
		path->times.ns[WALL__ON_CPU] += part.ns;
		if (part.ns && (!path->busy || span->waker >= 0))
			add_run(d, &part, /*off_path=*/true);
	}
}

static void keep(struct path *path, const struct group *group, const struct part *part)
{
	if (part->ns > 0 && group->flags == OFF_PATH)
		*array__add(path->off_path, path->nr_off_path) = *part;
	else if (part->ns > 0)
		*array__add(path->parts, path->nr_parts) = *part;
}

static void share_groups(struct divider *d, struct path *path)
{
	for (int i = 0; i < d->nr_ticks; i++) {
		struct part *part = &d->ticks[i];
		const struct group *group = &d->groups[part->waits];

		part->ns *= group->weight ? group->ns / group->weight : 0;
		part->waits = 0;
		keep(path, group, part);
	}
	for (int i = 0; i < d->nr_groups; i++) {
		struct part *part = &d->groups[i].first;

		if (d->groups[i].weight)
			continue;
		/* The nearest sample need not be of the time that a lock was held. */
		part->ns = d->groups[i].ns;
		part->object = 0;
		part->lock = 0;
		part->flags &= d->groups[i].flags == OFF_PATH ? 0 : ~PART__HOLDING;
		take_stack(d->tl, part);
		keep(path, &d->groups[i], part);
	}
}

void draft__divide(struct draft *draft)
{
	const struct timeline *tl = draft->tl;
	struct path *path = draft->path;
	struct divider d = { .tl = tl };
	int nr = 0;

	if (tl->folds)
		unfold(draft);
	for (int i = 0; i < path->nr_parts; i++) {
		struct part part = path->parts[i];

		if (part.node == WALL__KERNEL)
			path->times.ns[WALL__ON_CPU] += part.ns;
		if (part.node == WALL__HIDDEN) {
			path->times.ns[WALL__HIDDEN] += part.ns;
			part.node = WALL__BLOCKED;
		}
		if (part.ns && part.node == WALL__RUNNING) {
			add_run(&d, &part, /*off_path=*/false);
			if (!path->busy)
				find_group(&d, &part, /*off_path=*/true)->ns -= part.ns;
		} else if (part.ns) {
			path->parts[nr++] = part;
		}
	}
	path->nr_parts = nr;
	for (int i = 0; i < draft->nr_intervals; i++) {
		const struct trace_mark *interval = &draft->intervals[i];

		for (int number = 0; number < tl->nr_lanes; number++) {
			const struct lane *lane = &tl->lanes[number];

			for (int at = count_below(lane->runs, lane->nr, end, interval->start + 1);
			     at < lane->nr && lane->runs[at].start < interval->end; at++)
				add_all_runs(&d, path, &lane->runs[at], interval);
		}
	}
	share_groups(&d, path);
	index__exit(&d.index);
	free(d.groups);
	free(d.ticks);
	index__exit(&d.taken_index);
	free(d.taken);
}
