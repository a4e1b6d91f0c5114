// SPDX-License-Identifier: GPL-2.0
/* From the kernel's records to the events of the trace. */
#include <string.h>
#include <sys/mman.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <perf/event.h>

#include "analysis/record/internal.h"
#include "analysis/symbols/unwinder.h"

/* In a tracepoint's common_flags, as in include/linux/trace_events.h. */
#define FLAGS_OFFSET	2
#define IN_HARDIRQ	0x08
#define IN_SOFTIRQ	0x10

/* A thread whose fork was lost, or that ran on a whole CPU, begins with its first record. */
static struct live_thread *thread_of(struct recorder *r, const struct ring_record *record)
{
	struct live_thread *t = followed__find(r, record->tid);

	/* A thread that is being reaped has no number. */
	if (record->tid <= 0)
		return NULL;
	if (!t)
		t = followed__add(r, record->pid, record->tid, /*parent=*/NULL);
	if (!t->since)
		live_thread__enter(r, t, TRACE__FOUND, record->time, record->cpu);
	return t;
}

static void take_switch(struct recorder *r, const struct ring_record *record)
{
	struct live_thread *t = thread_of(r, record);
	enum trace_type type = TRACE__SWITCH_IN;

	if (!t)
		return;
	if (record->header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) {
		type = TRACE__PREEMPTED;
		r->preempted = t->tid;
	} else if (record->header->misc & PERF_RECORD_MISC_SWITCH_OUT) {
		type = TRACE__BLOCKED;
		r->blocks++;
	} else {
		r->nr_switches++;
	}
	live_thread__enter(r, t, type, record->time, record->cpu);
}

static void take_fork(struct recorder *r, const struct ring_record *record)
{
	const struct perf_record_fork *fork = (const void *)record->header;
	struct live_thread *parent = thread_of(r, record), *child;

	/* Without inheritance, the fork is all that would be seen of it. */
	if (!parent || !(r->setup.inherit || r->setup.cpus) || followed__find(r, fork->tid))
		return;
	child = followed__add(r, fork->pid, fork->tid, parent);
	live_thread__enter(r, child, TRACE__FORK, record->time, /*cpu=*/-1);
	/* A short process has to be met soon, for its arguments. */
	r->blocks++;
}

static void take_exit(struct recorder *r, const struct ring_record *record)
{
	const struct perf_record_fork *exit = (const void *)record->header;
	struct live_thread *t = followed__find(r, exit->tid);
	struct proc_stat stat;

	if (!t)
		return;
	/* The kernel takes the events off a set-user-ID program when it starts. */
	if (t->tid == r->setup.workload && hashmap__size(&r->threads) == 1 &&
	    proc__stat(t->pid, 0, &stat) && !stat.exiting) {
		r->scanning = true;
		return;
	}
	live_thread__enter(r, t, TRACE__EXIT, record->time, record->cpu);
}

static void take_name(struct recorder *r, const struct ring_record *record)
{
	const struct perf_record_comm *comm = (const void *)record->header;
	bool exec = comm->header.misc & PERF_RECORD_MISC_COMM_EXEC;
	struct live_thread *t = exec ? thread_of(r, record) : followed__find(r, comm->tid);

	if (t)
		live_thread__rename(r, t, comm->comm, exec, record->time);
}

static void take_mapping(struct recorder *r, const struct ring_record *record)
{
	const struct perf_record_mmap2 *mmap = (const void *)record->header;
	struct live_thread *t = thread_of(r, record);

	if (!t)
		return;
	/* By the time that the loader maps a library, they are there. */
	if (t->wants_words)
		live_thread__find_words(r, t);
	unwinder__map(r->unwinder, mmap->pid, &(struct mapping){
		.start = mmap->start, .size = mmap->len, .offset = mmap->pgoff,
		.inode = mmap->ino, .is_code = mmap->prot & PROT_EXEC, .path = mmap->filename,
	});
	if (marker_files__mapped(&r->markers, mmap->pid, mmap->filename))
		probes__be_brief(r->probes);
}

/* The record comes to the waker's events, and also to those of the thread that it wakes. */
static void take_waking(struct recorder *r, const struct ring_record *record)
{
	const u8 *raw = (const u8 *)record->fields + sizeof(u32);
	struct live_thread *t, *waker = followed__find(r, record->tid);
	int tid;

	memcpy(&tid, raw + r->wakee_offset, sizeof(tid));
	t = followed__find(r, tid);
	/* A softirq may do the work of the thread that it interrupts, as on loopback, or not. */
	if (!t || t->state != LIVE__BLOCKED || t->woken ||
	    (raw[FLAGS_OFFSET] & (IN_SOFTIRQ | IN_HARDIRQ)) == IN_SOFTIRQ)
		return;
	t->woken = true;
	trace__add(r->trace, &(struct trace_entry){
		.time = record->time, .thread = t->index, .cpu = -1, .type = TRACE__WAKE,
		.object = waker && !(raw[FLAGS_OFFSET] & IN_HARDIRQ) ? waker->index : -1,
	});
}

/* The fields are those of add_stack(), in the order of perf_event_open(2). */
static void parse_sample(const u64 *field, struct thread_sample *sample)
{
	sample->nr_kernel = *field++;
	sample->kernel = field;
	field += sample->nr_kernel;
	if (sample->nr_kernel && *sample->kernel == PERF_CONTEXT_KERNEL) {
		sample->kernel++;
		sample->nr_kernel--;
	}

	/* The ABI of the registers, or 0 if there are none. */
	if (*field++) {
		sample->regs = field;
		field += hweight64(unwinder__registers());
	}
	if (*field) {
		sample->stack = field + 1;
		sample->stack_size = field[1 + *field / sizeof(u64)];
	}
}

static void take_sample(struct recorder *r, const struct ring_record *record)
{
	struct thread_sample sample = {
		.pid = record->pid, .tid = record->tid, .time = record->time,
		.age = proc__now() - record->time,
	};
	struct trace_entry event = {
		.time = record->time, .value = record->event->attr.sample_period,
		.cpu = record->cpu, .type = TRACE__SAMPLE,
	};
	struct live_thread *t = thread_of(r, record);
	const u64 *field = record->fields;
	int source = record->event->source;

	if (!t)
		return;
	event.thread = t->index;
	if (record->event->attr.sample_type & PERF_SAMPLE_PERIOD)
		event.value = *field++;
	if (r->unwinder) {
		parse_sample(field, &sample);
		event.stack = unwinder__sample(r->unwinder, &sample);
	}

	if (source == SOURCE__FAULTS) {
		event.type = TRACE__FAULT;
		t->faulted_at = record->time;
	} else if (source != SOURCE__CLOCK) {
		event.type = TRACE__COUNTER;
		event.object = source;
	} else {
		if ((record->header->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER)
			event.kind = SAMPLE__KERNEL;
		else if (r->probes)
			probes__sample(r->probes, &sample, &event);
		t->unsampled = 0;
		if (t->state == LIVE__RUNNING && record->time > t->since) {
			r->cpu_ns += record->time - t->since;
			t->since = record->time;
		}
	}
	trace__add(r->trace, &event);
}

static void take_record(struct recorder *r, const struct ring_record *record)
{
	switch (record->header->type) {
	case PERF_RECORD_SWITCH:
		take_switch(r, record);
		break;
	case PERF_RECORD_SAMPLE:
		if (record->event->source == SOURCE__WAKING)
			take_waking(r, record);
		else
			take_sample(r, record);
		break;
	case PERF_RECORD_FORK:
		take_fork(r, record);
		break;
	case PERF_RECORD_EXIT:
		take_exit(r, record);
		break;
	case PERF_RECORD_COMM:
		take_name(r, record);
		break;
	case PERF_RECORD_MMAP2:
		take_mapping(r, record);
		break;
	case PERF_RECORD_LOST:
		trace__add(r->trace, &(struct trace_entry){
			.time = record->time, .thread = -1, .cpu = record->cpu, .type = TRACE__LOST,
			.value = record->since ? record->time - record->since : 0,
		});
		break;
	default:
		break;
	}
}

u64 records__drain(struct recorder *r)
{
	u64 now = proc__now();
	struct ring_record record;

	rings__refresh(r->rings);
	for (int i = 0; i < r->nr_answers; i++) {
		while (rings__next(r->rings, r->answers[i].event.time, &record))
			take_record(r, &record);
		answer__take(r, &r->answers[i]);
	}
	r->nr_answers = 0;
	while (rings__next(r->rings, now, &record))
		take_record(r, &record);
	rings__refresh(r->rings);
	return now;
}
