// SPDX-License-Identifier: GPL-2.0
/* What the kernel's records do not say, and /proc does. Only threads that switched are asked. */
#include "analysis/record/internal.h"

/*
 * To find the call that a running thread is in can take milliseconds in a large program, such as a
 * compiler. It may have this much of perf's time, and a fiftieth of the program's CPU time. Beyond
 * that, only a call that has lasted for LONG_CALL periods is found: no other can stand in for it.
 */
#define FREE_GUESSES	(20 * NSEC_PER_MSEC)
#define GUESS_RATIO	50
#define LONG_CALL	4

struct answer *answer__new(struct recorder *r, int tid, enum trace_type type, u64 time)
{
	struct answer *answer = array__add(r->answers, r->nr_answers);

	*answer = (struct answer){ .event = { .time = time, .type = type, .cpu = -1 }, .tid = tid };
	return answer;
}

void answer__take(struct recorder *r, const struct answer *answer)
{
	struct live_thread *t = followed__find(r, answer->tid);
	struct trace_entry event = answer->event;

	if (!t || (event.type == TRACE__POLL && t->state != LIVE__BLOCKED) ||
	    (event.type == TRACE__IN_KERNEL && t->state == LIVE__BLOCKED))
		return;
	if (event.type <= TRACE__BLOCKED) {
		live_thread__enter(r, t, event.type, event.time, t->stat.cpu);
		return;
	}
	if (event.value && answer->relative)
		event.value += t->since;
	event.thread = t->index;
	if (event.type == TRACE__POLL)
		t->poll = event;
	trace__add(r->trace, &event);
}

/* A tick of the clock that left no sample fell in the kernel. */
static void ask_running(struct recorder *r, struct live_thread *t, u64 now)
{
	u64 unsampled = t->unsampled, start;
	int stack;

	live_thread__read_io(r, t, now);
	if (t->state == LIVE__RUNNING && r->stepped_at > t->since)
		unsampled += r->stepped_at - t->since;
	if (r->trace->kernel_sampled || unsampled < r->trace->period * 3 / 2)
		return;
	if (unsampled < LONG_CALL * r->trace->period &&
	    r->guess_ns > FREE_GUESSES + r->cpu_ns / GUESS_RATIO)
		return;
	/* During a fault, its stack looks as it did in its last system call. */
	if (now - t->faulted_at < 3 * r->trace->period)
		return;

	start = clock__read(CLOCK_THREAD_CPUTIME_ID);
	stack = unwinder__in_kernel(r->unwinder, t->pid, t->tid);
	r->guess_ns += clock__read(CLOCK_THREAD_CPUTIME_ID) - start;
	if (stack)
		answer__new(r, t->tid, TRACE__IN_KERNEL, now)->event.stack = stack;
}

static void ask_switched(struct recorder *r, struct live_thread *t)
{
	struct proc_schedstat stat;

	list_del_init(&t->question);
	if (t->state == LIVE__BLOCKED)
		live_thread__poll(r, t);
	else if (r->unwinder)
		list_add_tail(&t->question, &r->questions[ASK__RUNNING]);
	if (t->wants_delay && proc__schedstat(t->pid, t->tid, &stat))
		answer__new(r, t->tid, TRACE__DELAY, stat.time)->event.value = stat.delay;
	t->wants_delay = false;
}

void questions__ask(struct recorder *r, u64 budget)
{
	struct live_thread *t, *next;
	u64 until = proc__now() + budget;
	LIST_HEAD(asked);

	for (struct list_head *list = r->questions; list < r->questions + ASK__RUNNING; list++) {
		while (!list_empty(list) && proc__now() < until)
			ask_switched(r, list_first_entry(list, struct live_thread, question));
	}
	until = proc__now() + budget;
	list_for_each_entry_safe(t, next, &r->questions[ASK__RUNNING], question) {
		u64 now = proc__now();

		if (now >= until)
			break;
		ask_running(r, t, now);
		/* One that waits for a CPU has no more news until it gets one. */
		if (t->state == LIVE__RUNNING)
			list_move_tail(&t->question, &asked);
		else
			list_del_init(&t->question);
	}
	list_splice_tail(&asked, &r->questions[ASK__RUNNING]);
}

/* To a thread, throttling by a cgroup's quota is just a preemption. */
void questions__ask_quota(struct recorder *r)
{
	struct live_thread *t = followed__find(r, r->preempted);
	char *cgroup = t ? proc__cgroup(t->pid, t->tid) : NULL;
	u64 throttled = cgroup__throttled(r->cgroup);

	if (throttled > r->throttled)
		trace__add(r->trace, &(struct trace_entry){
			.time = r->stepped_at, .value = throttled - r->throttled, .thread = -1,
			.cpu = -1, .type = TRACE__THROTTLE,
		});
	r->throttled = throttled;
	r->throttled_at = r->stepped_at;
	r->preempted = 0;
	if (!cgroup)
		return;
	if (strcmp(cgroup, r->cgroup ?: ""))
		r->throttled = cgroup__throttled(cgroup);
	free(r->cgroup);
	r->cgroup = cgroup;
}
