// SPDX-License-Identifier: GPL-2.0
/* From the kernel's records, in the order of time, to the events of the trace. */
#include <sys/mman.h>
#include <linux/bitops.h>
#include <perf/event.h>
#include <perf/mmap.h>

#include "analysis/record/internal.h"

/* In words. A sample has these after its header, in one order; other records end in them. */
enum { SAMPLE_ID = 1, SAMPLE_TID, SAMPLE_TIME, SAMPLE_FIELDS };
enum { TRAILER_TID = -3 };

/* In a tracepoint's common_flags, as in include/linux/trace_events.h. */
#define FLAGS_OFFSET	2
#define IN_HARDIRQ	0x08
#define IN_SOFTIRQ	0x10

/* Who ran when a record was written. */
struct sample_id {
	int pid, tid;
	u64 time;
};

static const struct sample_id *id_of(const union perf_event *record)
{
	const u64 *words = (const void *)record;

	if (record->header.type == PERF_RECORD_SAMPLE)
		return (const void *)(words + SAMPLE_TID);
	return (const void *)(words + record->header.size / sizeof(u64) + TRAILER_TID);
}

/* A thread whose fork was lost, or that ran on a whole CPU, begins with its first record. */
static struct live_thread *thread_of(struct recorder *r, const struct ring *ring)
{
	const struct sample_id *id = id_of(ring->record);
	struct live_thread *t = followed__find(r, id->tid);

	/* A thread that is being reaped has no number. */
	if (id->tid <= 0)
		return NULL;
	if (!t)
		t = followed__add(r, id->pid, id->tid, /*parent=*/NULL);
	if (!t->since)
		live_thread__enter(r, t, TRACE__FOUND, ring->time, ring->map.cpu.cpu);
	return t;
}

static void take_switch(struct recorder *r, struct live_thread *t, const struct ring *ring)
{
	enum trace_type type = TRACE__SWITCH_IN;

	if (ring->record->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) {
		type = TRACE__PREEMPTED;
		r->preempted = t->tid;
	} else if (ring->record->header.misc & PERF_RECORD_MISC_SWITCH_OUT) {
		type = TRACE__BLOCKED;
		r->blocks++;
	} else {
		r->nr_switches++;
	}
	live_thread__enter(r, t, type, ring->time, ring->map.cpu.cpu);
}

static void take_fork(struct recorder *r, struct live_thread *parent, const struct ring *ring)
{
	const struct perf_record_fork *fork = &ring->record->fork;

	/* Without inheritance, the fork is all that would be seen of it. */
	if (!(r->setup.inherit || r->setup.cpus) || followed__find(r, fork->tid))
		return;
	live_thread__enter(r, followed__add(r, fork->pid, fork->tid, parent), TRACE__FORK,
			   ring->time, /*cpu=*/-1);
	/* A short process has to be met soon, for its arguments. */
	r->blocks++;
}

static void take_exit(struct recorder *r, const struct ring *ring)
{
	struct live_thread *t = followed__find(r, ring->record->fork.tid);
	struct proc_schedstat times;
	struct proc_stat stat;

	if (t && t->tid == r->setup.workload) {
		/* The kernel takes the events off a set-user-ID program when it starts. */
		if (list_is_singular(&r->alive) && proc__stat(t->pid, 0, &stat) && !stat.exiting) {
			r->scanning = true;
			return;
		}
		/* Its schedstat can be read until perf reaps it. */
		if (proc__schedstat(t->pid, t->tid, &times))
			trace__add(r->trace, &(struct trace_entry){
				.time = ring->time, .value = times.delay, .thread = t->index,
				.cpu = -1, .type = TRACE__DELAY,
			});
	}
	if (t)
		live_thread__enter(r, t, TRACE__EXIT, ring->time, ring->map.cpu.cpu);
}

static void take_mapping(struct recorder *r, struct live_thread *t,
			 const struct perf_record_mmap2 *mmap)
{
	/* By the time that the loader maps a library, they are there. */
	if (t->wants_words)
		live_thread__find_words(r, t);
	unwinder__map(r->unwinder, mmap->pid, &(struct mapping){
		.start = mmap->start, .size = mmap->len, .offset = mmap->pgoff,
		.inode = mmap->ino, .is_code = mmap->prot & PROT_EXEC, .path = mmap->filename,
	});
	markers__mapped(r, mmap->pid, mmap->filename);
}

/* The record comes to the waker's events, and also to those of the thread that it wakes. */
static void take_waking(struct recorder *r, const struct ring *ring, const u64 *fields)
{
	struct live_thread *t, *waker = followed__find(r, id_of(ring->record)->tid);
	const u8 *raw = (const u8 *)fields + sizeof(u32);
	int tid;

	memcpy(&tid, raw + r->wakee_offset, sizeof(tid));
	t = followed__find(r, tid);
	/* A softirq may do the work of the thread that it interrupts, as on loopback, or not. */
	if (!t || t->state != LIVE__BLOCKED || t->woken ||
	    (raw[FLAGS_OFFSET] & (IN_SOFTIRQ | IN_HARDIRQ)) == IN_SOFTIRQ)
		return;
	t->woken = true;
	trace__add(r->trace, &(struct trace_entry){
		.time = ring->time, .thread = t->index, .cpu = -1, .type = TRACE__WAKE,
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

static void take_sample(struct recorder *r, const struct ring *ring)
{
	const u64 *words = (const void *)ring->record, *field = words + SAMPLE_FIELDS;
	const struct opened *from = r->opened + count_below(r->opened, r->nr_opened, id,
							     words[SAMPLE_ID]);
	struct trace_entry event = { .time = ring->time, .cpu = ring->map.cpu.cpu };
	struct thread_sample sample = { .time = ring->time };
	struct live_thread *t;

	/* It may have been opened on some threads, and then refused on another. */
	if (from == r->opened + r->nr_opened || from->id != words[SAMPLE_ID])
		return;
	if (from->source == SOURCE__WAKING) {
		take_waking(r, ring, field);
		return;
	}
	t = thread_of(r, ring);
	if (!t)
		return;
	event.thread = t->index;
	event.value = from->period ?: *field++;
	if (r->unwinder) {
		sample.pid = t->pid;
		sample.tid = t->tid;
		sample.age = proc__now() - ring->time;
		parse_sample(field, &sample);
		event.stack = unwinder__sample(r->unwinder, &sample);
	}

	if (from->source == SOURCE__FAULTS) {
		event.type = TRACE__FAULT;
		t->faulted_at = ring->time;
	} else if (from->source != SOURCE__CLOCK) {
		event.type = TRACE__COUNTER;
		event.object = from->source;
	} else {
		event.type = TRACE__SAMPLE;
		if ((ring->record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) !=
		    PERF_RECORD_MISC_USER)
			event.kind = SAMPLE__KERNEL;
		else if (r->probes)
			probes__sample(r->probes, &sample, &event);
		t->unsampled = 0;
		if (t->state == LIVE__RUNNING && ring->time > t->since) {
			r->cpu_ns += ring->time - t->since;
			t->since = ring->time;
		}
	}
	trace__add(r->trace, &event);
}

static void take_record(struct recorder *r, const struct ring *ring)
{
	const union perf_event *record = ring->record;
	bool exec = record->header.misc & PERF_RECORD_MISC_COMM_EXEC;
	struct live_thread *t;

	if (record->header.type == PERF_RECORD_SAMPLE) {
		take_sample(r, ring);
	} else if (record->header.type == PERF_RECORD_EXIT) {
		take_exit(r, ring);
	} else if (record->header.type == PERF_RECORD_LOST) {
		trace__add(r->trace, &(struct trace_entry){
			.time = ring->time, .thread = -1, .cpu = ring->map.cpu.cpu,
			.value = ring->time_before ? ring->time - ring->time_before : 0,
			.type = TRACE__LOST,
		});
	} else if (record->header.type == PERF_RECORD_COMM) {
		t = exec ? thread_of(r, ring) : followed__find(r, record->comm.tid);
		if (t)
			live_thread__rename(r, t, record->comm.comm, exec, ring->time);
	} else {
		t = thread_of(r, ring);
		if (t && record->header.type == PERF_RECORD_SWITCH)
			take_switch(r, t, ring);
		else if (t && record->header.type == PERF_RECORD_FORK)
			take_fork(r, t, ring);
		else if (t && record->header.type == PERF_RECORD_MMAP2)
			take_mapping(r, t, &record->mmap2);
	}
}

/* Give the kernel back the room of the last record, and see if there is another. */
static bool read_next(struct ring *ring)
{
	perf_mmap__consume(&ring->map);
	ring->record = perf_mmap__read_event(&ring->map);
	if (!ring->record)
		return false;
	ring->time_before = ring->time;
	ring->time = id_of(ring->record)->time;
	return true;
}

/* There may be a million records a second, and hundreds of CPUs that have none. */
u64 records__drain(struct recorder *r)
{
	struct ring **pending = r->pending;
	int nr = 0, answered = 0;
	u64 now = proc__now();

	for (int i = 0; i < r->nr_rings; i++) {
		if (r->rings[i].record || read_next(&r->rings[i]))
			pending[nr++] = &r->rings[i];
	}
	while (nr) {
		int first = 0;

		for (int i = 1; i < nr; i++) {
			if (pending[i]->time < pending[first]->time)
				first = i;
		}
		if (pending[first]->time > now)
			break;
		while (answered < r->nr_answers &&
		       r->answers[answered].event.time < pending[first]->time)
			answer__take(r, &r->answers[answered++]);
		take_record(r, pending[first]);
		if (!read_next(pending[first]))
			pending[first] = pending[--nr];
	}
	while (answered < r->nr_answers)
		answer__take(r, &r->answers[answered++]);
	r->nr_answers = 0;
	return now;
}
