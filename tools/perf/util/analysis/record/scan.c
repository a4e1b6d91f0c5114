// SPDX-License-Identifier: GPL-2.0
/*
 * Where perf_event_open() is refused, the events are made up from /proc. Each step goes over all
 * threads, and lays the time that schedstat says they ran out over the time since the last step.
 */
#include <unistd.h>

#include "analysis/record/internal.h"

/* After more new threads than this on the machine, the numbers may have begun again. */
#define MAX_NEW_THREADS	4096
/* schedstat moves at the scheduler's ticks, which are at most this far apart. */
#define MAX_OWED	(10 * NSEC_PER_MSEC)

static void find_new_threads(struct recorder *r, u64 from)
{
	char text[128];
	int newest;

	/* It ends in the number that the newest thread got. */
	proc__read(0, 0, "loadavg", text, sizeof(text));
	newest = atoi(strrchr(text, ' ') ?: "");
	if (!r->newest)
		r->newest = r->setup.workload ?: getpid();
	if (newest < r->newest || newest - r->newest > MAX_NEW_THREADS)
		r->newest = max(newest - MAX_NEW_THREADS, 0);
	while (r->newest < newest) {
		int tid = ++r->newest, pid, above;
		struct live_thread *parent;

		if (followed__find(r, tid) || !proc__family(tid, &pid, &above))
			continue;
		parent = followed__find(r, pid == tid ? above : pid);
		if (parent)
			live_thread__enter(r, followed__add(r, pid, tid, parent), TRACE__FORK, from,
					   /*cpu=*/-1);
	}
}

static void add_sample(struct recorder *r, struct live_thread *t, u64 time, s64 ns, bool runs)
{
	struct trace_entry *sample = &answer__new(r, t->tid, TRACE__SAMPLE, time)->event;

	sample->value = ns;
	if (t->owed_kernel > ns / 2) {
		sample->kind = SAMPLE__KERNEL;
		t->owed_kernel -= ns;
	}
	if (r->unwinder && runs)
		sample->stack = unwinder__running(r->unwinder, t->pid, t->tid);
}

static void read_program(struct recorder *r, struct live_thread *t, u64 from, u64 to)
{
	char name[PROC__NAME_SIZE];

	if (proc__name(t->pid, t->tid, name) && strcmp(name, r->trace->threads[t->index].name)) {
		live_thread__rename(r, t, name, /*exec=*/t->pid == t->tid, from);
		t->io_at = 0;
	}
	/* Libraries come and go, but the maps of a large program are slow to read. */
	if (t->pid == t->tid && from - t->io_at >= (from - r->trace->start) / 8)
		unwinder__read_maps(r->unwinder, t->pid);
	live_thread__read_io(r, t, to);
}

/* Add to what it is owed. Returns whether it has switched. */
static bool read_times(struct live_thread *t, const struct proc_stat *stat, s64 length)
{
	struct proc_schedstat old = t->schedstat, *new = &t->schedstat;
	double queued;

	if (proc__schedstat(t->pid, t->tid, new) && t->stat.state) {
		t->owed_run += new->run - old.run;
		t->owed_delay += new->delay - old.delay;
		/* What was taken for a wait, and turns out to be none, was the hypervisor's. */
		if (new->turns != old.turns && t->owed_delay < 0)
			t->owed_delay = 0;
		t->owed_kernel += (stat->system - t->stat.system) * NSEC_PER_SEC /
				  sysconf(_SC_CLK_TCK);
		return new->turns != old.turns;
	}
	/* A thread's first interval stands for that of the others, which were never met. */
	queued = new->delay / (new->run + new->delay + 1.0);
	if (stat->state == 'R') {
		t->owed_delay += length * queued;
		t->owed_run += length * (1 - queued);
	}
	return true;
}

static void scan_thread(struct recorder *r, struct live_thread *t, u64 from, u64 to)
{
	bool was_blocked = t->state == LIVE__BLOCKED, switched, runs;
	s64 length = to - from, run, delay;
	struct proc_stat stat;
	struct answer *poll;
	u64 start = from;

	if (!proc__stat(t->pid, t->tid, &stat) || strchr("ZX", stat.state)) {
		answer__new(r, t->tid, TRACE__EXIT, from);
		return;
	}
	switched = read_times(t, &stat, length);
	t->stat = stat;
	runs = stat.state == 'R';
	if (was_blocked && !switched && !runs)
		return;
	if (r->unwinder)
		read_program(r, t, from, to);

	delay = clamp(t->owed_delay, (s64)0, length);
	run = clamp(t->owed_run, (s64)0, length - delay);
	/* schedstat is behind: by a tick if it has been running, and else until it gets a CPU. */
	if (runs && !was_blocked && !switched) {
		run = clamp(t->owed_run + (s64)MAX_OWED, (s64)0, length - delay);
		delay = length - run;
	}
	t->owed_delay -= delay;
	t->owed_run -= run;

	if (was_blocked)
		start = runs ? to - run - delay : to - (length + run + delay) / 2;
	if (t->state != LIVE__RUNNING)
		answer__new(r, t->tid, TRACE__SWITCH_IN, start);
	if (delay) {
		answer__new(r, t->tid, TRACE__PREEMPTED, start);
		answer__new(r, t->tid, TRACE__SWITCH_IN, start + delay);
		r->preempted = t->tid;
	}
	/* Before its first tick, nothing says whether it is in the kernel. */
	if (run && stat.user + stat.system)
		add_sample(r, t, start + delay + run / 2, run, runs);
	if (runs && (was_blocked || run + delay == length))
		return;
	answer__new(r, t->tid, TRACE__BLOCKED, start + delay + run);
	if (runs) {
		answer__new(r, t->tid, TRACE__SWITCH_IN, to);
		return;
	}
	poll = live_thread__poll(r, t);
	if (!poll)
		return;
	/* Nobody knows when in the step it began. A timeout must not seem later than it is. */
	if (poll->relative && poll->event.value)
		poll->event.value += from - length;
	poll->relative = false;
	poll->event.time = to;
}

static int compare_answers(const void *left, const void *right)
{
	const struct answer *a = left, *b = right;

	if (a->event.time != b->event.time)
		return a->event.time < b->event.time ? -1 : 1;
	return a->event.thread - b->event.thread;
}

u64 scan__step(struct recorder *r)
{
	u64 from = r->stepped_at, to = proc__now();
	struct live_thread *t;

	r->trace->polled = true;
	r->trace->kernel_sampled = true;
	if (r->setup.inherit)
		find_new_threads(r, from);
	list_for_each_entry(t, &r->alive, node)
		scan_thread(r, t, from, to);

	/* Until they are taken, this member keeps their order. */
	for (int i = 0; i < r->nr_answers; i++)
		r->answers[i].event.thread = i;
	if (r->nr_answers)
		qsort(r->answers, r->nr_answers, sizeof(*r->answers), compare_answers);
	for (int i = 0; i < r->nr_answers; i++)
		answer__take(r, &r->answers[i]);
	r->nr_answers = 0;
	return to;
}
