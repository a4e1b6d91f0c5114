// SPDX-License-Identifier: GPL-2.0
/* What each wait turned out to be: its kind if no poll saw it, and whether it had a waker. */
#include "analysis/path/wakers.h"
#include "analysis/symbols/owner.h"
#include "analysis/symbols/stacks.h"

/* A timer is set a little before its thread leaves the CPU. */
#define TIMER_LEAD	(100 * NSEC_PER_USEC)
#define MAX_VOTES	4

/* From under 32 microseconds to over 8 milliseconds, by powers of two. */
static int length_of(const struct span *wait)
{
	int length = 0;

	for (u64 ns = (wait->end - wait->start) >> 15; ns && length < LENGTHS - 1; ns >>= 1)
		length++;
	return length;
}

/* A timer is of much the same length each time. What ends at an exit is else a join. */
static bool is_like_timer(const struct span *wait, const struct span *timer, bool at_exit)
{
	u64 length = wait->end - wait->start, usual = timer->end - timer->start;

	if (at_exit)
		return max(length, usual) - min(length, usual) < usual / 16 + TIMER_LEAD / 4;
	/* The last of the lengths has no upper end. */
	if (length_of(timer) == LENGTHS - 1 && usual > 8 * length)
		return false;
	return abs(length_of(wait) - length_of(timer)) <= 2;
}

/*
 * Most short waits fall between two polls. Each takes the cause of the last one like it that was
 * polled: unlike a mix of all polls, that favours neither long waits nor another phase.
 */
static void guess_kind(struct search *s, int thread, struct span *wait,
		       const struct candidate *near)
{
	static const struct {
		bool own, alike;
		int reach;
	} tries[] = {
		{ true, true, 1 }, { true, false, 0 }, { true, true, LENGTHS }, { false, true, 1 },
		{ true, false, 2 }, { false, true, LENGTHS }, { false, false, 2 },
	};
	bool at_exit = near && near->gap < NEAR / 2 &&
		       timeline__exits(s->tl, near->thread, near->run);
	bool reaps = near && search__has_ended(s, near);
	const struct span *example = NULL;
	int length = length_of(wait);

	for (size_t try = 0; try < ARRAY_SIZE(tries) && !example; try++) {
		const struct examples *from = tries[try].own ? &s->actors[thread].examples :
							       &s->examples;

		for (int i = 0; i <= 2 * tries[try].reach && !example; i++) {
			int at = i % 2 ? length + (i + 1) / 2 : length - i / 2;

			if (at >= 0 && at < LENGTHS && (tries[try].alike || !reaps))
				example = from->waits[!!near == tries[try].alike][at];
			if (example && wait_kind__is_timer(example->kind) &&
			    !is_like_timer(wait, example, at_exit))
				example = NULL;
		}
	}
	if (!example)
		return;
	wait->kind = example->kind;
	if (example->command == wait->command) {
		wait->stack = example->stack;
		wait->object = example->object;
	}
}

static bool ran_to_timeout(const struct search *s, bool near)
{
	const struct span *wait = s->wait;

	/* /proc dates the end of a wait only to within a step, which a loaded machine stretches. */
	if (s->trace->polled)
		return s->resumed + (s->resumed - wait->start) / 4 >= wait->deadline;
	if (s->resumed + TIMER_LEAD < wait->deadline || wait->waker >= 0)
		return false;
	/* It got its CPU after the deadline, but may have been woken before. */
	if (wait->end + 2 * TIMER_LEAD >= wait->deadline)
		return true;
	return !near && (wait->kind == WAIT__FUTEX || s->actors[s->thread].timed_out);
}

static bool may_end_inside(const struct search *s)
{
	const struct span *wait = s->wait;
	int peer = s->trace->objects[wait->object].peer;

	/* Only a signal cuts a sleep short. */
	if (wait->kind == WAIT__SLEEP)
		return s->resumed + TIMER_LEAD < wait->deadline;
	if (peer && wait->kind != WAIT__OWN_PIPE && timeline__process(s->tl, peer) < 0)
		return false;
	return wait->kind != WAIT__DISK && wait->kind != WAIT__OUTSIDE &&
	       wait->kind != WAIT__TIMEOUT;
}

/* A parent that a signal woke, as in timeout(1), was held up by whatever held its child up. */
static void follow_child(struct search *s)
{
	int child = s->actors[s->tl->lives[s->thread].process].child;

	while (child >= 0 && s->actors[child].at->end >= s->wait->end) {
		s->wait->waker = child;
		s->wait->woken = s->wait->end;
		child = s->actors[child].at->kind == WAIT__CHILD ? s->actors[child].child : -1;
	}
}

/* It waited for data that TCP held back. That is the fault of their sender, which waits too. */
static bool follow_sender(struct search *s)
{
	const struct trace_object *objects = s->trace->objects;
	const struct actor *other;
	int nr = 0;

	if (objects[s->wait->object].kind != OBJECT__SOCKET)
		return false;
	list_for_each_entry(other, &s->stopped, node) {
		if (nr++ == MAX_STOPPED)
			break;
		if (s->trace->threads[other - s->actors].pid == objects[s->wait->object].peer &&
		    other->at->state == SPAN__BLOCKED && other->at->end >= s->wait->end &&
		    objects[other->at->object].kind == OBJECT__HELD_BACK) {
			s->wait->waker = other - s->actors;
			s->wait->woken = s->wait->end;
			return true;
		}
	}
	return false;
}

static void vote(struct actor *actor, const struct candidate *near)
{
	if (near && (!actor->votes || near->thread == actor->partner)) {
		actor->partner = near->thread;
		actor->votes = min(actor->votes + 1, MAX_VOTES);
	} else if (actor->votes) {
		actor->votes--;
	}
}

static void take_stack(struct span *wait, const struct span *example)
{
	if (example && example->kind == wait->kind && example->command == wait->command &&
	    (!wait->object || example->object == wait->object)) {
		wait->stack = example->stack;
		wait->object = example->object;
	}
}

static bool is_other_line(const struct stacks *stacks, int stack, int other)
{
	const struct frame *a = stacks__own(stacks, stack), *b = stacks__own(stacks, other);

	return a && b && (a->file != b->file || a->line != b->line);
}

/* No poll sees the stack that @wait has borrowed again, and its thread has been seen elsewhere. */
static bool has_left(const struct search *s, int thread, const struct span *wait)
{
	const struct span *unwound = s->actors[thread].unwound;
	u64 seen = s->last_polled[wait->stack];
	const struct tick *tick;

	if (!wait->stack || wait->start <= seen)
		return false;
	tick = ticks__nearest(&s->tl->lives[thread].ticks, wait->start, seen, wait->start);
	if (tick && is_other_line(s->trace->stacks, wait->stack, tick->stack))
		return true;
	return unwound && unwound->start > seen &&
	       is_other_line(s->trace->stacks, wait->stack, unwound->stack);
}

static void end_wait(struct search *s, int thread, struct span *wait)
{
	struct actor *actor = &s->actors[thread];
	const struct candidate *near;

	search__start(s, thread, wait);
	near = search__near(s);
	if (wait->deadline && wait->kind != WAIT__SLEEP && wait->kind != WAIT__GIL) {
		actor->timed_out = ran_to_timeout(s, near);
		if (actor->timed_out)
			wait->kind = WAIT__TIMEOUT;
	}
	if (wait->stack)
		actor->unwound = wait;
	/* A poll may have come too late for a stack, and an earlier one has it. */
	if (wait->polled && !wait->stack)
		take_stack(wait, actor->examples.waits[!!near][length_of(wait)]);
	if (wait->polled) {
		actor->examples.waits[!!near][length_of(wait)] = wait;
		s->examples.waits[!!near][length_of(wait)] = wait;
	} else if (!wait->kind) {
		guess_kind(s, thread, wait, near);
	}
	if (!wait->stack || (wait->object && has_left(s, thread, wait)))
		take_stack(wait, actor->unwound);
	if (has_left(s, thread, wait))
		wait->stack = 0;
	/* The scheduler names the thread that an interrupt came upon, too. */
	if ((wait->polled && !may_end_inside(s)) ||
	    (wait->waker >= 0 && s->tl->lives[wait->waker].keeps_house))
		wait->waker = -1;
	if (wait->waker >= 0) {
		wait->woken = wait->end;
		if (s->actors[wait->waker].at)
			s->actors[wait->waker].at->wakes = true;
	} else if (may_end_inside(s) && !follow_sender(s)) {
		search__choose(s);
		vote(actor, near);
	}
	if (wait->waker >= 0 && (wait->kind == WAIT__PEER || wait->kind == WAIT__POLL))
		actor->asker = wait->waker;
	if (wait->waker < 0 && (wait->kind == WAIT__SIGNAL || wait->kind == WAIT__CHILD))
		follow_child(s);
	if (wait->waker < 0 && wait_kind__is_timer(wait->kind))
		actor->timers++;
	else if (wait->end - wait->start > NEAR)
		actor->timers = 0;
	if (wait[1].state == SPAN__RUNNABLE) {
		wait[1].stack = wait->stack;
		wait[1].object = wait->object;
	}
}

/* A wait that has not ended is likely to turn out as the thread's last one did. */
static void leave_open(struct search *s, int thread, struct span *wait)
{
	const struct actor *actor = &s->actors[thread];

	wait->waker = -1;
	if (!wait->kind)
		guess_kind(s, thread, wait, /*near=*/NULL);
	if (wait->deadline && wait->kind != WAIT__SLEEP && wait->kind != WAIT__GIL &&
	    (actor->timed_out || wait->kind == WAIT__FUTEX))
		wait->kind = WAIT__TIMEOUT;
	else if (wait->kind == WAIT__PEER || wait->kind == WAIT__POLL)
		wait->guessed = actor->votes >= PARTNER_VOTES;
}

/* A thread that dies with its process held nothing up, though it may first wait for a CPU. */
static void end_thread(struct search *s, int thread, const struct span *last)
{
	struct life *life = &s->tl->lives[thread];
	struct actor *process = &s->actors[life->process];
	int parent = s->trace->threads[life->process].parent;
	u64 since, ran = 0;

	if (parent >= 0)
		s->actors[s->tl->lives[parent].process].dead_child = thread;
	if (thread == life->process)
		process->died = last->end;
	else if (process->died && life->keeps_house)
		life->killer = life->process;
	if (thread == life->process || !process->died || last->end > process->died + FAR)
		return;
	since = process->at->end;
	for (const struct span *span = last; span->end > since + NEAR_EXIT; span--) {
		if (span->state == SPAN__RUNNING)
			ran += span->end - max(span->start, since);
		if (ran > 2 * NEAR_EXIT ||
		    (span->deadline && !span->folded && span->deadline <= span->end + TIMER_LEAD &&
		     s->actors[thread].timers < 3))
			return;
		if (span == s->tl->spans.threads[thread].items)
			break;
	}
	life->killer = life->process;
	process->died = last->end;
}

static void take_change(void *data, const struct change *change)
{
	struct search *s = data;
	struct actor *actor = &s->actors[change->thread];
	struct span *left = change->left, *entered = change->entered;
	int parent = s->trace->threads[change->thread].parent;

	if (left && left->state == SPAN__BLOCKED && entered) {
		end_wait(s, change->thread, left);
	} else if (left && left->state == SPAN__BLOCKED) {
		leave_open(s, change->thread, left);
	} else if (left && left->spins) {
		search__start(s, change->thread, left);
		search__choose(s);
	}
	if (!left && s->tl->lives[change->thread].process == change->thread && parent >= 0)
		s->actors[s->tl->lives[parent].process].child = change->thread;
	if (!entered && s->tl->lives[change->thread].exited)
		end_thread(s, change->thread, left);
	actor->at = entered ?: left;
	if (entered && entered->state == SPAN__RUNNING) {
		actor->run = entered;
		list_move(&actor->node, &s->running);
	} else if (!left || left->state == SPAN__RUNNING) {
		list_move(&actor->node, &s->stopped);
	}
}

/* A trace may have no stacks. The JVM names its threads, and the kernel keeps 15 characters. */
static bool has_chores_name(const struct trace_thread *thread)
{
	return thread->name && name__matches(thread->name,
					     ANY_OF(TRACE__GO_MONITOR, "VM Periodic Tas",
						    "G1 Service", "Monitor Deflati"));
}

void timeline__find_wakers(struct timeline *tl)
{
	struct search s = { .tl = tl, .trace = tl->spans.trace };

	s.actors = must_alloc(tl->nr_threads, sizeof(*s.actors));
	s.last_polled = must_alloc(stacks__nr(s.trace->stacks), sizeof(*s.last_polled));
	INIT_LIST_HEAD(&s.running);
	INIT_LIST_HEAD(&s.stopped);
	for (int thread = 0; thread < tl->nr_threads; thread++) {
		const struct thread_spans *row = &tl->spans.threads[thread];
		struct actor *actor = &s.actors[thread];

		*actor = (struct actor){
			.partner = -1, .waker = -1, .asker = -1, .child = -1, .dead_child = -1,
		};
		INIT_LIST_HEAD(&actor->node);
		tl->lives[thread].keeps_house = has_chores_name(&s.trace->threads[thread]);
		for (int i = 0; i < row->nr; i++) {
			u64 *polled = &s.last_polled[row->items[i].stack];

			*polled = max(*polled, row->items[i].start);
			actor->objects |= object_bits(s.trace, row->items[i].object);
			actor->waits |= row->items[i].state == SPAN__BLOCKED;
			if (row->items[i].deadline &&
			    stacks__is_housekeeping(s.trace->stacks, row->items[i].stack))
				tl->lives[thread].keeps_house = true;
			tl->lives[thread].ran += span__ran(&row->items[i]);
		}
	}
	timeline__sweep(tl, 0, UINT64_MAX, take_change, &s);
	free(s.last_polled);
	free(s.actors);
}
