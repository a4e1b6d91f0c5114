// SPDX-License-Identifier: GPL-2.0
/* What the kernel's records do not say, and /proc does. Only threads that switched are asked. */
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/record/internal.h"
#include "analysis/symbols/unwinder.h"

/* If perf lost its CPU during a read, nobody knows what time the answer is of. */
#define MAX_READ		(250 * NSEC_PER_USEC)
#define MAX_TRIES		3
#define IO_PAUSE		(10 * NSEC_PER_MSEC)
#define MAX_CGROUP_PAUSE	(250 * NSEC_PER_MSEC)

static struct answer new_answer(const struct live_thread *t, enum trace_type type)
{
	return (struct answer){ .event = { .type = type, .cpu = -1 }, .tid = t ? t->tid : 0 };
}

static void ask_delay(struct recorder *r, struct live_thread *t)
{
	struct answer answer = new_answer(t, TRACE__DELAY);
	struct proc_schedstat stat;

	t->wants_delay = false;
	for (int tries = 0; tries < MAX_TRIES; tries++) {
		u64 start = proc__now();

		if (!proc__schedstat(t->pid, t->tid, &stat))
			return;
		answer.event.time = proc__now();
		if (answer.event.time - start <= MAX_READ)
			break;
	}
	answer.event.value = stat.delay;
	*array__add(r->answers, r->nr_answers) = answer;
}

void questions__ask_wait(struct recorder *r, struct live_thread *t)
{
	struct answer poll = new_answer(t, TRACE__POLL);
	struct wait_call call, again;

	for (int tries = 0; tries < MAX_TRIES; tries++) {
		u64 start = proc__now();

		if (!wait_call__read(&call, t))
			return;
		poll.event.time = proc__now();
		if (poll.event.time - start <= MAX_READ)
			break;
	}
	if (!wait__describe(r, t, &call, &poll))
		return;

	/* Its stack is read as it stands, which is right only if the thread stays where it is. */
	if (r->unwinder && call.sp) {
		int stack = unwinder__waiting(r->unwinder, t->pid, t->tid, call.sp, call.ip);

		if (wait_call__read(&again, t) && again.sp == call.sp && again.ip == call.ip)
			poll.event.stack = stack;
	}
	*array__add(r->answers, r->nr_answers) = poll;
}

void questions__ask_io(struct recorder *r, struct live_thread *t, u64 now)
{
	struct trace_thread *thread = &r->trace->threads[t->index];
	struct proc_io io;

	if (!r->unwinder || now - t->io_at < IO_PAUSE || !proc__io(t->pid, t->tid, &io))
		return;
	t->io_at = now;
	thread->nr_reads = io.nr_reads - t->io_before.nr_reads;
	thread->nr_writes = io.nr_writes - t->io_before.nr_writes;
	thread->bytes_read = io.bytes_read - t->io_before.bytes_read;
	thread->bytes_written = io.bytes_written - t->io_before.bytes_written;
}

/* A tick of the clock that left no sample fell in the kernel. */
static void ask_running(struct recorder *r, struct live_thread *t, u64 now)
{
	struct answer answer = new_answer(t, TRACE__IN_KERNEL);
	u64 unsampled = t->unsampled;

	if (t->state != LIVE__RUNNING && t->state != LIVE__READY)
		return;
	questions__ask_io(r, t, now);
	if (t->state == LIVE__RUNNING && r->stepped_at > t->since)
		unsampled += r->stepped_at - t->since;
	if (r->trace->kernel_sampled || unsampled < r->trace->period * 3 / 2)
		return;
	/* During a fault, its stack looks as it did in its last system call. */
	if (now - t->faulted_at < 3 * r->trace->period)
		return;

	answer.event.time = proc__now();
	answer.event.stack = unwinder__in_kernel(r->unwinder, t->pid, t->tid);
	if (answer.event.stack)
		*array__add(r->answers, r->nr_answers) = answer;
}

void questions__ask(struct recorder *r, u64 budget)
{
	u64 start = proc__now();

	while (proc__now() - start < budget) {
		struct list_head *list = &r->questions[list_empty(&r->questions[0])];
		struct live_thread *t;

		if (list_empty(list))
			break;
		t = list_first_entry(list, struct live_thread, question);
		list_del_init(&t->question);
		if (t->state == LIVE__BLOCKED)
			questions__ask_wait(r, t);
		if (t->wants_delay || t->state == LIVE__GONE)
			ask_delay(r, t);
	}

	start = proc__now();
	for (int cpu = 0; r->unwinder && cpu < r->nr_cpus && proc__now() - start < budget; cpu++) {
		struct live_thread *t = r->on_cpu[(cpu + start) % r->nr_cpus];

		if (t)
			ask_running(r, t, start);
	}
}

void questions__ask_quota(struct recorder *r)
{
	struct answer answer = new_answer(NULL, TRACE__THROTTLE);
	struct live_thread *t = followed__find(r, r->preempted);
	u64 pause;

	answer.event.value = quota__throttled(&r->quota);
	answer.event.time = proc__now();
	if (answer.event.value)
		*array__add(r->answers, r->nr_answers) = answer;
	r->quota_at = answer.event.time;

	/* A program that changes its cgroup mostly does so as it starts. */
	pause = min_t(u64, (r->quota_at - r->trace->start) / 4, MAX_CGROUP_PAUSE);
	if (!t || r->quota_at - r->cgroup_at < pause)
		return;
	quota__follow(&r->quota, t->pid, t->tid);
	r->preempted = 0;
	r->cgroup_at = r->quota_at;
}

void answer__take(struct recorder *r, const struct answer *answer)
{
	struct trace_entry event = answer->event;
	struct live_thread *t = NULL;

	if (answer->tid && !hashmap__find(&r->threads, (long)answer->tid, &t))
		return;
	if (event.type == TRACE__POLL && t->state != LIVE__BLOCKED)
		return;
	if (event.type == TRACE__IN_KERNEL && (t->state == LIVE__BLOCKED || t->state == LIVE__GONE))
		return;
	if (event.value && answer->relative)
		event.value += t->since;
	/* A workload that exited in an earlier interval is no longer in the trace. */
	if (t && t->index < 0)
		return;
	event.thread = t ? t->index : -1;
	trace__add(r->trace, &event);
}
