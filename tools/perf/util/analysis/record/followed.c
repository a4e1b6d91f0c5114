// SPDX-License-Identifier: GPL-2.0
/* The threads that the recorder follows, and their commands. */
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>
#include <linux/string.h>
#include <perf/threadmap.h>

#include "analysis/record/internal.h"

#define MAX_FORK_TO_EXEC	(20 * NSEC_PER_MSEC)
#define IO_PAUSE		(10 * NSEC_PER_MSEC)

struct live_thread *followed__find(struct recorder *r, int tid)
{
	struct live_thread *t;

	hash_for_each_possible(r->threads, t, hashed, tid) {
		if (t->tid == tid)
			return t;
	}
	return NULL;
}

int followed__list(struct recorder *r, int **tids)
{
	struct live_thread *t;
	int nr = 0;

	*tids = NULL;
	list_for_each_entry(t, &r->alive, node)
		array__add(*tids, nr)[0] = t->tid;
	return nr;
}

/*
 * A process may have exited, or called exec() again, by the time that its words are read. Its
 * command is then only its @name, and has the id 1.
 */
static int command_of(struct recorder *r, int pid, const char *name)
{
	char now[PROC__NAME_SIZE], *line = proc__command(pid);
	bool is_whole = line && proc__name(pid, 0, now) && !strcmp(now, name);
	int object = trace__object(r->trace, (struct trace_object){
		.kind = OBJECT__COMMAND, .name = is_whole ? line : name, .id = !is_whole,
	});

	free(line);
	return object;
}

static void find_markers(struct recorder *r, int pid)
{
	char line[PATH_MAX];
	FILE *in = fopen(proc__path(line, pid, 0, "maps"), "re");

	if (!in)
		return;
	while (fgets(line, sizeof(line), in))
		markers__mapped(r, pid, strchrnul(strim(line), '/'));
	fclose(in);
}

/* Give @io what it has read and written, less what @before has. */
static bool read_io(const struct live_thread *t, struct trace_thread *io,
		    const struct trace_thread *before)
{
	char text[256];

	proc__read(t->pid, t->tid, "io", text, sizeof(text));
	if (sscanf(text, "rchar: %" SCNu64 " wchar: %" SCNu64 " syscr: %" SCNu64 " syscw: %" SCNu64,
		   &io->bytes_read, &io->bytes_written, &io->nr_reads, &io->nr_writes) != 4)
		return false;
	io->nr_reads -= before->nr_reads;
	io->nr_writes -= before->nr_writes;
	io->bytes_read -= before->bytes_read;
	io->bytes_written -= before->bytes_written;
	return true;
}

void live_thread__read_io(struct recorder *r, struct live_thread *t, u64 now)
{
	if (now - t->io_at >= IO_PAUSE && read_io(t, &r->trace->threads[t->index], &t->io_before))
		t->io_at = now;
}

static void read_process(struct recorder *r, struct live_thread *t)
{
	struct live_thread *leader = followed__find(r, t->pid);
	char name[PROC__NAME_SIZE];

	read_io(t, &t->io_before, &(struct trace_thread){});
	if (leader) {
		t->command = leader->command;
		return;
	}
	proc__name(t->pid, 0, name);
	t->command = command_of(r, t->pid, name);
	unwinder__read_maps(r->unwinder, t->pid);
	r->clock_offset = proc__clock_offset(t->pid) ?: r->clock_offset;
	if (!r->setup.cpus)
		find_markers(r, t->pid);
}

/* The note with a Go program's build ID lies in the first page of its file. */
static bool is_go(int pid)
{
	static const char type_and_name[] = "\4\0\0\0Go\0";
	char page[4096];

	return memmem(page, proc__read(pid, 0, "exe", page, sizeof(page)), type_and_name,
		      sizeof(type_and_name));
}

/* Without stacks, only its name tells what a runtime's thread is for. Go gives its first none. */
static const char *name_of_thread(struct recorder *r, struct live_thread *parent)
{
	const struct live_thread *leader = followed__find(r, parent->pid) ?: parent;
	const char *name = r->trace->threads[parent->index].name;
	bool is_first = parent == leader && !parent->has_made_thread;

	parent->has_made_thread = true;
	if (!r->unwinder && is_first && r->setup.workload && is_go(parent->pid))
		return stacks__string(r->trace->stacks, TRACE__GO_MONITOR);
	if (name && !strcmp(name, TRACE__GO_MONITOR))
		return r->trace->threads[leader->index].name;
	return name;
}

struct live_thread *followed__add(struct recorder *r, int pid, int tid, struct live_thread *parent)
{
	struct live_thread *t = must_alloc(1, sizeof(*t));
	struct trace_thread thread = { .pid = pid, .tid = tid, .parent = -1 };
	struct trace *trace = r->trace;
	char name[PROC__NAME_SIZE];

	*t = (struct live_thread){ .index = trace->nr_threads, .pid = pid, .tid = tid };
	if (parent) {
		t->command = parent->command;
		thread.parent = parent->index;
		thread.name = trace->threads[parent->index].name;
		if (pid == parent->pid)
			thread.name = name_of_thread(r, parent);
		if (r->unwinder)
			unwinder__fork(r->unwinder, pid, parent->pid);
	} else {
		t->wants_delay = true;
		proc__name(pid, tid, name);
		thread.name = stacks__string(trace->stacks, name);
		if (r->unwinder && tid != r->setup.workload)
			read_process(r, t);
	}
	thread.command = t->command;
	*array__add(trace->threads, trace->nr_threads) = thread;
	hash_add(r->threads, &t->hashed, tid);
	list_add_tail(&t->node, &r->alive);
	INIT_LIST_HEAD(&t->question);
	return t;
}

static void add_found(struct recorder *r, int pid, int tid)
{
	struct proc_stat stat;

	if (!followed__find(r, tid) && proc__stat(pid, tid, &stat) && !stat.exiting)
		followed__add(r, pid, tid, /*parent=*/NULL);
}

/* Not all kernels list a process's children. Returns how many processes it added. */
static int add_children(struct recorder *r)
{
	int *pids, nr_pids = proc__list(0, &pids), added = 0;

	for (int i = 0; i < nr_pids; i++) {
		int *tids, nr_tids, pid, parent;

		if (pids[i] == getpid() || followed__find(r, pids[i]) ||
		    !proc__family(pids[i], &pid, &parent) || !followed__find(r, parent))
			continue;
		nr_tids = proc__list(pid, &tids);
		for (int j = 0; j < nr_tids; j++)
			add_found(r, pid, tids[j]);
		free(tids);
		added += !!followed__find(r, pid);
	}
	free(pids);
	return added;
}

void followed__add_target(struct recorder *r)
{
	if (r->setup.workload) {
		followed__add(r, r->setup.workload, r->setup.workload, /*parent=*/NULL);
		r->trace->root = 0;
		return;
	}
	for (int i = 0; i < perf_thread_map__nr(r->setup.threads); i++) {
		int tid = perf_thread_map__pid(r->setup.threads, i), pid, parent;

		if (proc__family(tid, &pid, &parent))
			add_found(r, pid, tid);
	}
	while (r->setup.inherit && !r->setup.only_threads && add_children(r))
		;
}

/* Intervals may go on for months, and each new thread, pipe or lock would stay in the trace. */
void followed__restart(struct recorder *r)
{
	struct trace *trace = r->trace, old = *trace;
	/* By a thread's old index: its new one plus 1. */
	int *moved = must_alloc(old.nr_threads, sizeof(*moved));
	struct live_thread *t;

	*trace = (struct trace){
		.stacks = old.stacks, .counters = old.counters, .start = old.end, .end = old.end,
		.period = old.period, .kernel_sampled = old.kernel_sampled, .polled = old.polled,
		.whole_cpus = old.whole_cpus,
	};
	trace__object(trace, *old.objects);
	memset(r->files, 0, sizeof(r->files));
	list_for_each_entry(t, &r->alive, node) {
		struct trace_thread thread = old.threads[t->index];

		moved[t->index] = trace->nr_threads + 1;
		t->index = trace->nr_threads;
		t->command = trace__object(trace, old.objects[t->command]);
		t->poll.object = trace__object(trace, old.objects[t->poll.object]);
		t->poll.thread = t->index;
		thread.command = t->command;
		if (thread.parent >= 0)
			thread.parent = moved[thread.parent] - 1;
		*array__add(trace->threads, trace->nr_threads) = thread;
		if (t->since)
			trace__add(trace, &(struct trace_entry){
				.time = old.end, .value = t->state != LIVE__BLOCKED,
				.thread = t->index, .cpu = -1, .type = TRACE__FOUND,
			});
		if (t->poll.type == TRACE__POLL)
			trace__add(trace, &t->poll);
	}
	trace->root = old.root < 0 ? -1 : moved[old.root] - 1;
	free(moved);
	trace__free_lists(&old);
}

static bool has_threads(struct recorder *r, int pid)
{
	struct live_thread *t;

	if (followed__find(r, pid))
		return true;
	list_for_each_entry(t, &r->alive, node) {
		if (t->pid == pid)
			return true;
	}
	return false;
}

void live_thread__enter(struct recorder *r, struct live_thread *t, enum trace_type type, u64 time,
			int cpu)
{
	struct trace_entry event = { .time = time, .thread = t->index, .cpu = cpu, .type = type };

	/* The caller has said in which state it was found. */
	if (type == TRACE__FOUND) {
		event.value = t->state == LIVE__RUNNING;
	} else if (t->state == LIVE__RUNNING && t->since && time > t->since) {
		t->unsampled += time - t->since;
		r->cpu_ns += time - t->since;
	}
	trace__add(r->trace, &event);

	if (type == TRACE__SWITCH_IN) {
		t->wants_delay |= t->state == LIVE__BLOCKED;
		t->state = LIVE__RUNNING;
	} else if (type != TRACE__FOUND) {
		t->state = type == TRACE__BLOCKED ? LIVE__BLOCKED : LIVE__READY;
	}
	if (type == TRACE__FORK)
		t->forked_at = time;
	t->since = time;
	t->woken = false;
	t->poll = (struct trace_entry){};
	/* Among thousands of threads, the last to switch are the likeliest to matter. */
	list_move(&t->question, &r->questions[t->tid == t->pid ? ASK__LEADERS : ASK__OTHERS]);
	if (type != TRACE__EXIT)
		return;

	hash_del(&t->hashed);
	list_del(&t->node);
	list_del(&t->question);
	if (r->unwinder)
		unwinder__exit(r->unwinder, t->pid, t->tid, !has_threads(r, t->pid));
	free(t);
}

void live_thread__rename(struct recorder *r, struct live_thread *t, const char *name, bool exec,
			 u64 time)
{
	struct proc_stat stat;

	r->trace->threads[t->index].name = stacks__string(r->trace->stacks, name);
	if (!exec)
		return;
	t->has_made_thread = false;
	if (r->unwinder) {
		unwinder__exec(r->unwinder, t->pid);
		t->command = command_of(r, t->pid, name);
		t->wants_words = r->trace->objects[t->command].id &&
				 proc__stat(t->pid, t->tid, &stat) && !stat.exiting;
		r->clock_offset = proc__clock_offset(t->pid) ?: r->clock_offset;
	}
	/* A child that is forked only to call exec() is that command from the start. */
	if (t->forked_at && time - t->forked_at < MAX_FORK_TO_EXEC)
		r->trace->threads[t->index].command = t->command;
	t->forked_at = 0;
	trace__add(r->trace, &(struct trace_entry){
		.time = time, .thread = t->index, .object = t->command, .cpu = -1,
		.type = TRACE__EXEC,
	});
}

void live_thread__find_words(struct recorder *r, struct live_thread *t)
{
	struct trace_thread *thread = &r->trace->threads[t->index];
	int command = command_of(r, t->pid, thread->name);

	if (r->trace->objects[command].id)
		return;
	for (int i = r->trace->nr_events - 1; i >= 0; i--) {
		struct trace_entry *event = &r->trace->events[i];

		if (event->type == TRACE__EXEC && event->thread == t->index) {
			event->object = command;
			break;
		}
	}
	if (thread->command == t->command)
		thread->command = command;
	t->command = command;
	t->wants_words = false;
}
