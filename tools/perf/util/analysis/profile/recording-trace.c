// SPDX-License-Identifier: GPL-2.0
/* Filling the profile of a recording from its trace, and the filters on threads and times. */
#include <linux/bitops.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/path/instances.h"
#include "analysis/path/spans.h"
#include "analysis/profile/reader.h"
#include "analysis/trace/trace.h"
#include "debug.h"
#include "evlist.h"
#include "intlist.h"
#include "perf.h"
#include "strlist.h"
#include "symbol_conf.h"
#include "time-utils.h"

static bool is_listed_thread(const struct trace *trace, int at)
{
	const struct trace_thread *thread = at < 0 ? &(struct trace_thread){} : &trace->threads[at];
	const struct symbol_conf *conf = &symbol_conf;

	return (!conf->comm_list || strlist__has_entry(conf->comm_list, thread->name ?: "")) &&
	       (!conf->pid_list || intlist__has_entry(conf->pid_list, thread->pid)) &&
	       (!conf->tid_list || intlist__has_entry(conf->tid_list, thread->tid));
}

/* Add as much of a part as the filters let through. */
static void add_part(struct recording *rec, const struct part *part)
{
	const struct recording_filter *filter = &rec->filter;

	if (!is_listed_thread(rec->trace, part->thread))
		return;
	if (filter->cpus && (part->node >= WALL__BLOCKED || (u16)part->cpu >= MAX_NR_CPUS ||
			     !test_bit(part->cpu, filter->cpus)))
		return;
	if (!filter->nr_times)
		profile__add_parts(&rec->profile, rec->trace, part, 1);
	for (int i = 0; i < filter->nr_times; i++) {
		u64 end = max(part->end, part->start + 1);
		struct part piece = *part;

		piece.start = max(part->start, filter->times[i].start);
		piece.end = min(end, filter->times[i].end ?: end);
		if (piece.end <= piece.start)
			continue;
		piece.ns *= (double)(piece.end - piece.start) / (end - part->start);
		profile__add_parts(&rec->profile, rec->trace, &piece, 1);
	}
}

/* Whole CPUs have no elapsed time, so all their samples stand in for a path. */
static void take_samples(struct path *path, const struct trace *trace)
{
	for (int i = 0; i < trace->nr_events; i++) {
		const struct trace_entry *e = &trace->events[i];

		if (e->type != TRACE__SAMPLE)
			continue;
		*array__add(path->parts, path->nr_parts) = (struct part){
			.start = e->time - e->value, .end = e->time, .ns = e->value,
			.thread = e->thread, .stack = e->stack, .samples = 1, .cpu = e->cpu,
			.node = e->kind == SAMPLE__USER ? WALL__USER : WALL__KERNEL,
			.flags = e->kind == SAMPLE__USER ? 0 : PART__IN_CALL,
		};
	}
	path->busy = true;
}

int recording__add_path(struct recording *rec)
{
	char *problem = NULL;

	recording__start_timeline(rec, rec->trace->end - rec->trace->start);
	rec->profile.stacks = rec->trace->stacks;
	rec->has_waits = true;
	rec->user_only = !rec->trace->kernel_sampled;
	if (rec->trace->whole_cpus) {
		take_samples(&rec->path, rec->trace);
	} else {
		rec->spans = spans__new(rec->trace);
		problem = path__init_region(&rec->path, rec->spans, rec->region);
	}
	if (problem) {
		pr_err("%s\n", problem);
		free(problem);
		return -1;
	}
	for (int i = 0; i < rec->path.nr_parts; i++)
		add_part(rec, &rec->path.parts[i]);
	return 0;
}

int recording__use_trace(struct recording *rec, struct trace *trace)
{
	rec->trace = trace;
	rec->evlist = trace->counters;
	rec->profile.stacks = trace->stacks;
	rec->profile.quantum = symbol_conf.time_quantum;
	if (profile__is_time(&rec->profile))
		return recording__add_path(rec);
	for (int i = 0; rec->evlist && i < evlist__nr_entries(rec->evlist); i++)
		profile__add_counter(&rec->profile, trace, i);
	return 0;
}

void recording__free_path(struct recording *rec)
{
	path__exit(&rec->path);
	spans__delete(rec->spans);
	if (rec->session)
		trace__delete(rec->trace);
}
