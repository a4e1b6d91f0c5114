// SPDX-License-Identifier: GPL-2.0
/* The threads that the recorder follows, and their commands. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/time64.h>
#include <perf/threadmap.h>

#include "analysis/base/alloc.h"
#include "analysis/base/secrets.h"
#include "analysis/record/internal.h"
#include "analysis/symbols/stacks.h"
#include "analysis/symbols/unwinder.h"

#define MAX_FORK_TO_EXEC (20 * NSEC_PER_MSEC)

static size_t hash_tid(long tid, void *ctx __maybe_unused)
{
	return tid;
}

static bool equal_tids(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

void followed__init(struct recorder *r)
{
	hashmap__init(&r->threads, hash_tid, equal_tids, NULL);
	INIT_LIST_HEAD(&r->alive);
	INIT_LIST_HEAD(&r->questions[0]);
	INIT_LIST_HEAD(&r->questions[1]);
}

void followed__exit(struct recorder *r)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry(&r->threads, entry, bucket)
		free(entry->pvalue);
	hashmap__clear(&r->threads);
	free(r->on_cpu);
}

struct live_thread *followed__find(struct recorder *r, int tid)
{
	struct live_thread *t;

	if (!hashmap__find(&r->threads, (long)tid, &t) || t->state == LIVE__GONE)
		return NULL;
	return t;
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

/* A process may have exited, or called exec() again, by the time that its words are read. */
static int command_of(struct recorder *r, int pid, const char *name)
{
	struct trace_object command = { .kind = OBJECT__COMMAND, .name = name, .id = 1 };
	char now[PROC__NAME_SIZE], *line = NULL;
	const char **words;
	int object, argc = 0;

	if (!r->unwinder)
		return 0;
	words = proc__command(pid);
	while (words && words[argc])
		argc++;
	if (words && proc__name(pid, 0, now) && !strcmp(now, name)) {
		line = secrets__mask(argc, words);
		command.name = line;
		command.id = 0;
	}
	object = trace__object(r->trace, command);
	free(line);
	free(words);
	return object;
}

static void find_markers(struct recorder *r, int pid)
{
	char *path = must_printf("%s/%d/maps", procfs__mountpoint(), pid), *line = NULL;
	FILE *in = fopen(path, "re");
	size_t size;

	while (in && getline(&line, &size, in) > 0) {
		const char *file = strchr(strim(line), '/');

		if (file && marker_files__mapped(&r->markers, pid, file))
			probes__be_brief(r->probes);
	}
	if (in)
		fclose(in);
	free(line);
	free(path);
}

static void read_process(struct recorder *r, struct live_thread *t)
{
	struct live_thread *leader = followed__find(r, t->pid);
	char name[PROC__NAME_SIZE] = "";

	proc__name(t->pid, t->tid, name);
	r->trace->threads[t->index].name = stacks__string(r->trace->stacks, name);
	if (!r->unwinder || t->tid == r->setup.workload)
		return;

	proc__io(t->pid, t->tid, &t->io_before);
	if (leader) {
		t->command = leader->command;
		return;
	}
	proc__name(t->pid, 0, name);
	t->command = command_of(r, t->pid, name);
	unwinder__read_maps(r->unwinder, t->pid);
	r->markers.offset = proc__clock_offset(t->pid) ?: r->markers.offset;
	if (!r->setup.cpus)
		find_markers(r, t->pid);
}

static void forget(struct recorder *r, struct live_thread *t)
{
	for (int cpu = 0; cpu < r->nr_cpus; cpu++) {
		if (r->on_cpu[cpu] == t)
			r->on_cpu[cpu] = NULL;
	}
	list_del(&t->node);
	list_del(&t->question);
	hashmap__delete(&r->threads, (long)t->tid, NULL, NULL);
	free(t);
}

struct live_thread *followed__add(struct recorder *r, int pid, int tid, struct live_thread *parent)
{
	struct live_thread *t = must_alloc(1, sizeof(*t)), *old;
	struct trace *trace = r->trace;

	if (hashmap__find(&r->threads, (long)tid, &old))
		forget(r, old);
	*t = (struct live_thread){ .index = trace->nr_threads, .pid = pid, .tid = tid };
	list_add_tail(&t->node, &r->alive);
	INIT_LIST_HEAD(&t->question);
	*array__add(trace->threads, trace->nr_threads) = (struct trace_thread){
		.pid = pid, .tid = tid, .parent = parent ? parent->index : -1,
	};

	if (parent) {
		t->command = parent->command;
		trace->threads[t->index].name = trace->threads[parent->index].name;
		if (r->unwinder && pid != parent->pid)
			unwinder__fork(r->unwinder, pid, parent->pid);
	} else {
		read_process(r, t);
		t->wants_delay = true;
	}
	trace->threads[t->index].command = t->command;
	if (hashmap__add(&r->threads, (long)tid, t))
		out_of_memory();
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
	struct perf_thread_map *threads = r->setup.threads;

	if (r->setup.workload) {
		followed__add(r, r->setup.workload, r->setup.workload, /*parent=*/NULL);
		r->trace->root = 0;
		return;
	}
	for (int i = 0; i < perf_thread_map__nr(threads); i++) {
		int tid = perf_thread_map__pid(threads, i), pid, parent;

		if (proc__family(tid, &pid, &parent))
			add_found(r, pid, tid);
	}
	while (r->setup.inherit && !r->setup.only_threads && add_children(r))
		;
}

static struct live_thread **on_cpu(struct recorder *r, int cpu)
{
	while (r->nr_cpus <= cpu)
		array__add(r->on_cpu, r->nr_cpus);
	return &r->on_cpu[cpu];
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
	} else if (t->state == LIVE__RUNNING && time > t->since) {
		t->unsampled += time - t->since;
		r->cpu_ns += time - t->since;
	}
	trace__add(r->trace, &event);

	if (type == TRACE__SWITCH_IN) {
		t->wants_delay |= t->state == LIVE__BLOCKED;
		t->state = LIVE__RUNNING;
	} else if (type == TRACE__FORK || type == TRACE__PREEMPTED) {
		t->state = LIVE__READY;
	} else if (type == TRACE__BLOCKED) {
		t->state = LIVE__BLOCKED;
		t->woken = false;
	} else if (type == TRACE__EXIT) {
		t->state = LIVE__GONE;
		list_del_init(&t->node);
	}
	t->since = time;
	if (type == TRACE__FORK)
		t->forked_at = time;
	if (cpu >= 0 && t->state == LIVE__RUNNING)
		*on_cpu(r, cpu) = t;

	/* Among thousands of threads, the last to switch are the likeliest to matter. */
	list_move(&t->question, &r->questions[t->tid != t->pid]);
	if (type == TRACE__EXIT && r->unwinder)
		unwinder__exit(r->unwinder, t->pid, t->tid, !has_threads(r, t->pid));
	/* The workload's schedstat can still be read, until perf reaps it. */
	if (type == TRACE__EXIT && t->tid != r->setup.workload)
		forget(r, t);
}

void live_thread__rename(struct recorder *r, struct live_thread *t, const char *name, bool exec,
			 u64 time)
{
	struct proc_stat stat;

	r->trace->threads[t->index].name = stacks__string(r->trace->stacks, name);
	if (!exec)
		return;
	if (r->unwinder) {
		unwinder__exec(r->unwinder, t->pid);
		r->markers.offset = proc__clock_offset(t->pid) ?: r->markers.offset;
	}
	t->command = command_of(r, t->pid, name);
	t->wants_words = r->trace->objects[t->command].id && proc__stat(t->pid, t->tid, &stat) &&
			 !stat.exiting;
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
