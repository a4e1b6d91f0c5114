// SPDX-License-Identifier: GPL-2.0
/*
 * Where who woke whom is not who held whom up. A thread that joins a background thread was not
 * held up by all that it ever did; and one that polls for a worker is never woken by it.
 */
#include "analysis/path/timeline.h"
#include "analysis/symbols/stacks.h"

/* To shorten a waker gains no more than the waits for it. Under 3 % of a life, that is noise ... */
#define BRIEF		32
/* ... and under 6 %, for the join of a thread that has mostly waited for other things. */
#define BRIEF_JOIN	16
/* It takes this many sleeps in a row to be a poller. */
#define MIN_POLLS	3
#define NR_FINISHES	16
#define MAX_SPANS	8
/* Of a process that only sleeps, on a loaded machine. */
#define MAX_NAP_SPANS	64

struct record {
	const struct span *at;	/* the one that it is in, or was in last */
	u64 inside, outside;	/* its waits so far, by who ended them */
	u64 awaited;		/* the waits of others that it ended */
	u64 busy_since;		/* when it was born, or last had to wait for another */
	struct span *timer;	/* its last wait, if that was for one */
	struct span *woken_from;	/* a timer after which it has yet to get a CPU */
	u64 beat;		/* the time from the timer before to that one */
	int nr_timers;		/* in a row */
	int nr_polls;		/* of those, how many had next to nothing between them */
	const struct span *nap;	/* its last wait for a child that only slept */
	int nr_naps;		/* in a row */
	/* Of a process: which of the longer runs of its threads so far ends last. */
	const struct span *work;
	int worker;
};

struct judge {
	struct timeline *tl;
	struct record *records;
	/* The last threads to come to the end of long work. */
	struct finish {
		u64 since, time;
		int thread;
	} finishes[NR_FINISHES];
	unsigned int nr_finishes;
};

static u64 age(const struct judge *j, int thread, u64 time)
{
	return time - min(time, j->tl->spans.threads[thread].items->start);
}

/* For how long it waited for what its waker did. On a loaded machine, both also wait for CPUs. */
static u64 net_length(const struct judge *j, const struct span *wait)
{
	const struct span *span = j->records[wait->waker].at;
	const struct span *first = j->tl->spans.threads[wait->waker].items;
	u64 length = wait->woken - min(wait->woken, wait->start);

	for (int i = 0; span && i < MAX_SPANS && span->end > wait->start && length; i++, span--) {
		if (span->state == SPAN__RUNNABLE && span->start < wait->woken)
			length -= min(span->end, wait->woken) - max(span->start, wait->start);
		if (span == first)
			break;
	}
	return length;
}

static bool is_brief(const struct judge *j, int thread, const struct span *wait, u64 length)
{
	const struct record *self = &j->records[thread], *waker = &j->records[wait->waker];
	const struct span *last = timeline__last(j->tl, wait->waker);
	bool stops = j->tl->lives[wait->waker].exited && last->end <= wait->end + FAR;
	bool joins = stops && last->end <= wait->end + NEAR;
	u64 lived = age(j, thread, wait->end);

	/* A thread that timed out until this wake-up was waiting for the waker all along. */
	if (self->timer && self->timer->kind == WAIT__TIMEOUT &&
	    (wait->deadline || (wait->kind == WAIT__FUTEX && !stops)))
		return false;
	/* To wait out one beat of a heartbeat does not make the others count. */
	if (joins && waker->nr_timers >= 2 && length < waker->beat + waker->beat / 2)
		return true;
	if (joins && self->outside > lived / 2 && self->inside * BRIEF_JOIN < lived)
		return true;
	return self->inside * BRIEF < lived ||
	       waker->awaited * BRIEF < age(j, wait->waker, wait->end);
}

/* Does the thread do next to nothing after this sleep, and then sleep again? */
static bool polls_again(const struct judge *j, int thread, const struct span *sleep)
{
	const struct span *last = timeline__last(j->tl, thread);
	u64 ran = 0;

	for (const struct span *span = sleep + 1; span <= last; span++) {
		if (span->state == SPAN__BLOCKED)
			return wait_kind__is_timer(span->kind);
		ran += span__ran(span);
		if (span->wakes || ran > (sleep->end - sleep->start) / 2)
			break;
	}
	return false;
}

/*
 * A worker that worked all through the sleep @before, and finished between @latest and when the
 * thread ran again after the last @sleep, ended them.
 */
static void find_worker(struct judge *j, int thread, const struct span *before, u64 latest,
			struct span *sleep)
{
	for (const struct finish *f = j->finishes; f < j->finishes + NR_FINISHES; f++) {
		if (f->thread == thread || f->thread == before->waker || f->time <= latest ||
		    f->since > before->start)
			continue;
		latest = f->time;
		sleep->waker = f->thread;
		sleep->woken = min(max(f->time, sleep->start + 1), sleep->end);
	}
}

static void end_timer(struct judge *j, int thread, struct span *wait)
{
	struct record *self = &j->records[thread];
	bool again = polls_again(j, thread, wait);

	if (++self->nr_polls >= MIN_POLLS && !again &&
	    (wait->polled || wait->end - wait->start > (self->timer->end - self->timer->start) / 2))
		find_worker(j, thread, self->timer, wait[-1].start, wait);
	if (!again)
		self->nr_polls = 0;
	if (self->timer)
		self->beat = wait->end - self->timer->end;
	self->timer = wait;
	self->nr_timers++;
	self->woken_from = NULL;
}

/* If @wait is for a child that did next to nothing but sleep once, that sleep. */
static struct span *sleep_of_child(const struct judge *j, int thread, const struct span *wait)
{
	const struct thread_spans *child;
	struct span *sleep = NULL;

	if (wait->waker < 0 || j->tl->spans.trace->threads[wait->waker].parent != thread)
		return NULL;
	child = &j->tl->spans.threads[wait->waker];
	if (child->nr > MAX_NAP_SPANS || !j->tl->lives[wait->waker].exited)
		return NULL;
	for (struct span *span = child->items; span < child->items + child->nr; span++) {
		if (!wait_kind__is_timer(span->kind) || span->state != SPAN__BLOCKED)
			continue;
		if (sleep || span->end > wait->end ||
		    j->tl->lives[wait->waker].ran > (span->end - span->start) / 2)
			return NULL;
		sleep = span;
	}
	return sleep;
}

/* Between its children @from and @to, did the thread start a job that ran on beside that? */
static bool starts_job(const struct judge *j, int thread, int from, int to)
{
	for (int job = from + 1; job < to; job++) {
		const struct span *last = timeline__last(j->tl, job);

		if (last && j->tl->spans.trace->threads[job].parent == thread &&
		    last->end > j->tl->spans.threads[to].items->start + NEAR_EXIT)
			return true;
	}
	return false;
}

/* A shell polls with a sleep(1) for each turn, and other commands may come between them. */
static void end_nap(struct judge *j, int thread, const struct span *wait)
{
	const struct span *last = timeline__last(j->tl, thread);
	struct span *sleep = sleep_of_child(j, thread, wait);
	struct record *self = &j->records[thread];
	bool again = false;

	/* Sleeps that run side by side are no loop. */
	if (!sleep || (self->nap && sleep->start < self->nap->end))
		return;
	/* The exit of another child may end the first wait for the next one. */
	for (const struct span *next = wait + 1; next <= last; next++) {
		if (next->start - wait->end > 2 * (sleep->end - sleep->start))
			break;
		if (sleep_of_child(j, thread, next)) {
			again = !starts_job(j, thread, wait->waker, next->waker);
			break;
		}
	}
	if (++self->nr_naps >= MIN_POLLS && !again && sleep->waker < 0)
		find_worker(j, thread, self->nap, self->nap->end, sleep);
	if (!again)
		self->nr_naps = 0;
	self->nap = wait;
}

/*
 * A thread is joined after a row of sleeps, and had no CPU for the last steps to its exit. It may
 * have been a worker that was done, or a background thread that was told to stop.
 */
static void doubt_sleeps(struct judge *j, int thread, const struct span *join)
{
	const struct span *last = timeline__last(j->tl, join->waker);
	struct record *self = &j->records[thread];

	if (self->nr_timers >= MIN_POLLS && self->timer->waker < 0 && join->brief &&
	    j->tl->lives[join->waker].exited && j->tl->spans.threads[join->waker].nr > 1 &&
	    last->end - last->start < NEAR / 2 && last[-1].state == SPAN__RUNNABLE &&
	    last[-1].start < join[-1].start && last[-1].start > self->timer->start)
		self->timer->guessed = true;
}

/*
 * Go's threads take turns at its goroutines, so nothing says whom the timer or the socket of a
 * parked one was for. While another thread works, that is the likelier cause; but not if the
 * timer leads straight to the exit. The JVM's VM thread is parked in the same way.
 */
static void follow_work(struct judge *j, int thread, struct span *wait)
{
	const struct record *process = &j->records[j->tl->lives[thread].process];
	const struct span *next = wait + 1, *last = timeline__last(j->tl, thread);
	const struct trace *trace = j->tl->spans.trace;

	/* A service is parked for want of work. */
	if (!trace->exited || trace->root < 0)
		return;
	if (!process->work || process->work->end <= wait->start)
		return;
	while (next < last && next->state != SPAN__BLOCKED)
		next++;
	if (wait_kind__is_timer(wait->kind) && timeline__exits(j->tl, thread, next) &&
	    last->end < wait->end + FAR)
		return;
	wait->waker = process->worker;
	wait->woken = min(process->work->end, wait->end);
	wait->outlasts = true;
	wait->guessed = true;
}

static void note_work(struct judge *j, int thread, const struct span *run)
{
	struct record *process = &j->records[j->tl->lives[thread].process];

	if (span__ran(run) > NEAR && !j->tl->lives[thread].keeps_house &&
	    (!process->work || run->end > process->work->end)) {
		process->work = run;
		process->worker = thread;
	}
}

/* A client that waits in slices, as curl does, was waiting for this answer in all of them. */
static void join_slices(struct judge *j, int thread, struct span *answer)
{
	const struct span *first = j->tl->spans.threads[thread].items;

	for (struct span *wait = answer; wait-- > first;) {
		if (wait->state != SPAN__BLOCKED || !wait->polled)
			continue;
		if (wait->kind != WAIT__TIMEOUT || wait->waker >= 0)
			return;
		wait->kind = answer->kind;
		if (!wait->again)
			return;
	}
}

static void end_wait(struct judge *j, int thread, struct span *wait)
{
	struct record *self = &j->records[thread];
	u64 length = wait->end - wait->start;
	bool parked = stacks__is_parked(j->tl->spans.trace->stacks, wait->stack);

	if (wait->waker < 0 && parked)
		follow_work(j, thread, wait);
	if (wait->waker < 0 && wait_kind__is_timer(wait->kind)) {
		self->outside += length;
		self->woken_from = wait;
		return;
	}
	if (wait->waker < 0) {
		self->outside += length;
		j->tl->nr_reads += wait_kind__is_read(wait->kind);
		if (wait->again)
			join_slices(j, thread, wait);
	} else {
		u64 net = net_length(j, wait);

		self->inside += net;
		j->records[wait->waker].awaited += net;
		wait->brief |= is_brief(j, thread, wait, net);
		/* A parked thread has no past of its own to go back to. */
		if (parked)
			wait->brief = wait->outlasts;
		doubt_sleeps(j, thread, wait);
		end_nap(j, thread, wait);
		if (length > NEAR)
			self->busy_since = wait->end;
	}
	self->nr_polls = 0;
	if (length > NEAR) {
		self->nr_timers = 0;
		self->timer = NULL;
	}
}

/* It exits, or has nothing to do until another thread says so. */
static void note_finish(struct judge *j, const struct change *change)
{
	const struct span *next = change->entered;
	struct finish finish = {
		j->records[change->thread].busy_since, change->time, change->thread,
	};

	if (!next && j->tl->lives[change->thread].exited)
		finish.since = j->tl->spans.threads[change->thread].items->start;
	else if (!next || next->state != SPAN__BLOCKED || wait_kind__is_mutex(next->kind) ||
		 (next->waker < 0 && next != timeline__last(j->tl, change->thread)))
		return;
	if (finish.time > finish.since + NEAR && !j->tl->lives[change->thread].keeps_house)
		j->finishes[j->nr_finishes++ % NR_FINISHES] = finish;
}

static void take_change(void *data, const struct change *change)
{
	struct judge *j = data;
	struct record *self = &j->records[change->thread];
	struct span *left = change->left;

	self->at = change->entered ?: left;
	if (!left) {
		self->busy_since = change->time;
		return;
	}
	/* The scheduler may name a thread of which no switch was seen. */
	if (left->waker >= 0 && !j->tl->spans.threads[left->waker].nr)
		left->waker = -1;
	if (wait_kind__is_mutex(left->kind) && (left->waker >= 0 || !change->entered))
		*(left->kind == WAIT__GIL ? &j->tl->on_gil : &j->tl->on_mutex) +=
			left->end - left->start;
	if (left->waker >= 0 || (left->state == SPAN__BLOCKED && change->entered))
		end_wait(j, change->thread, left);
	if (self->woken_from && self->at->state == SPAN__RUNNING)
		end_timer(j, change->thread, self->woken_from);
	if (left->state == SPAN__RUNNING)
		note_finish(j, change);
	if (change->entered)
		note_work(j, change->thread, change->entered);
}

void timeline__judge_waits(struct timeline *tl)
{
	struct judge j = { .tl = tl, .records = must_alloc(tl->nr_threads, sizeof(*j.records)) };

	timeline__sweep(tl, 0, UINT64_MAX, take_change, &j);
	free(j.records);
}
